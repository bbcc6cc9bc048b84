#include "util/sched/replay-burn.h"

#include "util/sched/task.h"

/* A preemption can shorten an estimated run by this much, until the next reading. */
#define MAX_ESTIMATED_RUN (50 * NSEC_PER_USEC)
#define MAX_CALLS_PER_READING 16
/* A thread cannot leave its CPU and return between two readings of the monotonic clock that are this close. */
#define MIN_PREEMPTION (2 * NSEC_PER_USEC)
/* After a gap this long the thread has just been switched in, so a reading of its CPU clock does not preempt it. */
#define MIN_LONG_PREEMPTION (100 * NSEC_PER_USEC)

void cpu_burner__init(struct cpu_burner *burner, u64 origin)
{
	*burner = (struct cpu_burner){ .origin = origin, .read_at = clock__now() };
}

void cpu_burner__add_sleep(struct cpu_burner *burner, u64 start, u64 woken_at)
{
	u64 now = clock__now(), end = MIN(MAX(start, woken_at), now);

	burner->blocked_time += end - start;
	burner->wakeup_delay += now - end;
}

static void read_clock(struct cpu_burner *burner)
{
	u64 reading = elapsed(burner->origin, cpu_burner__read_clock()), now = clock__now();
	u64 runnable_time = elapsed(burner->read_at + burner->blocked_time, now);

	/* The CPU clock includes part of the delay of a wakeup on an idle CPU, so each of the two is a lower bound. */
	burner->delay += MAX(burner->wakeup_delay, elapsed(elapsed(burner->last_reading, reading), runnable_time));
	burner->read_at = now;
	burner->blocked_time = burner->wakeup_delay = 0;
	if (burner->nr_calls)
		burner->call_overhead = elapsed(burner->last_reading + burner->spin_time, reading) / burner->nr_calls;
	burner->last_reading = reading;
	burner->spin_time = 0;
	burner->nr_calls = 0;
}

/*
 * Spins for `duration` on the monotonic clock, which needs no system call, or until a long preemption. Returns false if
 * the thread may have been off its CPU meanwhile.
 */
static bool spin_for(struct cpu_burner *burner, u64 duration, const _Atomic u32 *is_stopping)
{
	u64 start = clock__now(), now = start, max_gap = 0;

	while (now - start < duration && max_gap < MIN_LONG_PREEMPTION && !*is_stopping) {
		u64 previous = now;

		now = clock__now();
		max_gap = MAX(max_gap, now - previous);
	}
	burner->spin_time += MIN(duration, now - start - max_gap);
	return max_gap < MIN_PREEMPTION;
}

void cpu_burner__burn_exactly(struct cpu_burner *burner, u64 goal, const _Atomic u32 *is_stopping)
{
	do
		read_clock(burner);
	while (burner->last_reading < goal && !*is_stopping &&
	       !spin_for(burner, goal - burner->last_reading, is_stopping));
}

void cpu_burner__burn(struct cpu_burner *burner, u64 goal, const _Atomic u32 *is_stopping)
{
	burner->nr_calls++;

	u64 estimate = burner->last_reading + burner->spin_time + burner->nr_calls * burner->call_overhead;
	u64 remainder = elapsed(estimate, goal);

	if (remainder > MAX_ESTIMATED_RUN || burner->nr_calls >= MAX_CALLS_PER_READING)
		cpu_burner__burn_exactly(burner, goal, is_stopping);
	else if (remainder)
		spin_for(burner, remainder, is_stopping);
}
