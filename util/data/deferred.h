/*
 * Joins deferred user call chains to their samples. The kernel sends such a chain when the task returns to user space,
 * so a sample is held back until then, and with it the round that would release its time. A zeroed struct is ready.
 */
#pragma once

#include "util/event/sample.h"

struct deferred_chain {
	struct deferred_key {
		u64 cookie;
		s64 tid;
	} key;
	struct buffer frames; /* once they have come */
	bool has_come;
	struct buffer held; /* whole sample records */
	u64 round;	    /* in which it was first heard of */
};

struct deferred {
	TABLE(struct deferred_chain) chains;
	u64 round;
	u64 nr_held, nr_blocking; /* chains with held samples: all, and those that the withheld round waits for */
	u64 withheld_round;
	u64 nr_records_withheld;
	bool is_withholding, skips_round;
};

bool deferred__is_used(const struct event_list *events);

/* Adds to `out` whatever can go on, which need not be `record`. */
void deferred__pass(struct deferred *deferred, const struct event_list *events, const u8 *record, struct buffer *out);

/* Lets go of samples whose chain never came. */
void deferred__finish(struct deferred *deferred, struct buffer *out);
void deferred__free(struct deferred *deferred);
