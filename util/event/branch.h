/* One entry of a sample's branch stack. */
#pragma once

#include "util/event/sample.h"

enum {
	BRANCH_MISPREDICTED = 1 << 0,
	BRANCH_PREDICTED = 1 << 1,
	BRANCH_IN_TRANSACTION = 1 << 2,
	BRANCH_ABORT = 1 << 3,
};

#define BRANCH_CYCLES_SHIFT 4
#define BRANCH_CYCLES_MASK (UINT64_C(0xffff) << BRANCH_CYCLES_SHIFT)

struct branch {
	u64 from, to;
	u64 flags; /* the bits above, and the cycles since the branch before */
	u8 type;
};

static inline struct branch sample__branch(const struct sample *sample, u32 index)
{
	struct perf_branch_entry entry;

	memcpy(&entry, sample->branches + index * sizeof(entry), sizeof(entry));
	return (struct branch){ .from = entry.from,
				.to = entry.to,
				.type = entry.type,
				.flags = (u64)entry.mispred | (u64)entry.predicted << 1 | (u64)entry.in_tx << 2 |
					 (u64)entry.abort << 3 | (u64)entry.cycles << BRANCH_CYCLES_SHIFT };
}

static inline u64 branch__cycles(u64 flags)
{
	return (flags & BRANCH_CYCLES_MASK) >> BRANCH_CYCLES_SHIFT;
}
