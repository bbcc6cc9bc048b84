/*
 * Unwinds a precise sample on x86. PEBS and IBS note the IP, and the interrupt that copies the stack comes some
 * instructions later: the skid. The sampled registers are then one of two kinds, and the record does not say which:
 *
 *  - IBS, and PEBS up to Skylake: the precise IP with the interrupt's other registers;
 *  - adaptive PEBS: all registers from just after the precise instruction.
 *
 * So the IP's unwind rule need not fit sp or the copy. This tries several starting points, and takes the first whose
 * innermost frames agree with the call instructions in the code.
 */
#pragma once

#include "util/unwind/frame-state.h"
#include "util/unwind/unwinder.h"

struct skid_search {
	struct call_check check;
	struct rule_cache *rules;
	struct frame_state sampled;	    /* its pc is the precise IP */
	u64 interrupt_ip, interrupt_caller; /* the first two user frames of the kernel's call chain; 0 if absent */

	/* Replaces the words of `chain` from `user_start` on by PERF_CONTEXT_USER and the frames from `initial` on. */
	enum step (*unwind_from)(void *context, const struct frame_state *initial);
	void *context;
	callchain_buffer *chain;
	size_t user_start;
};

/*
 * Leaves in `search->chain` the stack at the precise IP or, if the skid has destroyed that, the stack at a later
 * instruction. Returns how the stack ends.
 */
enum step skid__unwind(const struct skid_search *search);
