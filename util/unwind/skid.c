#include "util/unwind/skid.h"

/* A skid is too short to change more frames than these. */
#define NR_CHECKED_CALLS 3
/* A walk from a wrong starting point does not get this far. */
#define MIN_CONVINCING_FRAMES 8
#define MAX_SCANNED_RETURN_ADDRESSES 32
#define NR_NEAR_WORDS 8 /* at the top of the stack: a prologue or epilogue moves sp by no more */
#define USUAL_SKID_BYTES 40
#define MAX_SAVED_REGISTERS 6 /* that a prologue pushes below the return address */

static u64 *get_frames(const struct skid_search *search)
{
	return search->chain->items + search->user_start + 1;
}

static size_t get_frame_count(const struct skid_search *search)
{
	return search->chain->count - search->user_start - 1;
}

/* Returns an address inside the instruction of frame `index`. All frames but the first are return addresses. */
static u64 get_instruction_address(const struct skid_search *search, size_t index)
{
	return get_frames(search)[index] - (index > 0);
}

/* Returns the number of innermost frames to check. A context marker, which precedes a signal frame, ends them. */
static size_t get_checked_frame_count(const struct skid_search *search)
{
	size_t count = 1;

	while (count < MIN(get_frame_count(search), NR_CHECKED_CALLS + 1) &&
	       get_frames(search)[count] < PERF_CONTEXT_MAX)
		count++;
	return count;
}

static enum rule_kind get_rule_kind(const struct skid_search *search, u64 address)
{
	struct resolver *resolver = search->check.resolver;
	const struct mapping *mapping = resolver__find_mapping(resolver, false, address);

	if (!mapping || !mapping->is_code || mapping->is_jit)
		return RULE_NONE;
	return rule_cache__find(search->rules, &resolver->machine->objects, search->sampled.architecture,
				mapping->object, address + mapping->bias)
		->kind;
}

/* Returns false if the last frame has a rule, which led to a word that is no return address. */
static bool has_plausible_end(const struct skid_search *search, enum step outcome)
{
	size_t count = get_frame_count(search);

	if (count >= MIN_CONVINCING_FRAMES)
		return true;

	enum rule_kind kind = get_rule_kind(search, get_instruction_address(search, count - 1));

	return kind == RULE_OUTERMOST || kind == RULE_NONE || (kind == RULE_FROM_SP && outcome == STEP_PAST_COPY);
}

/* Returns CALL_REFUTED if the walk is implausible, and otherwise the verdict on its innermost call. */
static enum call_verdict check_walk(const struct skid_search *search, enum step outcome)
{
	enum call_verdict innermost = CALL_POSSIBLE;

	if (!has_plausible_end(search, outcome))
		return CALL_REFUTED;
	for (size_t index = 1, count = get_checked_frame_count(search); index < count; index++) {
		enum call_verdict verdict = call_check__get_verdict(
			&search->check, get_instruction_address(search, index - 1), get_frames(search)[index]);

		if (verdict < CALL_POSSIBLE)
			return CALL_REFUTED;
		if (index == 1)
			innermost = verdict;
	}
	return innermost;
}

/* As check_walk(), for a walk that starts at a sampled IP. */
static enum call_verdict check_sampled_walk(const struct skid_search *search, enum step outcome)
{
	enum call_verdict verdict = check_walk(search, outcome);

	/* Far more often than recursion, this is the return address of an indirect call that the skid has crossed. */
	if (verdict == CALL_POSSIBLE && search->interrupt_ip != search->sampled.pc &&
	    get_checked_frame_count(search) > 1 &&
	    call_check__is_same_function(&search->check, get_frames(search)[0], get_instruction_address(search, 1)))
		return CALL_REFUTED;
	return verdict;
}

static enum step unwind_from_ip(const struct skid_search *search, u64 ip)
{
	struct frame_state initial = search->sampled;

	initial.pc = ip;
	return search->unwind_from(search->context, &initial);
}

static u64 get_latest_ip(const struct skid_search *search)
{
	return search->interrupt_ip ? search->interrupt_ip : search->sampled.pc;
}

static bool is_confirmed_call(const struct skid_search *search, u64 callee, u64 return_address)
{
	return call_check__get_verdict(&search->check, callee, return_address) == CALL_CONFIRMED;
}

/* If the precise IP's function is still on the stack, drops the frames that it has called since. Returns whether. */
static bool trim_to_precise_ip(const struct skid_search *search)
{
	for (size_t index = 0, count = get_checked_frame_count(search); index < count; index++) {
		if (!call_check__is_same_function(&search->check, search->sampled.pc,
						  get_instruction_address(search, index)))
			continue;
		vector__splice(search->chain, search->user_start + 1, index + 1, &search->sampled.pc, 1);
		return true;
	}
	return false;
}

