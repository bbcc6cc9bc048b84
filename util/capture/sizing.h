/* Chooses the size of the rings and of the stack that each sample copies, which must suit each other and the rate. */
#pragma once

#include "util/capture/settings.h"
#include "util/event/event.h"

/* What kernel.perf_event_mlock_kb lets any user lock by default. */
#define SMALL_RING_BYTES ((size_t)512 << 10)

/* In bytes, for each CPU. */
struct ring_sizes {
	size_t main;
	size_t callchain; /* 0 unless there are backup events */
};

/* Unless `can_preempt`, the reader may wait seconds for a CPU, and the main ring is sized for that. */
struct ring_sizes sizing__choose_rings(const struct event_list *events, size_t nr_cpus, bool can_preempt,
				       bool has_backups);
/* The most that all rings together may take, with their control pages. Other recorders may be using part of it. */
u64 sizing__get_lockable_bytes(size_t nr_online_cpus);
/* Halves the larger ring, to fit the locked memory limit. Returns false if each is one page already. */
bool sizing__shrink_rings(struct ring_sizes *sizes);
/* Shrinks `sizes` until rings on `nr_cpus` CPUs fit in `max_bytes`. */
void sizing__limit_rings(struct ring_sizes *sizes, size_t nr_cpus, u64 max_bytes);
/* Sets the events' stack dump sizes and wakeup watermarks for rings of `sizes`. Returns whether any changed. */
bool sizing__fit_events(struct event_list *events, const struct call_graph_settings *settings, struct ring_sizes sizes);
/* An upper estimate of the size of a record in a ring of `ring_bytes`, with or without a stack dump. */
size_t sizing__get_max_record_size(const struct event_list *events, size_t ring_bytes, bool has_stack_dumps);
/* Posts a notice if the copy is smaller than usual. */
void sizing__explain(const struct event_list *events, const struct call_graph_settings *settings,
		     struct ring_sizes sizes);
