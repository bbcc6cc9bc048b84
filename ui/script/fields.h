/* Which fields `script` prints for each event: perf's defaults, changed by -F. */
#pragma once

#include "util/base/options.h"
#include "util/event/event.h"

enum {
	FIELD_COMM = 1 << 0,
	FIELD_TID = 1 << 1,
	FIELD_PID = 1 << 2,
	FIELD_TIME = 1 << 3,
	FIELD_CPU = 1 << 4,
	FIELD_EVENT = 1 << 5,
	FIELD_TRACE = 1 << 6,
	FIELD_IP = 1 << 7,
	FIELD_SYM = 1 << 8,
	FIELD_DSO = 1 << 9,
	FIELD_ADDR = 1 << 10,
	FIELD_SYMOFF = 1 << 11,
	FIELD_PERIOD = 1 << 12,
	FIELD_BRSTACK = 1 << 13,
	FIELD_BRSTACKSYM = 1 << 14,
	FIELD_WEIGHT = 1 << 15,
	FIELD_INS_LAT = 1 << 16,
	FIELD_MISC = 1 << 17,
	FIELD_SRCLINE = 1 << 18,
	FIELD_SRCFILE = 1 << 19,
};

enum event_class {
	CLASS_HW,
	CLASS_SW,
	CLASS_TRACE,
	CLASS_RAW,
	CLASS_BREAK,
	NR_CLASSES
};

struct field_choice {
	bool replaces_default;
	unsigned int added, removed;
};

/* A zeroed selection has the defaults. */
struct field_selection {
	struct field_choice by_class[NR_CLASSES];
};

/* The setter of -F: "[CLASS:]FIELD,...", or with each field after a + or a -. */
option_setter script_fields__parse_option;
void script_fields__add_names(struct buffer *names);

/* Fills an array by event. A field that was asked for, and that no event has, is an error. */
MUST_CHECK struct error *script_fields__resolve(const struct field_selection *selection,
						const struct event_list *events, bool shows_callchains,
						unsigned int *fields);
