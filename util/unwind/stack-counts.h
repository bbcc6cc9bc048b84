/* How many call chains were looked at, and how many of them are marked as cut. */
#pragma once

#include "util/event/callchain.h"

struct stack_counts {
	u64 all;
	u64 nr_cut[CALLCHAIN_NR_CUT_MARKS]; /* by CALLCHAIN_CUT_INDEX */
};

static ALWAYS_INLINE void stack_counts__add_sample(struct stack_counts *counts, const struct sample *sample)
{
	u64 last = sample->nr_callchain ? load_u64(sample->callchain + (sample->nr_callchain - 1) * sizeof(u64)) : 0;

	counts->all++;
	if (callchain__is_cut_mark(last))
		counts->nr_cut[CALLCHAIN_CUT_INDEX(last)]++;
}

void stack_counts__add(struct stack_counts *sum, const struct stack_counts *part);
/* Posts a notice for each way in which stacks were cut. */
void stack_counts__report(const struct stack_counts *counts);
