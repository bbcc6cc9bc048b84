/* Picks the names that a mistyped one may have meant. */
#pragma once

#include "util/base/error.h"

#define MAX_NEAR_NAMES 3

struct near_names {
	const char *typed;

	/* Private. */
	char *names[MAX_NEAR_NAMES];
	size_t count, distance;
};

void near_names__offer(struct near_names *near, const char *name);
/* Adds "Did you mean ...?" to the error, or else `otherwise`, and frees the names. */
MUST_CHECK struct error *near_names__advise(struct near_names *near, struct error *error, const char *otherwise);
