/* Counts by event and place, where a place is the whole target, a CPU, a core, a die, a socket, a node or a thread. */
#pragma once

#include "util/base/spread.h"
#include "util/capture/counters.h"

enum stat_grouping {
	STAT_TOGETHER,
	STAT_BY_CPU,
	STAT_BY_THREAD,
	STAT_BY_CORE,
	STAT_BY_DIE,
	STAT_BY_SOCKET,
	STAT_BY_NODE
};

struct stat_place {
	u64 key;
	char *label;
	u32 nr_cpus;
};

struct stat_cell {
	struct spread value;		/* in the event's unit; no values if it was never counted */
	u64 time_enabled, time_running; /* summed over the runs */
	u32 nr_counters;
};

struct stat_counts {
	const struct event_list *events;
	enum stat_grouping grouping;
	bool is_unscaled, merges_core_types;

	VECTOR(struct stat_place) places; /* in order */
	struct stat_cell *cells;
	struct spread elapsed, user_time, system_time; /* in nanoseconds */

	/* Private. */
	u32 *places_of_counters;
	struct counter_reading *last_readings;
};

struct stat_times {
	u64 elapsed, user, system;
};

/* Call it whenever the counters have been opened. */
void stat_counts__begin_run(struct stat_counts *counts, const counter_list *counters);
/* Adds what has been counted since the last call, as one more run. */
void stat_counts__read(struct stat_counts *counts, const counter_list *counters, struct stat_times times);
void stat_counts__clear(struct stat_counts *counts);
void stat_counts__free(struct stat_counts *counts);

/* Returns the event whose row takes this one's counts: its logical event, unless that lacks a core type. */
const struct event *stat_counts__row_of(const struct stat_counts *counts, const struct event *event);

static inline struct stat_cell *stat_counts__cell(const struct stat_counts *counts, const struct event *event,
						  size_t place)
{
	return &counts->cells[event->index * counts->places.count + place];
}

/* Returns the counts of `event` alone, without the other instances in its row. */
static inline struct stat_cell *stat_counts__get_instance_cell(const struct stat_counts *counts,
							       const struct event *event, size_t place_index)
{
	return stat_counts__cell(counts, event, place_index) + counts->events->count * counts->places.count;
}
