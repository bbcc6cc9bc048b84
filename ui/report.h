/* `report`: a recording's header, its counts or its tables, interactive or as text, JSON or CSV. */
#pragma once

#include "ui/annotate.h"
#include "ui/stdio/header.h"

struct report_options {
	struct analysis_options analysis;
	struct hist_options hist;
	struct header_options header;
	struct annotate_options annotate;
	enum choice tui;
	bool is_quiet, wants_stats;
};

MUST_CHECK struct error *report__run(const struct report_options *options);
