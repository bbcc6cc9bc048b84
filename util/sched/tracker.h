/*
 * The task state machine, a sink that follows every task through the trace in time order, by the rules in
 * Documentation/prof-sched.md. It keeps each task's totals, and can tell an observer of each step.
 */
#pragma once

#include "util/pipeline/analysis.h"
#include "util/sched/coverage.h"
#include "util/sched/task-table.h"

struct delay {
	struct task *task;
	u64 start, end;
	u16 cpu; /* on which it ended */
	bool is_preemption;
	void *note; /* the observer's, from `delay_closed` to `delay_settled` */
};

/* Any call may be NULL. Idle is a NULL task. The calls with an event come before any state changes. */
struct task_observer {
	void (*switching)(struct task_observer *observer, struct task *previous, struct task *next,
			  const struct sched_event *event);
	/* `current` was on the CPU, which makes it the waker unless the event is in an interrupt. */
	void (*waking)(struct task_observer *observer, struct task *task, struct task *current,
		       const struct sched_event *event);
	void (*migrating)(struct task_observer *observer, struct task *task, struct task *current,
			  const struct sched_event *event);
	void (*on_runtime)(struct task_observer *observer, struct task *task, const struct sched_event *event);
	/* Records were lost on a CPU, so what each task is doing is no longer known. */
	void (*losing_track)(struct task_observer *observer, const struct sched_event *event);

	/* A delay may have begun, at the task's `since` and `cpu`. It ends with the task's next switch or the next such
	 * call. */
	void (*queued)(struct task_observer *observer, struct task *task);
	/* For selected delays. One is settled once it is known whether it must be set aside, which may be later. */
	void (*delay_closed)(struct task_observer *observer, struct delay *delay);
	void (*delay_settled)(struct task_observer *observer, const struct delay *delay, bool is_counted);

	/* After each run of events, whose records are then gone. */
	struct error *(*pausing)(struct task_observer *observer);
};

/* Zeroed, it selects everything and keeps only each task's sums. */
struct tracker_settings {
	const struct filter *filter; /* only its CPUs and times apply here */
	struct task_observer *observer;
	struct stack_annotator *annotator;
	bool keeps_distributions, splits_by_cpu, reads_cgroups;
};

struct task_on_cpu {
	struct task_on_cpu_key {
		u32 task, cpu;
	} key;
	struct task_totals totals;
};

struct tracked_cpu {
	bool is_selected;
	bool has_switched; /* so a NULL `current` is idle */
	struct task *current;
	/* Delays that began here and ended elsewhere. They count once it is known that this CPU lost no records. */
	VECTOR(struct delay) doubtful;
	/* The delay that ended when `current` was switched in, while it is not known to be a target; else no task. */
	struct delay pending_delay;
	s32 pending_left_cpu; /* the task's `left_cpu` for that delay */
	bool has_events;
	u64 last_idle_time; /* of its last switch to idle */
};

struct tracker {
	struct sink sink;
	struct tracker_settings settings;
	struct task_table tasks;
	struct trace_coverage coverage;
	TABLE(struct task_on_cpu) by_cpu;
	VECTOR(struct tracked_cpu) cpus;
	u64 first_time, last_time;
	u64 nr_events;
	bool has_runtime_events;
	u64 nr_gaps, nr_set_aside; /* places where records were lost, and the delays that were open there */
	u64 nr_delays;		   /* that were counted */
	u64 unaccounted_time;	   /* an upper bound on the CPU time of the runs whose switch-in is not in the trace */

	/* Private. */
	struct task_observer observer; /* a copy of its calls */
	const struct event_list *events;
	struct sched_decoder *decoder;
};

/* Follows a whole recording or capture, with a zeroed tracker. */
MUST_CHECK struct error *tracker__run(struct tracker *tracker, struct analysis *analysis,
				      const struct tracker_settings *settings);
/* What was set aside or not recorded, for the caller to free, or NULL. */
char *tracker__describe_loss(const struct tracker *tracker);
/* Posts that description as a notice, if the trace is partial. */
void tracker__warn_if_partial(const struct tracker *tracker);
/* Fails if the trace of `recording` is partial and has no delay that could be measured. */
MUST_CHECK struct error *tracker__check_delays(const struct tracker *tracker, const struct recording *recording);
/* Returns false if `task` may have run unrecorded between its last switch-out and `event`, which wakes it or
 * switches it in. */
bool tracker__verify_off_cpu_interval(const struct tracker *tracker, const struct task *task,
				      const struct sched_event *event);

/* Returns whether the trace has the switch-outs of `task`, so that its totals describe it. */
static inline bool tracker__covers_task(const struct tracker *tracker, const struct task *task)
{
	return task->is_target || !tracker->coverage.lacks_tasks;
}

/* Returns whether cpu->current, which may be the idle task, is known to be on that CPU still. */
static inline bool tracker__knows_current(const struct tracker *tracker, const struct tracked_cpu *cpu)
{
	if (!tracker->coverage.lacks_tasks)
		return cpu->has_switched;
	return cpu->current && cpu->current->is_target && cpu->current->state == TASK_RUNNING;
}

void tracker__free(struct tracker *tracker);

/* For a live view, which puts the sink on a pipeline itself. */
MUST_CHECK struct error *tracker__init(struct tracker *tracker, struct analysis *analysis,
				       const struct tracker_settings *settings);
/* Completes the totals. */
void tracker__settle(struct tracker *tracker);
/* Then empties them, and forgets the tasks that have died. Not with an observer, since tasks get new indexes. */
void tracker__start_afresh(struct tracker *tracker);
