/* `sched why`: the culprits of the selected delays, and the story of the worst ones. */
#pragma once

#include "ui/sched/input.h"

struct why_options {
	u32 nr_worst, nr_culprits;
	bool is_by_task; /* in the ranking, tasks of one name stay apart */
};

MUST_CHECK struct error *why__show(const struct why_options *options, struct sched_input *input);
