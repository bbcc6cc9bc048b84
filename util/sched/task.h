/* A task as the tracker knows it. */
#pragma once

#include "util/base/buffer.h"
#include "util/pipeline/filter.h"
#include "util/sched/distribution.h"

#define UNKNOWN_PID (-1)

enum task_state {
	TASK_UNSEEN,
	TASK_RUNNING,
	TASK_WAITING,
	TASK_SLEEPING,
	TASK_DEAD
};

/* What the selected CPUs and times saw of a task, or of several. A zeroed one is empty. */
struct task_totals {
	u64 runtime;
	u64 switched_runtime; /* from its switches, for when it has no runtime events */
	u64 nr_delays, total_delay;
	u64 nr_preemptions, preemption_delay; /* the other delays began with a wakeup */
	u64 max_delay, max_delay_start;
	u64 nr_migrations;
	bool has_run;
	struct distribution delays; /* only if the tracker is asked for it */
};

struct task {
	s32 tid;	  /* in the recorder's pid namespace, or from task__make_external_tid */
	u32 index;	  /* in order of appearance */
	const char *name; /* the last one, as of the end of the last window */
	enum task_state state;
	s32 cpu;	     /* where it runs or is queued; -1 if unknown */
	u64 since;	     /* when that state began */
	u64 charged_at;	     /* the time of its last runtime event */
	s32 pid, parent_tid; /* or UNKNOWN_PID */
	u64 cgroup;	     /* the last one, only if the tracker is asked for it */
	bool has_runtime_events;
	bool has_held_wakeup; /* woken while still on a CPU */
	bool is_target;	      /* the trace is known to have each of its switch-outs, until it exits */
	bool has_exited;      /* its EXIT record has been seen; it runs for a while after that */

	/* Private. */
	s32 global_tid;
	bool has_local_ids, has_sample;
	/* Since its last switch-out, it may have run on a CPU that is not recorded. */
	bool has_unverified_sleep, has_unverified_delay;
	bool is_newborn;     /* it has been forked and has not yet run */
	bool may_be_running; /* it was first seen being woken */
	bool was_preempted;
	u16 raw_name_size;
	s32 left_cpu; /* another CPU on which the open delay was spent, or -1 */
	const char *raw_name;

	struct task_totals totals; /* empty if the tracker splits them by CPU */
};

/* Returns the tid shown for a task outside the recorder's pid namespace. It is negative, so no local tid equals it. */
static inline s32 task__make_external_tid(s32 global_tid)
{
	return (s32)(0U - (u32)global_tid);
}

/* Returns the tid of `task`, where NULL is the idle task. */
static inline s32 task__get_tid(const struct task *task)
{
	return task ? task->tid : 0;
}

static inline u64 elapsed(u64 start, u64 end)
{
	return end > start ? end - start : 0;
}

/* Its name as of the event at hand. There is no NUL after `size` bytes. */
static inline const char *task__name_now(const struct task *task, size_t *size)
{
	*size = task->raw_name ? strnlen(task->raw_name, task->raw_name_size) : strlen(task->name);
	return task->raw_name ? task->raw_name : task->name;
}

/* By the filter's pids, tids and names. */
bool task__is_selected(const struct task *task, const struct filter *filter);
/* The CPU time that a task has used up to `now`. */
u64 task__cpu_time(const struct task *task, u64 now);
void task_totals__add(struct task_totals *sum, const struct task_totals *part);

/* A task whose process is not known counts as a process of its own. */
static inline s32 task__process_id(const struct task *task)
{
	return task->pid == UNKNOWN_PID ? task->tid : task->pid;
}
