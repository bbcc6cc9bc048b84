/* The events that this machine has, as `prof list` shows them. */
#pragma once

#include "ui/export/export.h"

struct event_list_options {
	char **filters; /* each is a kind, such as "sw", or a pattern for names; none for all */
	enum output_format format;
	bool describes, shows_terms, is_raw;
};

MUST_CHECK struct error *event_list__print(const struct event_list_options *options);
