/* `sched map`: a line for each switch, with a column for each CPU. */
#pragma once

#include "ui/sched/input.h"

struct map_options {
	char *colored_tids, *colored_cpus;
	bool is_compact, is_fuzzy;
};

/* The input's filter gives the CPUs, and the names of the tasks to follow. */
MUST_CHECK struct error *map__show(const struct map_options *options, struct sched_input *input);
