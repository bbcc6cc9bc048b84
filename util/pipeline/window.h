/*
 * A window is the records of a span of time, all of which have arrived. They stay where they were read, and are known
 * by a `struct keyed` whose key is the time and whose pointer is the record. The window is cut, by time, into slices.
 */
#pragma once

#include "util/base/sort.h"

/* Records that arrived together, in time order. */
struct run {
	const struct keyed *records;
	size_t count;
};

typedef VECTOR(struct run) run_list;

struct window {
	run_list runs;		/* in order of arrival */
	VECTOR(u64) slice_ends; /* the last time in each slice */
	keyed_vector sideband;	/* the records that change the machine or the recording, in time order */
	struct block *spent;	/* blocks that no later window points into */
};

/* Collects the records of a slice, in order of arrival. */
void window__gather(const struct window *window, size_t slice, keyed_vector *records);
