/*
 * source -> window -> resolve -> sink. Every analysis is a sink on this pipeline.
 *
 * In each turn the workers process the slices of the current window, while one thread commits the one before. They also
 * read ahead: all of them in a plain file, and one in any other source. Side-band records are applied between turns.
 */
#pragma once

#include "util/base/pool.h"
#include "util/base/sort.h"
#include "util/event/sample.h"
#include "util/event/source.h"
#include "util/machine/machine.h"
#include "util/unwind/stack-counts.h"
#include "util/unwind/unwinder.h"

struct slice {
	const struct keyed *records; /* every record from the kernel: the key is its time, the pointer the record */
	size_t count;
	const struct event_list *events;
	u32 worker;
	struct buffer *output; /* empty; what is put here goes to `commit` */
	struct unwinder *unwinder;
	struct stack_counts stacks;
	u64 nr_strays; /* samples of events that the recording does not describe */
};

struct sink {
	bool needs_order;      /* by time, and equal times by arrival; otherwise a slice's records come in any order */
	bool needs_file_order; /* arrival stands in for time, and the ends of rounds come too */
	bool has_large_output; /* many times its input, so windows should be small */
	bool is_quick;	       /* with each record, so slices should be large */
	struct machine *machine; /* to keep up to date, or NULL */

	/* Optional. A pipe may rename its events at any point. */
	void (*learn_names)(struct sink *sink, const struct event_list *events);
	/* Runs on many threads at once. */
	struct error *(*process)(struct sink *sink, struct slice *slice);
	/* Optional. Gets the outputs of each window's slices in time order, while their records are still in memory. */
	struct error *(*commit)(struct sink *sink, const struct buffer *outputs, size_t nr_outputs);
};

struct pipeline;

struct pipeline *pipeline__new(struct source *source, struct recording *recording, struct sink *sink,
			       struct pool *pool);
void pipeline__free(struct pipeline *pipeline);
DEFINE_CLEANUP(pipeline)

/* Runs until the source ends or pauses. Damage to the stream ends it, and is left for pipeline__check_input. */
MUST_CHECK struct error *pipeline__run(struct pipeline *pipeline);

/* Posts notices about what the input lacked, and returns the damage that ended it early, if any. */
MUST_CHECK struct error *pipeline__check_input(struct pipeline *pipeline);

const struct record_counts *pipeline__counts(const struct pipeline *pipeline);

struct stack_counts pipeline__stack_counts(const struct pipeline *pipeline);

/* Decodes a slice's record, and sets `event` to NULL unless it is a sample of a known event. */
static ALWAYS_INLINE struct error *slice__decode(struct slice *slice, const u8 *record, const struct event **event,
						 struct sample *sample)
{
	*event = NULL;
	if (record__type(record) != PERF_RECORD_SAMPLE)
		return NULL;
	const struct event *found = event_list__of_sample(slice->events, record);

	if (UNLIKELY(!found)) {
		slice->nr_strays++;
		return NULL;
	}
	if (UNLIKELY(!sample__parse(found, record, sample)))
		return sample__damage(found, record);
	*event = found;
	return NULL;
}

/* Call before using a call chain, with the resolver at the sample's thread. Adds the frames of a copied stack. */
static ALWAYS_INLINE void slice__unwind(struct slice *slice, struct resolver *resolver, const struct event *event,
					struct sample *sample)
{
	if (UNLIKELY(sample->user_state)) {
		struct sample whole = *sample;

		unwinder__unwind(slice->unwinder, resolver, event, &whole);
		*sample = whole;
	}
	if (sample->callchain)
		stack_counts__add_sample(&slice->stacks, sample);
}

/* Another core read the records, so ask for them a little ahead of `item`. */
static ALWAYS_INLINE void slice__prefetch(const struct slice *slice, const struct keyed *item)
{
	const size_t distance = 12;

	if ((size_t)(slice->records + slice->count - item) > distance) {
		__builtin_prefetch(item[distance].pointer);
		__builtin_prefetch((const u8 *)item[distance].pointer + CACHE_LINE);
	}
}
