/* What each recorded task did, as a program that a thread can follow. */
#pragma once

#include "util/sched/tracker.h"

#define NO_CPU (-1)

enum step_kind {
	STEP_END,
	STEP_SLEEP,   /* for `argument` nanoseconds */
	STEP_WAIT,    /* for the wakeup numbered `argument` */
	STEP_WAKE,    /* gives that wakeup */
	STEP_FORK,    /* starts the thread of the task whose index in the plan is `argument` */
	STEP_MIGRATE, /* only changes the CPU */
};

/* The task runs until it has used `cpu_time` in all, and then takes the step. */
struct step {
	u64 cpu_time;
	u64 argument;
	s16 cpu;	       /* on which the task ran after the step, if that is another one; otherwise NO_CPU */
	u8 kind;	       /* an enum step_kind */
	bool is_long_stay;     /* on that CPU */
	bool is_nonpreempting; /* a STEP_WAIT after which the task waited for the running one to leave the CPU */
	/* The thread yields first if the other one has not reached its STEP_WAIT, or the STEP_WAKE of a reply. */
	bool yields_if_early;
	bool is_preempted; /* a STEP_WAKE after which the woken task took the CPU at once */
};

struct replay_task {
	const struct task *task;
	VECTOR(struct step) steps;
	int nice;	/* at its last switch-out; below -20 for a real-time task */
	s32 first_cpu;	/* or NO_CPU */
	bool is_forked; /* by a STEP_FORK, which stands for the wakeup in its first step */

	/* Private. */
	bool is_asleep;
	u64 asleep_since, cpu_time_asleep;
	bool has_early_wakeup; /* one came while it was still running */
	u64 early_wakeup;
	const struct task *requester; /* that ended its last sleep and has not been woken by it since, or NULL */
	size_t nr_charged_steps;      /* the later ones were taken in this run, after its last runtime event */
	bool is_woken;		      /* its last step ends a sleep, and it has not been switched in since */
	u64 woken_at;
	bool was_stopped; /* its last switch-out was to a CPU's stopper thread, which moves a running task */
	struct cpu_stay {
		s32 cpu;
		size_t step_number; /* the index + 1 of the step with which it came to `cpu`, or 0 */
		u64 nr_runs, initial_cpu_time;
		bool is_pull; /* the load balancer moved it there while it was queued */
	} stay;
	size_t plan_index;
};

struct planned_wakeup {
	u32 waker, woken; /* indexes of tasks */
	u64 sleep;	  /* that it ended */
	bool is_fork, is_inferred;
};

/* The inferred wakeup with which `server` ended its last run for `client`. */
struct pending_reply {
	struct pending_reply_key {
		u32 client, server; /* indexes of tasks */
	} key;
	bool is_pending;
	u64 wakeup;
};

/*
 * A wakeup always comes, in its waker's program, from an earlier point of the trace than the end of the sleep that
 * waits for it. So a plan cannot deadlock, whatever the trace has lost.
 */
struct replay_plan {
	VECTOR(struct replay_task) tasks;
	u64 nr_runs, nr_sleeps, nr_wakeups;
	u64 nr_wakeup_numbers;		      /* those from tasks that are left out are not given */
	u64 span, cpu_time, delay, nr_delays; /* of the recording */
	bool uses_any_cpu;		      /* the caller's to set */

	/* Private. */
	VECTOR(struct planned_wakeup) wakeups;
	TABLE(struct pending_reply) replies;
	VECTOR(u64) cpu_bound_until; /* by CPU: until when it counts as shared with a CPU-bound task */
	struct task_observer observer;
	struct tracker tracker;
};

/* Fills a zeroed plan. A sleep that was ended by a task which the filter leaves out lasts its recorded time. */
MUST_CHECK struct error *replay_plan__build(struct replay_plan *plan, struct analysis *analysis,
					    const struct filter *filter);
void replay_plan__free(struct replay_plan *plan);
