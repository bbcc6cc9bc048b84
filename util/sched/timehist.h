/* Each run of a task on a CPU, with the wait and the delay before it, and their sums. */
#pragma once

#include "util/base/spread.h"
#include "util/sched/tracker.h"

struct timehist_settings {
	const struct filter *filter;
	id_set priorities; /* empty for all */
	bool shows_wakeups, shows_migrations;
	bool is_about_idle; /* only switches to and from idle, whose time is put down to the task before it */
	u32 max_stack;	    /* 0 for no call chains */
};

struct timehist_line {
	const struct sched_event *event;
	const struct task *task;  /* that leaves, or that was on the CPU at a wakeup or migration; NULL for idle */
	const struct task *other; /* that comes in, is woken or moves */
	/* For a switch. Each is 0 if the trace does not tell. */
	u64 wait, delay, run, pre_migration;
	const char *chain; /* "a <- b", or NULL */
};

struct run_stats {
	u64 count; /* also of runs whose length is not known */
	u64 total, min, max;
	struct spread measured;
	u64 sleep, iowait, preempted, delay; /* the first three share out the waits, by the state that each began in */
	u64 nr_migrations;
};

struct timehist_task {
	struct run_stats stats;

	/* Private. */
	u64 left_at, migrated_at, delay, pre_migration;
	char left_state;
	s16 priority;
};

struct timehist_cpu {
	bool is_seen;
	u64 idle;

	/* Private. */
	u64 switched_at, idle_left_at;
	const struct task *before_idle;
	const char *chain_before_idle;
};

struct idle_chain {
	struct idle_chain_key {
		u64 cpu, chain; /* the address of its text */
	} key;
	const char *text;
	u64 time, count;
};

struct timehist {
	struct timehist_settings settings;
	/* The caller sets these, or leaves them NULL for sums alone. */
	void (*show)(struct timehist *timehist, const struct timehist_line *line);
	struct error *(*flush)(struct timehist *timehist);

	struct tracker tracker;
	VECTOR(struct timehist_task) tasks; /* by index */
	VECTOR(struct timehist_cpu) cpus;
	TABLE(struct idle_chain) idle_chains;
	u64 first_time, last_time; /* of the selected switches */

	/* Private. */
	struct task_observer observer;
	struct stack_annotator annotator;
	struct chain_namer *namers; /* by worker */
	u32 nr_namers;
};

MUST_CHECK struct error *timehist__run(struct timehist *timehist, struct analysis *analysis);
void timehist__free(struct timehist *timehist);
