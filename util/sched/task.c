#include "util/sched/task.h"

#define MAX_NAME_SIZE 64

bool task__is_selected(const struct task *task, const struct filter *filter)
{
	char name[MAX_NAME_SIZE + 1];
	size_t size = 0;
	const char *text = filter->comms.count ? task__name_now(task, &size) : "";

	*(char *)mempcpy(name, text, MIN(size, MAX_NAME_SIZE)) = '\0';
	return filter__selects_thread(filter, task__process_id(task), task->tid, name);
}

u64 task__cpu_time(const struct task *task, u64 now)
{
	u64 uncharged = task->state == TASK_RUNNING ? elapsed(MAX(task->since, task->charged_at), now) : 0;

	return (task->has_runtime_events ? task->totals.runtime : task->totals.switched_runtime) + uncharged;
}

void task_totals__add(struct task_totals *sum, const struct task_totals *part)
{
	bool is_earlier_tie = part->max_delay == sum->max_delay && part->max_delay_start < sum->max_delay_start;

	if (part->nr_delays && (!sum->nr_delays || part->max_delay > sum->max_delay || is_earlier_tie)) {
		sum->max_delay = part->max_delay;
		sum->max_delay_start = part->max_delay_start;
	}
	sum->runtime += part->runtime;
	sum->nr_delays += part->nr_delays;
	sum->total_delay += part->total_delay;
	sum->nr_preemptions += part->nr_preemptions;
	sum->preemption_delay += part->preemption_delay;
	sum->nr_migrations += part->nr_migrations;
	sum->has_run |= part->has_run;
	if (part->delays.buckets.count)
		distribution__merge(&sum->delays, &part->delays);
}
