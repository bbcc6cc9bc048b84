/* The sink of report, top and diff. Each worker sums its samples by address in tables of its own. */
#pragma once

#include "util/hist/tally.h"
#include "util/machine/idle-loop.h"
#include "util/pipeline/filter.h"
#include "util/pipeline/pipeline.h"

#define NO_FRAME 0 /* frames are numbered from 1 */

struct fold_settings {
	const struct recording *recording;
	unsigned int needs;
	const struct filter *filter; /* samples are dropped only by its times and CPUs */
	u32 max_stack;
	u64 time_quantum;
	bool shows_full_paths; /* of source files */
	bool hides_kernel, hides_user, hides_idle;
};

struct code_address {
	u64 address;
	u32 where; /* the object's id and the cpumode */
	u32 link;  /* a frame's caller, or the rest of a sample's stack, or a branch's target */
};

#define WHERE_HAS_SYMBOL (1U << 3) /* above the cpumode */
#define WHERE_IS_RETURN (1U << 4)
#define WHERE_IS_SITE (1U << 5) /* its source is yet to be looked up */
#define WHERE_IS_INLINED (1U << 6)
#define WHERE_OBJECT_SHIFT 7

static inline u32 where__object(u32 where)
{
	return where >> WHERE_OBJECT_SHIFT;
}

static inline u8 where__cpumode(u32 where)
{
	return where & PERF_RECORD_MISC_CPUMODE_MASK;
}

struct raw_frame {
	struct code_address key;
};

struct raw_tally {
	struct raw_key {
		struct code_address code;
		u32 context;
		u32 heads_stack; /* the sampled address is the stack's innermost frame, as it nearly always is */
	} key;
	u64 samples, period;
};

struct staged_tally {
	struct raw_key key;
	u64 period;
};

/* Samples that were looked at, hidden ones too. */
struct fold_counts {
	u64 all, of_first_event, kernel;
	u64 idle; /* counted only with `hides_idle`, and then not as `kernel` */
};

/* How far a worker has looked through its tables for objects to read ahead. */
struct foresight {
	u32 nr_frames, nr_tallies;
	u32 nr_searched; /* tallies, for a function that the filter names */
};

struct fold_worker {
	_Alignas(CACHE_LINE) TABLE(struct raw_tally) tallies;
	TABLE(struct raw_frame) frames; /* a caller comes before its callees */
	context_table contexts;
	weight_list weights; /* by tally */
	u32 last_context;
	struct interner details;
	struct fold_counts counts;

	/* Private. */
	VECTOR(struct code_address) stack, last_stack; /* in the last stack, `link` is the frame's own number */
	VECTOR(struct code_address) staged_frames;
	VECTOR(struct staged_tally) staged_tallies;
	weight_list staged_weights;
	struct buffer scratch;
	struct foresight foresight;
	struct idle_loop_cache idle_cache;
};

struct fold {
	struct sink sink;
	struct fold_settings settings;
	struct fold_worker *workers;
	struct pool *pool;
	atomic_bool has_found_named;
};

/* A zeroed fold may be freed. */
void fold__init(struct fold *fold, const struct fold_settings *settings, struct machine *machine, struct pool *pool);
void fold__free(struct fold *fold);

/*
 * For another sink, which learns only later what a sample is worth. The first gives a ticket for the sample, which is
 * never 0, and counts nothing. The second is for when the pipeline has ended.
 */
u64 fold__reserve(struct fold *fold, u32 worker, struct resolver *resolver, const struct event *event,
		  const struct sample *sample);
void fold__credit(struct fold *fold, u64 ticket, char state, u64 nr_samples, u64 period);

void fold_worker__clear(struct fold_worker *worker);

/* The counts since the last time. */
struct fold_counts fold__take_counts(struct fold *fold);
