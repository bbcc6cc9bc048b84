#include "util/unwind/evaluator.h"

#include <dwarf.h>

#define MAX_DEPTH 64
#define MAX_STEPS 1024
#define BRANCH_SIZE 3

struct evaluation {
	const struct frame_state *state;
	u64 cfa;
	u64 values[MAX_DEPTH];
	size_t depth;
	bool is_value; /* the result is the register's value, not where it was saved */
	enum step outcome;
};

static void fail(struct evaluation *evaluation, enum step outcome)
{
	if (evaluation->outcome == STEP_DONE)
		evaluation->outcome = outcome;
}

static void push(struct evaluation *evaluation, u64 value)
{
	if (evaluation->depth == MAX_DEPTH)
		fail(evaluation, STEP_LOST);
	else
		evaluation->values[evaluation->depth++] =
			evaluation->state->architecture->word_size == sizeof(u64) ? value : (u32)value;
}

static u64 peek(struct evaluation *evaluation, u64 index)
{
	if (index < evaluation->depth)
		return evaluation->values[evaluation->depth - 1 - index];
	fail(evaluation, STEP_LOST);
	return 0;
}

static u64 pop(struct evaluation *evaluation)
{
	u64 value = peek(evaluation, 0);

	evaluation->depth -= evaluation->depth > 0;
	return value;
}

static u64 register_value(struct evaluation *evaluation, u64 number)
{
	const struct frame_state *state = evaluation->state;

	if (number == state->architecture->pc)
		return state->pc;
	if (frame_state__knows(state, number))
		return state->registers[number];
	fail(evaluation, STEP_NEEDS_REGISTER);
	return 0;
}

static u64 load(struct evaluation *evaluation, u64 address, u64 size)
{
	u64 word = 0;

	if (!frame_state__read(evaluation->state, address, &word))
		fail(evaluation, STEP_PAST_COPY);
	return size < sizeof(word) ? word & ((UINT64_C(1) << size * 8) - 1) : word;
}

static s64 as_signed(const struct evaluation *evaluation, u64 value)
{
	return evaluation->state->architecture->word_size == sizeof(u64) ? (s64)value : (s32)value;
}

static u64 combine(struct evaluation *evaluation, u32 code, u64 a, u64 b)
{
	s64 left = as_signed(evaluation, a), right = as_signed(evaluation, b);

	/* clang-format off */
	switch (code) {
	case DW_OP_and:   return a & b;
	case DW_OP_or:    return a | b;
	case DW_OP_xor:   return a ^ b;
	case DW_OP_plus:  return a + b;
	case DW_OP_minus: return a - b;
	case DW_OP_mul:   return a * b;
	case DW_OP_div:   return right == -1 ? -a : right ? (u64)(left / right) : 0;
	case DW_OP_mod:   return b ? a % b : 0;
	case DW_OP_shl:   return b < 64 ? a << b : 0;
	case DW_OP_shr:   return b < 64 ? a >> b : 0;
	case DW_OP_shra:  return (u64)(left >> MIN(b, 63));
	case DW_OP_eq:    return left == right;
	case DW_OP_ne:    return left != right;
	case DW_OP_lt:    return left < right;
	case DW_OP_le:    return left <= right;
	case DW_OP_gt:    return left > right;
	case DW_OP_ge:    return left >= right;
	default:          fail(evaluation, STEP_LOST); return 0;
	}
	/* clang-format on */
}

/* Moves the top value below the `count` - 1 under it. */
static void sink(struct evaluation *evaluation, size_t count)
{
	u64 top = peek(evaluation, 0);

	peek(evaluation, count - 1);
	if (evaluation->outcome != STEP_DONE)
		return;

	u64 *bottom = &evaluation->values[evaluation->depth - count];

	memmove(bottom + 1, bottom, (count - 1) * sizeof(*bottom));
	*bottom = top;
}