/* The walk began at the call before `return_address`, whose `target` is 0 if it is indirect. Adds the callee. */
static void add_callee(const struct skid_search *search, u64 return_address, u64 target)
{
	u64 frames[] = { 0, CALLCHAIN_CUT_LOST };
	size_t count = 1;

	if (is_confirmed_call(search, search->sampled.pc, return_address)) {
		frames[0] = search->sampled.pc;
	} else if (trim_to_precise_ip(search)) {
		return;
	} else if (is_confirmed_call(search, search->interrupt_ip, return_address)) {
		frames[0] = search->interrupt_ip;
	} else if (target) {
		frames[0] = target;
	} else {
		/* The IP is in the unknown callee or in a function that it called, so a mark stands between them. */
		frames[0] = get_latest_ip(search);
		count = 2;
	}
	get_frames(search)[0] = return_address;
	vector__splice(search->chain, search->user_start + 1, 0, frames, count);
}

/* Unwinds from the call that pushed `return_address` at the address `slot`. Returns whether the walk is plausible. */
static bool unwind_from_slot(const struct skid_search *search, u64 slot, u64 return_address, enum step *outcome)
{
	struct frame_state initial = search->sampled;
	const struct architecture *architecture = initial.architecture;
	u64 *fp = &initial.registers[architecture->fp];

	initial.pc = return_address - 1;
	initial.registers[architecture->sp] = slot + architecture->word_size;
	/* The caller's fp is still in the register, or else among those that the callee has pushed. */
	for (u64 nr_pushes = 0; nr_pushes <= MAX_SAVED_REGISTERS; nr_pushes++) {
		if (nr_pushes && !frame_state__read(&initial, slot - nr_pushes * architecture->word_size, fp))
			break;
		if (*fp >= initial.stack_address && *fp <= slot)
			continue;
		*outcome = search->unwind_from(search->context, &initial);
		if (check_walk(search, *outcome) >= CALL_POSSIBLE)
			return true;
	}
	return false;
}

/* Looks for the innermost return address in the stack copy from which a plausible walk starts. */
static bool scan_stack(const struct skid_search *search, enum step *outcome)
{
	const struct frame_state *sampled = &search->sampled;
	u64 word, target;
	u32 nr_tried = 0;

	for (u64 slot = sampled->stack_address;
	     nr_tried < MAX_SCANNED_RETURN_ADDRESSES && frame_state__read(sampled, slot, &word);
	     slot += sampled->architecture->word_size) {
		if (!call_check__find_call(&search->check, word, &target))
			continue;
		nr_tried++;
		if (unwind_from_slot(search, slot, word, outcome)) {
			add_callee(search, word, target);
			return true;
		}
	}
	return false;
}

/* Looks near sp for the return address of a direct call to the precise IP's function. */
static bool scan_for_direct_call(const struct skid_search *search, enum step *outcome)
{
	const struct frame_state *sampled = &search->sampled;
	u64 slot = sampled->stack_address, word;

	for (int i = 0; i < NR_NEAR_WORDS && frame_state__read(sampled, slot, &word);
	     i++, slot += sampled->architecture->word_size) {
		if (is_confirmed_call(search, sampled->pc, word) && unwind_from_slot(search, slot, word, outcome)) {
			add_callee(search, word, 0);
			return true;
		}
	}
	return false;
}

/* Returns the verdict on the walk from the interrupt's IP, which is right unless the registers are from earlier. */
static enum call_verdict unwind_from_interrupt(const struct skid_search *search, enum step *outcome)
{
	*outcome = unwind_from_ip(search, search->interrupt_ip);
	/* The kernel followed the interrupt's own fp, so an earlier fp gives another caller. */
	if (search->interrupt_caller && get_checked_frame_count(search) > 1 &&
	    get_rule_kind(search, search->interrupt_ip) == RULE_FROM_FP &&
	    get_frames(search)[1] != search->interrupt_caller)
		return CALL_REFUTED;
	return check_sampled_walk(search, *outcome);
}

/* Returns whether the skid may reach an epilogue, after which fp would lead to the caller's own return address. */
static bool may_have_restored_fp(const struct skid_search *search)
{
	if (get_rule_kind(search, search->sampled.pc) != RULE_FROM_FP)
		return false;
	for (u64 distance = 1; distance <= USUAL_SKID_BYTES; distance++) {
		if (get_rule_kind(search, search->sampled.pc + distance) != RULE_FROM_FP)
			return true;
	}
	return false;
}

enum step skid__unwind(const struct skid_search *search)
{
	enum step outcome = unwind_from_ip(search, search->sampled.pc);
	enum call_verdict precise_verdict = check_sampled_walk(search, outcome);

	if (precise_verdict == CALL_CONFIRMED)
		return outcome;
	if (search->interrupt_ip && unwind_from_interrupt(search, &outcome) >= CALL_POSSIBLE) {
		trim_to_precise_ip(search);
		return outcome;
	}
	if (scan_for_direct_call(search, &outcome))
		return outcome;
	if (precise_verdict == CALL_POSSIBLE) {
		outcome = unwind_from_ip(search, search->sampled.pc);
		if (get_checked_frame_count(search) > 1 && may_have_restored_fp(search))
			vector__splice(search->chain, search->user_start + 2, 0, &(u64){ CALLCHAIN_CUT_LOST }, 1);
		return outcome;
	}
	if (scan_stack(search, &outcome))
		return outcome;
	return unwind_from_ip(search, get_latest_ip(search));
}
