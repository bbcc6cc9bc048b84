/* The descriptors of perf_event_open: one for each event, CPU and thread. */
#pragma once

#include "util/capture/target.h"
#include "util/event/event.h"

struct counter {
	int fd;
	s32 cpu, tid;
	u64 id;
	struct event *event;
};

typedef VECTOR(struct counter) counter_list;

struct counter_reading {
	u64 value, time_enabled, time_running;
	u64 nr_lost; /* 0 on a kernel that does not count them */
};

/*
 * Opens the events, disabled. What the machine, the kernel or the user's rights do not allow is changed in the event
 * where that keeps its purpose: cycles become cpu-clock, and the kernel is left out. In counting, an event that the
 * machine lacks is only marked. The target's threads are brought up to date.
 */
MUST_CHECK struct error *counters__open(counter_list *counters, struct event_list *events, struct target *target,
					const struct capture_settings *settings);
void counters__close(counter_list *counters);

MUST_CHECK struct error *counter__enable(const struct counter *counter);
void counter__disable(const struct counter *counter);
struct counter_reading counter__read(const struct counter *counter);
