#include "util/sched/replay-stats.h"

/* (average * (weight - 1) + value) / weight, without the product, which could overflow. */
static u64 blend(u64 average, u64 value, u64 weight)
{
	return value >= average ? average + (value - average) / weight : average - ((average - value - 1) / weight + 1);
}

void replay_stats__add(struct replay_stats *stats, const struct replay_run *run, u64 replay_repeat)
{
	bool is_first = stats->nr_runs++ == 0;
	u64 weight = is_first ? 1 : replay_repeat ? replay_repeat : stats->nr_runs;

	stats->average.wall_time = blend(stats->average.wall_time, run->wall_time, weight);
	stats->average.task_cpu_time = blend(stats->average.task_cpu_time, run->task_cpu_time, weight);
	stats->average.parent_cpu_time = blend(stats->average.parent_cpu_time, run->parent_cpu_time, weight);
	stats->min_wall_time = is_first ? run->wall_time : MIN(stats->min_wall_time, run->wall_time);
	stats->delay += run->delay;
	stats->nr_delays += run->nr_delays;
	stats->max_wall_time = MAX(stats->max_wall_time, run->wall_time);
	spread__add(&stats->wall_times, (double)run->wall_time);
	spread__add(&stats->cpu_times, (double)run->task_cpu_time);
}
