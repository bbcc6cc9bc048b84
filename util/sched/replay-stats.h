/* Averages over the runs of a replay. A zeroed struct has seen none. */
#pragma once

#include "util/base/spread.h"
#include "util/sched/replay.h"

struct replay_stats {
	u64 nr_runs;
	struct replay_run average; /* running averages, weighted by replay_repeat */
	u64 delay, nr_delays;	   /* in all */
	u64 min_wall_time, max_wall_time;
	struct spread wall_times, cpu_times;
};

/* A `replay_repeat` of 0 weights by the number of runs so far. */
void replay_stats__add(struct replay_stats *stats, const struct replay_run *run, u64 replay_repeat);
