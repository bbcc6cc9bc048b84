/*
 * A hybrid CPU has one PMU for each core type, so one logical event, such as cycles, is opened and recorded as one
 * instance for each PMU: cpu_core/cycles/ and cpu_atom/cycles/. Views add the instances up through `event->logical`.
 */
#pragma once

#include "util/event/event.h"

/*
 * Points `logical` of all instances of a logical event at one event, which has the name without a PMU and the index of
 * the first instance. Instances are recognized by their names and attributes, so this also works on perf's recordings.
 */
void event_list__link_instances(struct event_list *events);

/* Returns the PMU type in the upper half of a generic or cache event's config, or 0 if there is none. */
static inline u32 event_attr__get_extended_type(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return 0;
	return (u32)(attr->config >> PERF_PMU_TYPE_SHIFT);
}

static inline void event_attr__clear_extended_type(struct perf_event_attr *attr)
{
	if (event_attr__get_extended_type(attr))
		attr->config &= PERF_HW_EVENT_MASK;
}

/* Returns the attributes to pass to perf_event_open. `event->attr` keeps its extended type for the recording. */
static inline struct perf_event_attr event__get_open_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	if (event->request.lacks_extended_type)
		event_attr__clear_extended_type(&attr);
	return attr;
}

/* Returns `name` without its core PMU, for the caller to free: cpu_atom/cycles/u gives cycles:u. */
char *event_name__strip_pmu(const char *name);
bool event_name__has_pmu(const char *name);
/* Returns whether `selector` names the event `name`. It may omit the PMU, terms and modifiers, and use an alias. */
bool event_name__matches_selector(const char *name, const char *selector);