static void apply(struct evaluation *evaluation, const struct cfi_op *op)
{
	u32 code = op->code;

	if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
		push(evaluation, code - DW_OP_lit0);
	} else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
		push(evaluation, op->first);
	} else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
		push(evaluation, register_value(evaluation, code - DW_OP_breg0) + op->first);
	} else if (code == DW_OP_bregx) {
		push(evaluation, register_value(evaluation, op->first) + op->second);
	} else if (code == DW_OP_regx || (code >= DW_OP_reg0 && code <= DW_OP_reg31)) {
		push(evaluation, register_value(evaluation, code == DW_OP_regx ? op->first : code - DW_OP_reg0));
		evaluation->is_value = true;
	} else if (code == DW_OP_call_frame_cfa) {
		push(evaluation, evaluation->cfa);
	} else if (code == DW_OP_plus_uconst) {
		push(evaluation, pop(evaluation) + op->first);
	} else if (code == DW_OP_deref || code == DW_OP_deref_size) {
		push(evaluation, load(evaluation, pop(evaluation), code == DW_OP_deref ? sizeof(u64) : op->first));
	} else if (code == DW_OP_dup || code == DW_OP_over || code == DW_OP_pick) {
		push(evaluation, peek(evaluation, code == DW_OP_pick ? op->first : code == DW_OP_over));
	} else if (code == DW_OP_swap || code == DW_OP_rot) {
		sink(evaluation, code == DW_OP_swap ? 2 : 3);
	} else if (code == DW_OP_drop) {
		pop(evaluation);
	} else if (code == DW_OP_neg || code == DW_OP_not || code == DW_OP_abs) {
		u64 value = pop(evaluation);

		push(evaluation, code == DW_OP_not					 ? ~value
				 : code == DW_OP_neg || as_signed(evaluation, value) < 0 ? -value
											 : value);
	} else if (code == DW_OP_stack_value) {
		evaluation->is_value = true;
	} else if (code != DW_OP_nop) {
		u64 right = pop(evaluation), left = pop(evaluation);

		push(evaluation, combine(evaluation, code, left, right));
	}
}

/* A branch past the last operation ends the expression, but for the DW_OP_stack_value that libdw may have added. */
static size_t branch_target(const struct cfi_op *ops, size_t count, const struct cfi_op *branch)
{
	u32 offset = branch->offset + BRANCH_SIZE + (u32)branch->first;

	for (size_t i = 0; i < count; i++) {
		if (ops[i].offset == offset && ops[i].code != DW_OP_call_frame_cfa)
			return i;
	}
	return count - (ops[count - 1].code == DW_OP_stack_value);
}

static u64 evaluate(struct evaluation *evaluation, const struct cfi_row *row, u32 number)
{
	const struct cfi_op *ops = row->ops + row->starts[number];
	size_t count = cfi_row__nr_ops(row, number);

	evaluation->depth = 0;
	evaluation->is_value = false;
	evaluation->outcome = STEP_DONE;
	for (size_t at = 0, nr_steps = 0; at < count && evaluation->outcome == STEP_DONE; nr_steps++) {
		const struct cfi_op *op = &ops[at++];

		if (nr_steps == MAX_STEPS)
			fail(evaluation, STEP_LOST);
		else if (op->code != DW_OP_skip && op->code != DW_OP_bra)
			apply(evaluation, op);
		else if (op->code == DW_OP_skip || pop(evaluation))
			at = branch_target(ops, count, op);
	}
	return pop(evaluation);
}

static enum step restore(struct evaluation *evaluation, const struct cfi_row *row, u32 number, u64 *value)
{
	const struct frame_state *state = evaluation->state;
	bool has_rule = cfi_row__nr_ops(row, number);

	evaluation->outcome = STEP_DONE;
	*value = has_rule ? evaluate(evaluation, row, number) : 0;
	if (evaluation->outcome != STEP_DONE || (has_rule && evaluation->is_value))
		return evaluation->outcome;

	/*
	 * An epilogue's rules still name the slots of the registers that it has popped. Those are outside the frame:
	 * below it, or above it if they are found by an fp that is the caller's again.
	 */
	bool is_stale = *value < state->stack_address ||
			(number == state->architecture->fp && *value >= evaluation->cfa && !row->is_signal_frame);

	if (!has_rule || (is_stale && number != state->architecture->pc))
		*value = register_value(evaluation, number);
	else
		*value = load(evaluation, *value, sizeof(*value));
	return evaluation->outcome;
}

enum step evaluator__step(struct frame_state *state, const struct cfi_row *row)
{
	const struct architecture *architecture = state->architecture;
	struct evaluation evaluation = { .state = state };
	struct frame_state caller = *state;

	evaluation.cfa = evaluate(&evaluation, row, CFI_CFA);
	if (evaluation.outcome != STEP_DONE || restore(&evaluation, row, row->return_register, &caller.pc) != STEP_DONE)
		return evaluation.outcome;
	caller.pc &= state->address_mask;
	caller.known = 0;
	for (u32 number = 0; number < architecture->nr_registers; number++)
		caller.known |= (u32)(restore(&evaluation, row, number, &caller.registers[number]) == STEP_DONE)
				<< number;
	if (!cfi_row__nr_ops(row, architecture->sp) || !(caller.known >> architecture->sp & 1))
		caller.registers[architecture->sp] = evaluation.cfa;
	caller.known |= 1U << architecture->sp;
	*state = caller;
	return STEP_DONE;
}
