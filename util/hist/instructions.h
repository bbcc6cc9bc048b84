/* The samples at each exact address, which annotation needs and rows do not. A zeroed set is empty. */
#pragma once

#include "util/hist/fold.h"

struct instruction_tally {
	struct instruction_key {
		u64 address;
		u32 object;
		u32 unused;
		struct context_key context;
	} key;
	u64 samples, period;
};

struct instructions {
	VECTOR(struct instruction_tally) tallies; /* a key may recur */
};

/* Copies what the workers hold, which must be before they are merged. */
void instructions__gather(struct instructions *instructions, const struct fold *fold);
/* Multiplies every sum by 7/8, or by 0. */
void instructions__decay(struct instructions *instructions, bool to_zero);
