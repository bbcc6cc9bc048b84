/* `sched timehist`: its lines and its summary, in perf's layout or as JSON or CSV. */
#pragma once

#include "ui/sched/input.h"
#include "ui/sched/task-labels.h"
#include "util/sched/timehist.h"

#define TIMEHIST_LABEL_WIDTH 30

struct timehist_options {
	struct timehist_settings settings;
	const char *priorities;
	bool wants_only_summary, wants_summary;
	bool shows_next, shows_state, shows_priority, shows_pre_migration, shows_cpus;
};

MUST_CHECK struct error *timehist__show(const struct timehist_options *options, struct sched_input *input);

/* "name[tid]" or "name[tid/pid]", printable. Valid until the next call. */
const struct buffer *timehist__label(task_labels *labels, const struct task *task);
/* Milliseconds, cut to three decimals, and a space. The whole part is `width` wide. */
void timehist__add_duration(u64 time, size_t width, struct buffer *out);
/* The summary of waits in place of runs, if `shows_state`. */
MUST_CHECK struct error *timehist__print_summary(const struct timehist *timehist, bool shows_state, u32 nr_cpus);
MUST_CHECK struct error *timehist__export_summary(const struct timehist *timehist, struct export *export);
