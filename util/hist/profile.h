/*
 * The workers' tables merged, with addresses reduced to symbols. Numbers here depend on which worker saw what, so no
 * output may be ordered by them, and a caller may come after its callee. Some places and frames are zero and unused. A
 * zeroed profile is empty.
 */
#pragma once

#include "util/hist/place.h"

struct frame {
	struct frame_key {
		u32 caller; /* a frame's number, or NO_FRAME */
		u32 place;
	} key;
};

struct tally {
	struct tally_key {
		u32 context, place;
		u32 frame;	 /* the rest of the stack, or a branch's target */
		u32 heads_stack; /* `place` is the stack's innermost frame */
	} key;
	u64 samples, period;
};

struct profile {
	place_table places;
	TABLE(struct frame) frames;
	TABLE(struct tally) tallies;
	VECTOR(struct tally) absorbed; /* the first tallies, as the hists already have them */
	context_table contexts;
	weight_list fresh_weights; /* by tally */
	struct interner details;
};

/* Takes over what the workers hold. Symbol names are interned in `strings`. */
void profile__merge(struct profile *profile, struct fold *fold, struct interner *strings);

/* The index of a context whose details are in `details`. */
u32 profile__copy_context(struct profile *profile, struct context_key context, const struct interner *details);

/* Must come between merges. Decays each tally's totals, and drops all that only dead tallies used. */
void profile__decay(struct profile *profile);
void profile__free(struct profile *profile);

/* Whether its whole stack is its frames and then its place. If not, the frames are all of it. */
static inline bool tally__ends_at_place(const struct tally *tally)
{
	return tally->key.heads_stack || tally->key.frame == NO_FRAME;
}

static inline const struct frame *profile__frame(const struct profile *profile, u32 number)
{
	return number == NO_FRAME ? NULL : &profile->frames.items[number - 1];
}

/* What the last merge added to a tally. */
static inline struct sums profile__fresh_sums(const struct profile *profile, const struct tally *tally)
{
	size_t index = table__index(&profile->tallies, tally);
	struct sums sums = { .samples = tally->samples, .period = tally->period };

	if (index < profile->absorbed.count) {
		sums.samples -= profile->absorbed.items[index].samples;
		sums.period -= profile->absorbed.items[index].period;
	}
	memcpy(sums.weights, weight_list__get(&profile->fresh_weights, index), sizeof(sums.weights));
	return sums;
}
