/*
 * Whether a trace has the switches of all tasks and all CPUs. perf.data has no field for the target of an event, so
 * this is inferred from the attributes, the number of event ids and the switches themselves.
 */
#pragma once

#include "util/sched/decoder.h"

struct trace_coverage {
	/* Both can change as events are added. */
	bool lacks_tasks; /* a switch is recorded only if the task that leaves is a target */
	bool lacks_cpus;

	bool has_migration_events;
	bool inherits_events;	     /* the children of a target are targets */
	bool is_system_wide;	     /* a switch from idle was recorded, which no task's event can do */
	u64 last_discontinuity_time; /* of the last switch from a task that its CPU was not known to run */
	u64 max_event_interval;	     /* after a longer time with no event, the events may have been disabled */

	/* Private. */
	bool has_per_task_attributes;
	u64 nr_switches, nr_discontinuities;
	size_t nr_event_ids, nr_cpus_seen;
};

/* `recording` must have sched_switch. */
void trace_coverage__init(struct trace_coverage *coverage, const struct recording *recording);

/* Call once for each CPU, at its first event. */
void trace_coverage__add_cpu(struct trace_coverage *coverage);

/* Call for each switch, unless `is_continuous` and coverage->is_system_wide are both true. */
void trace_coverage__add_switch(struct trace_coverage *coverage, const struct sched_event *event, bool is_continuous);

static inline bool trace_coverage__is_partial(const struct trace_coverage *coverage)
{
	return coverage->lacks_tasks || coverage->lacks_cpus;
}

/* Returns what a partial trace is limited to, such as "selected tasks". */
const char *trace_coverage__describe(const struct trace_coverage *coverage);
