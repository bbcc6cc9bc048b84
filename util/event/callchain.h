/* Walks a sample's call chain from the innermost frame outwards, following its context markers. */
#pragma once

#include "util/event/sample.h"

#define CALLCHAIN_USER_DEFERRED ((u64)-640) /* followed by a cookie, not by frames */

/* The last word of a chain that prof could not unwind to its end. To other readers it is an address with no name. */
#define CALLCHAIN_CUT_SHORT ((u64)-4096)       /* the copy of the stack ended, and a larger one would have held more */
#define CALLCHAIN_CUT_LOST ((u64)-4097)	       /* there was no rule to go on by */
#define CALLCHAIN_CUT_DROPPED ((u64)-4098)     /* a backup sample: the ring with the stack was full */
#define CALLCHAIN_CUT_COPY_LIMIT ((u64)-4099)  /* the copy ended, and the kernel could not have copied more */
#define CALLCHAIN_CUT_DEPTH_LIMIT ((u64)-4100) /* the stack has more frames than prof or the kernel follows */
#define CALLCHAIN_CUT_BACKLOG ((u64)-4101)     /* the stack was dropped because the unwinder was too far behind */
#define CALLCHAIN_NR_CUT_MARKS 6

/* Numbers the marks from 0. Any other word gives CALLCHAIN_NR_CUT_MARKS or more. */
#define CALLCHAIN_CUT_INDEX(word) (CALLCHAIN_CUT_SHORT - (word))

static inline bool callchain__is_cut_mark(u64 word)
{
	return CALLCHAIN_CUT_INDEX(word) < CALLCHAIN_NR_CUT_MARKS;
}

struct callchain_walk {
	const u8 *next;
	u32 nr_left, nr_allowed;

	/* The current frame. */
	u64 address;
	u8 cpumode;
	bool is_return; /* all are, but the first and those that follow a context marker */
	bool follows_frame;
};

/* The cpumode that a context marker starts, or PERF_RECORD_MISC_CPUMODE_UNKNOWN if it is not a marker. */
static inline u8 callchain__context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* As in perf, a chain with a word that is neither an address nor a marker is corrupt, and has no frames. */
static ALWAYS_INLINE struct callchain_walk callchain__start(const struct sample *sample, u32 max_frames)
{
	struct callchain_walk walk = { .next = sample->callchain,
				       .nr_allowed = max_frames,
				       .cpumode = PERF_RECORD_MISC_USER };

	for (; walk.nr_left < sample->nr_callchain; walk.nr_left++) {
		u64 word = load_u64(sample->callchain + walk.nr_left * sizeof(u64));

		if (word < PERF_CONTEXT_MAX || callchain__context(word))
			continue;
		/* Where the rest of the chain never came, the kernel's part still holds. */
		if (word != CALLCHAIN_USER_DEFERRED)
			walk.nr_left = 0;
		break;
	}
	return walk;
}

static ALWAYS_INLINE bool callchain__next(struct callchain_walk *walk)
{
	while (walk->nr_left && walk->nr_allowed) {
		walk->address = load_u64(walk->next);
		walk->next += sizeof(u64);
		walk->nr_left--;
		if (walk->address < PERF_CONTEXT_MAX) {
			walk->nr_allowed--;
			walk->is_return = walk->follows_frame;
			walk->follows_frame = true;
			return true;
		}
		walk->cpumode = callchain__context(walk->address);
		walk->follows_frame = false;
	}
	return false;
}
