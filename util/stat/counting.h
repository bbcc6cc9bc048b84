/* Counts events while a command runs, or until the target ends or something says to stop. */
#pragma once

#include "util/capture/session.h"
#include "util/stat/counts.h"

#define STAT_MAX_DETAIL 3

struct counting_settings {
	struct capture_settings capture;
	enum stat_grouping grouping;
	u32 detail;	       /* how many sets of cache events to add */
	u32 nr_runs;	       /* 0 to repeat until interrupted */
	u32 interval, timeout; /* in milliseconds; 0 for none */
	u32 nr_intervals;      /* 0 for any number */
	bool is_unscaled, counts_nothing;
	enum choice hybrid_merge;
	const char *before, *after; /* shell commands around each run, or NULL */
};

struct counting {
	const struct counting_settings *settings;
	/* Called after each interval, and otherwise at the end; with `nr_runs` 0, after each run. */
	struct error *(*show)(struct counting *counting);

	struct event_list events;
	struct session session;
	struct stat_counts counts;
	u64 time; /* since the start */
	int status;
};

MUST_CHECK struct error *counting__run(struct counting *counting);
