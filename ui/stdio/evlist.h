/* The events of a recording, a line each. */
#pragma once

#include "ui/export/export.h"
#include "util/event/event.h"

struct evlist_options {
	bool shows_rate, shows_attributes, shows_groups, shows_trace_fields;
	enum output_format format;
};

MUST_CHECK struct error *evlist__print(const struct event_list *events, const struct evlist_options *options);
