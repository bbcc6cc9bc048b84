/* The scheduling policy and priority of prof's own threads. */
#pragma once

#include "util/base/id-set.h"

#define NICE_HIGHEST (-20)

struct thread_priority {
	u32 policy;
	s32 nice;
	u32 rt_priority;
	u64 slice_ns;	    /* 0 for the kernel's default. Linux honors it from 6.12 */
	bool reset_on_fork; /* new threads and processes start at the default priority */
};

/* `tid` is 0 for the calling thread. Returns the default priority if the thread does not exist. */
struct thread_priority priority__get_thread(s32 tid);
/* Returns false if the kernel refuses. `reset_on_fork` stays set where only a privileged user could clear it. */
bool priority__set_thread(s32 tid, const struct thread_priority *priority);
bool priority__is_realtime(const struct thread_priority *priority);

/*
 * For a thread that does short, latency-sensitive work. Gives the calling thread the lowest nice value that is
 * permitted and a short time slice, and sets `reset_on_fork`. A real-time thread keeps its priority.
 */
void priority__raise_self(void);
/* The highest real-time priority that RLIMIT_RTPRIO permits without CAP_SYS_NICE. */
u32 priority__get_realtime_limit(void);
/* Makes the calling thread SCHED_FIFO at the highest permitted priority, and returns that, or 0 if it is refused. */
u32 priority__make_self_realtime(void);
/* Sets the lowest nice value that is permitted. Returns false if that is no lower than `current_nice`. */
bool priority__lower_nice(s32 tid, s32 current_nice);

/* Adds the ids of this process's threads to `tids`. */
void priority__list_own_threads(id_set *tids);
/* Runnable tasks in the system, divided by the number of CPUs that this thread may run on. */
u32 priority__get_runnable_per_cpu(void);
