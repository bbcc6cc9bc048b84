/*
 * The events that a sample stands for: its own, or with PERF_SAMPLE_READ each counter that it carries. The reader has
 * already turned each counter's value into its growth since the sample before.
 */
#pragma once

#include "util/event/sample.h"

/* Where the counters lie in the field of PERF_SAMPLE_READ. */
struct counter_layout {
	size_t first, stride; /* of the values */
	size_t id;	      /* from a value */
	u64 count;
};

static inline struct counter_layout counter_layout__of(const struct event *event, const u8 *field)
{
	u64 format = event->attr.read_format;
	size_t times =
		sizeof(u64) * count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	if (!(format & PERF_FORMAT_ID))
		return (struct counter_layout){ 0 };
	if (!(format & PERF_FORMAT_GROUP))
		return (struct counter_layout){ .id = sizeof(u64) + times, .count = 1 };
	return (struct counter_layout){ .first = sizeof(u64) + times,
					.stride = sizeof(u64) * (format & PERF_FORMAT_LOST ? 3 : 2),
					.id = sizeof(u64),
					.count = load_u64(field) };
}

struct count_walk {
	const struct event_list *events;
	const u8 *value;
	struct counter_layout layout;
	bool is_pending; /* the sample's own event is yet to be given */

	/* The current count. */
	const struct event *event;
	u64 period;
};

static ALWAYS_INLINE struct count_walk counts__start(const struct event_list *events, const struct event *event,
						     const struct sample *sample)
{
	struct count_walk walk = { .events = events, .event = event, .period = sample->period };

	if (UNLIKELY(sample->counters)) {
		walk.layout = counter_layout__of(event, sample->counters);
		walk.value = sample->counters + walk.layout.first;
	}
	walk.is_pending = !walk.layout.count;
	return walk;
}

/* A counter that has not grown is passed over. */
static ALWAYS_INLINE bool counts__next(struct count_walk *walk)
{
	if (walk->is_pending) {
		walk->is_pending = false;
		return true;
	}
	while (UNLIKELY(walk->layout.count)) {
		walk->period = load_u64(walk->value);
		walk->event = event_list__find(walk->events, load_u64(walk->value + walk->layout.id));
		walk->value += walk->layout.stride;
		walk->layout.count--;
		if (walk->period && walk->event)
			return true;
	}
	return false;
}
