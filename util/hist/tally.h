/* What tells samples apart, and what is summed over those that are alike. */
#pragma once

#include "util/event/sample.h"

/* What an analysis needs to know about each sample. The rest of a key stays zero, so more samples are alike. */
enum {
	NEEDS_COMM = 1 << 0,
	NEEDS_PID = 1 << 1,
	NEEDS_TID = 1 << 2,
	NEEDS_CPU = 1 << 3,
	NEEDS_OBJECT = 1 << 4,
	NEEDS_SYMBOL = 1 << 5,
	NEEDS_ADDRESS = 1 << 6, /* exactly, not only its symbol */
	NEEDS_STACK = 1 << 7,
	NEEDS_TIME = 1 << 8,
	NEEDS_CGROUP = 1 << 9,
	NEEDS_RAW = 1 << 10,
	NEEDS_BRANCHES = 1 << 11, /* each branch is counted, in place of the sample */
	NEEDS_BRANCH_TARGET = 1 << 12,
	NEEDS_BRANCH_FLAGS = 1 << 13,
	NEEDS_PARENT = 1 << 14,
	NEEDS_LINE = 1 << 15,
	NEEDS_INLINES = 1 << 16, /* as frames of a stack */
	NEEDS_STATE = 1 << 17,
	NEEDS_DATA_NODE = 1 << 18,
	NEEDS_SOURCE_LATER = 1 << 19, /* the caller will ask for the lines of the selected functions itself */

	NEEDS_DETAILS = NEEDS_TIME | NEEDS_CGROUP | NEEDS_RAW | NEEDS_BRANCH_FLAGS | NEEDS_DATA_NODE,
};

/* What few analyses need is interned apart, to keep keys small. The raw data of a tracepoint follows it. */
struct details {
	u64 time, cgroup, branch_flags;
	s64 data_node;
};

/* All about a sample but its addresses. There are few, so each is interned and known by its index. */
struct context {
	struct context_key {
		u32 comm;
		s32 pid, tid, cpu;
		u32 details;
		u16 event;
		u8 cpumode;
		char state; /* of a task that is off its CPU */
	} key;
};

typedef TABLE(struct context) context_table;

static inline u32 context_table__intern(context_table *contexts, const struct context_key *key)
{
	const struct context *context = table__intern(contexts, key);

	return table__index(contexts, context);
}

/* Few recordings have weights, so they are summed beside a table, by index, and only once there is one. */
struct weights {
	u64 sums[SAMPLE_NR_WEIGHTS];
};

typedef VECTOR(struct weights) weight_list;

static inline void weight_list__add(weight_list *list, size_t index, const u64 *weights)
{
	if (!(weights[0] | weights[1] | weights[2]))
		return;

	for (size_t i = 0; i < SAMPLE_NR_WEIGHTS; i++)
		vector__at(list, index)->sums[i] += weights[i];
}

static inline const u64 *weight_list__get(const weight_list *list, size_t index)
{
	static const struct weights none;

	return index < list->count ? list->items[index].sums : none.sums;
}

struct sums {
	u64 samples, period;
	u64 weights[SAMPLE_NR_WEIGHTS];
};

static inline void sums__add(struct sums *sums, const struct sums *more)
{
	sums->samples += more->samples;
	sums->period += more->period;
	for (size_t i = 0; i < SAMPLE_NR_WEIGHTS; i++)
		sums->weights[i] += more->weights[i];
}

/* Seven eighths, rounded down, without overflow. */
static inline u64 decayed(u64 value)
{
	return value / 8 * 7 + value % 8 * 7 / 8;
}
