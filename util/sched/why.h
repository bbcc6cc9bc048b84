/* Shares each delay out among whatever held the CPU on which the task was queued. */
#pragma once

#include "util/sched/tracker.h"

/* A holder is one of these, or a task's index plus HOLDER_FIRST_TASK. */
enum {
	HOLDER_IDLE,
	HOLDER_UNKNOWN,
	HOLDER_FIRST_TASK
};

struct share {
	u32 holder;
	u64 time;
};

struct wait {
	struct delay delay;
	const struct task *waker;    /* NULL for an interrupt or a preemption */
	VECTOR(struct share) shares; /* they add up to the delay */
	u64 idle_elsewhere;	     /* how long some other CPU was idle */
	s32 idle_cpu;		     /* one of those, or -1; only for the worst delays */

	/* Private. */
	s32 queue;	 /* its CPU, or -1 */
	size_t position; /* in that queue */
	u64 shared_until, idle_clock;
	size_t nr_merged;
};

struct blame {
	u64 time, nr_delays;
};

struct why_task {
	struct wait *wait; /* or NULL */
	const struct task *waker;
	bool has_waited;
};

struct why_cpu {
	VECTOR(struct wait *) queue;
	bool is_idle;
	u64 idle_since, idle_until;
	u64 idle_alone; /* for how long it has been the only idle one */
};

struct why {
	struct tracker tracker;
	VECTOR(struct blame) by_holder;
	VECTOR(struct wait *) worst; /* the longest first, each with its shares merged and the largest first */
	u64 nr_tasks, nr_delays, total_delay, idle_elsewhere;

	/* Private. */
	struct task_observer observer;
	size_t nr_worst;
	VECTOR(struct why_task) tasks;
	VECTOR(struct why_cpu) cpus;
	VECTOR(struct wait *) all_waits, spare_waits;
	u32 nr_idle, idle_cpus_xor;
	u64 clock, any_idle; /* how long some CPU had been idle, by that time */
};

/* Fills a zeroed one. The filter selects the delays by their task, CPU and end. */
MUST_CHECK struct error *why__run(struct why *why, struct analysis *analysis, const struct filter *filter,
				  size_t nr_worst);
void why__free(struct why *why);
