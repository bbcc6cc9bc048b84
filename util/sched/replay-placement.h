/* Keeps a replay thread on the CPU that its task ran on, with its task's priority. */
#pragma once

#include <sched.h>

#include "util/sched/replay-plan.h"

/* What all the threads of a replay may use. */
struct placement_limits {
	cpu_set_t allowed;  /* the affinity of the process */
	int base_nice;	    /* of the process */
	bool follows_cpus;  /* false for --any-cpu, which also leaves wakeup preemption to the kernel */
	bool may_use_batch; /* the process has SCHED_OTHER, so its threads can change to SCHED_BATCH and back */
};

/* A thread's own, except that its waker may call placement__pin while it sleeps. */
struct placement {
	const struct placement_limits *limits;
	s32 pinned_cpu; /* the only CPU in its affinity, or NO_CPU */
	int nice;	/* relative to base_nice */
	bool is_batch;
};

void placement_limits__init(struct placement_limits *limits, bool follows_cpus);

/* Returns the affinity for a thread whose task ran on `cpu`: all the allowed CPUs unless `cpu` is one of them. */
cpu_set_t placement_limits__get_affinity(const struct placement_limits *limits, s32 cpu);

/* Limits the thread `tid`, or the calling one if that is 0, to `cpu`. */
void placement__pin(struct placement *placement, pid_t tid, s32 cpu);

/*
 * Applies step->cpu to the calling thread. Moving a running thread costs a switch that its task did not make, so for a
 * short stay the CPU is only added to the affinity.
 */
void placement__follow_step(struct placement *placement, const struct step *step);

/* Sets whether the calling thread's next wakeups leave the running thread on its CPU. */
void placement__set_nonpreempting(struct placement *placement, bool is_nonpreempting);

/* Gives the calling thread the nice value of the process plus `nice`. Without CAP_SYS_NICE it cannot be lowered. */
void placement__set_nice(struct placement *placement, int nice);
