// Prints the three running averages after each run.
//
// usage: replay-stats REPEAT [WALL TASK_CPU PARENT_CPU]...
#include <stdio.h>

#include "util/sched/replay-stats.h"

int main(int argc, char **argv)
{
	struct replay_stats stats = { 0 };

	for (int i = 2; i + 2 < argc; i += 3) {
		struct replay_run run = { .wall_time = strtoull(argv[i], NULL, 10),
					  .task_cpu_time = strtoull(argv[i + 1], NULL, 10),
					  .parent_cpu_time = strtoull(argv[i + 2], NULL, 10) };

		replay_stats__add(&stats, &run, strtoull(argv[1], NULL, 10));
		printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", stats.average.wall_time, stats.average.task_cpu_time,
		       stats.average.parent_cpu_time);
	}
	return 0;
}
