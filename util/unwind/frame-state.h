/* One frame's registers, and the copy of the stack that leads to its callers. */
#pragma once

#include "util/base/cursor.h"
#include "util/unwind/architecture.h"

struct frame_state {
	const struct architecture *architecture;
	u64 address_mask; /* the bits of a return address that are not a signature */
	u64 pc;
	u64 registers[CFI_NR_REGISTERS];
	u32 known; /* a bit for each register */
	u64 stack_address;
	const u8 *stack;
	u32 stack_size;
};

/* How a step to the caller's frame went. */
enum step {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_PAST_COPY, /* it needs memory that was not copied */
	STEP_NEEDS_REGISTER,
	STEP_LOST, /* there is no rule, or it gave nonsense */
};

static ALWAYS_INLINE bool frame_state__read(const struct frame_state *state, u64 address, u64 *word)
{
	u64 offset = address - state->stack_address;
	u8 size = state->architecture->word_size;

	if (offset >= state->stack_size || offset + size > state->stack_size)
		return false;
	*word = size == sizeof(u64) ? load_u64(state->stack + offset) : load_u32(state->stack + offset);
	return true;
}

static ALWAYS_INLINE bool frame_state__knows(const struct frame_state *state, u64 number)
{
	return number < CFI_NR_REGISTERS && (state->known >> number & 1);
}
