/* Where an address lies in the source code. Everything here lasts as long as its object. */
#pragma once

#include "util/base/types.h"

/* Follows the name of an inlined function wherever one is shown. */
#define INLINED_SUFFIX " (inlined)"

struct source_line {
	const char *file; /* NULL if it is not known */
	u32 number;
};

/* One place at which a function was inlined. */
struct inline_call {
	const char *name;
	const struct inline_call *outer; /* NULL if the real function makes the call */
	struct source_line call_site;
};

struct source_position {
	const struct inline_call *inlined; /* the innermost, or NULL */
	struct source_line line;
};

/* Steps out of the innermost inlined function. */
static inline struct source_position source_position__outer(struct source_position position)
{
	return (struct source_position){ .inlined = position.inlined->outer, .line = position.inlined->call_site };
}
