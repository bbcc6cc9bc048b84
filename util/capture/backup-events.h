/*
 * Keeps every sample where the reader cannot preempt the workload, and may wait seconds for a CPU.
 *
 * A sample with a stack dump takes up to 32 KB of a ring, so the ring holds only milliseconds. Each event with a call
 * chain therefore gets a backup event: the same event without stack fields, whose samples take about 48 bytes. The
 * primary events write to a CPU's `callchain_ring`. The backup events, the side-band records and all other events write
 * to its main ring. A backup sample is used only if it falls in an interval in which the callchain ring overflowed.
 */
#pragma once

#include "util/event/event.h"

struct backup_events {
	struct event_list events;	  /* filled by backup_events__detach() */
	VECTOR(struct event *) primaries; /* the event that each of them backs up */
};

/* Whether some events have call chains, and each of those can have a backup event. */
bool backup_events__are_supported(const struct event_list *events);
/* Appends the backup events to `events`, to be opened with them, and moves the side-band attributes to the backups. */
void backup_events__add(struct backup_events *backups, struct event_list *events);
/* Once they are open: removes the backup events from `events`, and restores the attributes of the primary events. */
void backup_events__detach(struct backup_events *backups, struct event_list *events);
/* After that: the event that `event` backs up, or `event` itself if it is not a backup event. */
struct event *backup_events__get_primary(const struct backup_events *backups, struct event *event);
void backup_events__free(struct backup_events *backups);

struct overflow_interval {
	u64 start_time, end_time; /* of the samples on either side; the end is UINT64_MAX while unknown */
};

/* The intervals in which one CPU's callchain ring dropped samples. Zero-initialize it. */
struct overflow_intervals {
	VECTOR(struct overflow_interval) intervals;
	u64 last_sample_time, last_backup_time;
};

/* Call these two in the order of the callchain ring's records. */
void overflow_intervals__add_sample(struct overflow_intervals *overflows, u64 time);
void overflow_intervals__add_overflow(struct overflow_intervals *overflows);
/* Call it once for each backup sample, in order. Returns whether that sample replaces a dropped one. */
bool overflow_intervals__select_backup(struct overflow_intervals *overflows, u64 time);
