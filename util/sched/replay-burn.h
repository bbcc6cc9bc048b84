/*
 * Consumes CPU time up to a value of the calling thread's CPU clock, and measures for how long the thread waits for a
 * CPU.
 *
 * Reading that clock is a system call in which the kernel updates the thread's runtime and may preempt it. Around runs
 * of a few microseconds that would change the schedule, so the clock is estimated between readings. Every goal is
 * cumulative, so the next reading corrects the error of an estimate.
 */
#pragma once

#include <stdatomic.h>

#include "util/base/clock.h"

/* Private, but for `delay`. */
struct cpu_burner {
	u64 delay;   /* for how long the thread was runnable and not running, up to the last reading */
	u64 origin;  /* the value of the CPU clock that goals count from */
	u64 read_at; /* the monotonic time of the last reading */
	u64 blocked_time, wakeup_delay; /* since that reading */
	u64 last_reading;		/* of the CPU clock, less `origin` */
	u64 spin_time;			/* since that reading */
	u32 nr_calls;			/* since that reading */
	u64 call_overhead;		/* the mean CPU time between two calls */
};

static inline u64 cpu_burner__read_clock(void)
{
	return clock__read(CLOCK_THREAD_CPUTIME_ID);
}

/* `origin` is the value of the CPU clock that goals count from. */
void cpu_burner__init(struct cpu_burner *burner, u64 origin);

/* Accounts for a sleep that began at `start` and has just ended, with a wakeup at `woken_at`. Both are monotonic times.
 */
void cpu_burner__add_sleep(struct cpu_burner *burner, u64 start, u64 woken_at);

/* Spins until the thread has used `goal` nanoseconds since burner->origin, or until `is_stopping` is set. */
void cpu_burner__burn(struct cpu_burner *burner, u64 goal, const _Atomic u32 *is_stopping);

/* The same, without an estimate. */
void cpu_burner__burn_exactly(struct cpu_burner *burner, u64 goal, const _Atomic u32 *is_stopping);
