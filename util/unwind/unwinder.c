#include "util/unwind/unwinder.h"

#include <sys/utsname.h>

#include "util/base/text.h"
#include "util/event/callchain.h"
#include "util/unwind/evaluator.h"
#include "util/unwind/skid.h"

/* Leaves room in a record for the kernel's frames and a tracepoint's data. */
#define MAX_WORDS 4096
#define KERNEL_MAX_FRAMES 127 /* unless the event says otherwise */
#define MAX_STUB_PUSHES 2

struct walk {
	struct unwinder *unwinder;
	struct resolver *resolver;
	struct frame_state state;
	u64 sampled_fp;
	size_t nr_kernel_words; /* at the start of the unwinder's chain */
	/* The user frames that the kernel found by frame pointers, the sampled address first. */
	const u8 *fp_chain;
	u32 fp_chain_length;
	bool fp_chain_is_cut;
};

bool unwinder__init(struct unwinder *unwinder, const char *machine)
{
	struct utsname system;

	/* A file whose recorder was killed does not say. */
	if (!*machine && !uname(&system))
		machine = system.machine;
	if (text__equal(machine, "aarch64") || text__equal(machine, "arm64")) {
		unwinder->by_abi[PERF_SAMPLE_REGS_ABI_64] = &aarch64_architecture;
	} else if (text__equal(machine, "x86_64") ||
		   (machine[0] == 'i' && machine[1] && text__equal(machine + 2, "86"))) {
		unwinder->by_abi[PERF_SAMPLE_REGS_ABI_64] = &x86_64_architecture;
		unwinder->by_abi[PERF_SAMPLE_REGS_ABI_32] = &i386_architecture;
	}
	return unwinder->by_abi[PERF_SAMPLE_REGS_ABI_64];
}

void unwinder__free(struct unwinder *unwinder)
{
	rule_cache__free(&unwinder->rules);
	call_checker__free(&unwinder->calls);
	vector__free(&unwinder->chain);
}

static bool read_sampled(const struct event *event, const struct sample *sample, u8 number, u64 *value)
{
	u64 mask = event->attr.sample_regs_user;

	if (!(mask >> number & 1))
		return false;
	*value = load_u64(sample->user_state + (1 + count_bits(mask & ((UINT64_C(1) << number) - 1))) * sizeof(u64));
	return true;
}

/*
 * A recording does not say whether virtual addresses have 39, 42, 47, 48 or 52 bits. A return address lies in a
 * mapping, so it has no more bits than the highest mapped address, and any signature lies above those.
 */
static u64 get_address_mask(const struct architecture *architecture, const struct resolver *resolver)
{
	if (!architecture->signs_return_addresses)
		return architecture->word_size == sizeof(u64) ? UINT64_MAX : UINT32_MAX;
	return UINT64_MAX >> __builtin_clzll(resolver__get_max_user_address(resolver) | 1);
}

static bool start(struct walk *walk, const struct architecture *architecture, const struct event *event,
		  const struct sample *sample)
{
	struct frame_state *state = &walk->state;

	*state = (struct frame_state){ .architecture = architecture,
				       .address_mask = get_address_mask(architecture, walk->resolver),
				       .stack = sample->stack,
				       .stack_size = sample->stack_size };
	for (u32 number = 0; number < architecture->nr_registers; number++)
		state->known |=
			(u32)read_sampled(event, sample, architecture->sampled[number], &state->registers[number])
			<< number;
	state->stack_address = state->registers[architecture->sp];
	walk->sampled_fp = state->registers[architecture->fp];
	return read_sampled(event, sample, architecture->sampled_pc, &state->pc) &&
	       (state->known >> architecture->sp & 1);
}

static ALWAYS_INLINE const struct mapping *find_code(struct walk *walk, u64 address)
{
	const struct mapping *mapping = resolver__find_mapping(walk->resolver, false, address);

	return mapping && mapping->is_code ? mapping : NULL;
}

static ALWAYS_INLINE void arrive(struct frame_state *state, u64 pc, u64 sp, u64 fp, bool knows_fp)
{
	const struct architecture *architecture = state->architecture;

	state->pc = pc & state->address_mask;
	state->registers[architecture->sp] = sp;
	state->registers[architecture->fp] = fp;
	state->known = 1U << architecture->sp | (u32)knows_fp << architecture->fp;
}

static ALWAYS_INLINE u64 cfa_of(const struct frame_state *state, const struct rule *rule)
{
	return state->registers[rule->kind == RULE_FROM_SP ? state->architecture->sp : state->architecture->fp] +
	       (u64)(s64)rule->cfa_offset;
}

static ALWAYS_INLINE enum step step_by_offsets(struct frame_state *state, const struct rule *rule)
{
	const struct architecture *architecture = state->architecture;
	u64 cfa = cfa_of(state, rule), fp = state->registers[architecture->fp],
	    fp_slot = cfa + (u64)(s64)rule->fp_offset, pc;
	bool knows_fp = frame_state__knows(state, architecture->fp);

	if (UNLIKELY((rule->kind == RULE_FROM_FP && !knows_fp) ||
		     (!rule->return_offset && !frame_state__knows(state, architecture->link))))
		return STEP_NEEDS_REGISTER;
	if (!rule->return_offset)
		pc = state->registers[architecture->link];
	else if (!frame_state__read(state, cfa + (u64)(s64)rule->return_offset, &pc))
		return STEP_PAST_COPY;
	/* An epilogue's rule still names the slot of a register that it has popped. */
	if (rule->fp_offset && fp_slot >= state->stack_address)
		knows_fp = frame_state__read(state, fp_slot, &fp);
	arrive(state, pc, cfa, fp, knows_fp);
	return STEP_DONE;
}

/* Code without rules is taken to keep its caller's fp and its return address where fp points. */
static enum step step_by_frame_pointer(struct frame_state *state)
{
	const struct architecture *architecture = state->architecture;
	u64 fp = state->registers[architecture->fp], size = architecture->word_size, caller_fp, pc;

	if (!frame_state__knows(state, architecture->fp))
		return STEP_NEEDS_REGISTER;
	if (!fp)
		return STEP_OUTERMOST;
	if (fp < state->registers[architecture->sp] || fp % size)
		return STEP_LOST;
	if (!frame_state__read(state, fp, &caller_fp) || !frame_state__read(state, fp + size, &pc))
		return STEP_PAST_COPY;
	arrive(state, pc, fp + 2 * size, caller_fp, true);
	return STEP_DONE;
}

/* For lazy binding, a stub pushes up to two words that are not addresses of code. */
static enum step step_from_stub(struct walk *walk)
{
	struct frame_state *state = &walk->state;
	const struct architecture *architecture = state->architecture;
	u64 sp = state->registers[architecture->sp],
	    pc = frame_state__knows(state, architecture->link)
			 ? state->registers[architecture->link] & state->address_mask
			 : 0;

	for (int nr_pushes = 0; !find_code(walk, pc); nr_pushes++, sp += architecture->word_size) {
		if (nr_pushes > MAX_STUB_PUSHES)
			return STEP_LOST;
		if (!frame_state__read(state, sp, &pc))
			return STEP_PAST_COPY;
	}
	state->pc = pc;
	state->registers[architecture->sp] = sp;
	return STEP_DONE;
}

static ALWAYS_INLINE enum step step(struct walk *walk, const struct rule *rule, bool keeps_all_registers)
{
	if ((rule->kind == RULE_FROM_SP || rule->kind == RULE_FROM_FP) && !keeps_all_registers)
		return step_by_offsets(&walk->state, rule);
	if (rule->kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	if (rule->kind == RULE_NONE)
		return step_by_frame_pointer(&walk->state);
	return rule->kind == RULE_STUB ? step_from_stub(walk)
				       : evaluator__step(&walk->state, rule_cache__row(&walk->unwinder->rules, rule));
}

/*
 * The copy has ended in a frame that fp points at. The kernel has followed those pointers to their end, so the rest of
 * its chain is the rest of the stack, if it came by this frame.
 */
static enum step follow_kernel(struct walk *walk, const struct rule *rule)
{
	const struct frame_state *state = &walk->state;
	u64 goal = state->registers[state->architecture->fp];
	size_t nr_words = walk->unwinder->chain.count;
	u32 index = 1;

	if (rule->kind != RULE_NONE &&
	    (rule->kind == RULE_FULL || !rule->fp_offset || cfa_of(state, rule) + (u64)(s64)rule->fp_offset != goal))
		return STEP_PAST_COPY;
	for (u64 fp = walk->sampled_fp; fp != goal; index++) {
		if (index >= walk->fp_chain_length || !frame_state__read(state, fp, &fp))
			return STEP_PAST_COPY;
	}
	for (; index < walk->fp_chain_length; index++) {
		u64 pc = load_u64(walk->fp_chain + index * sizeof(u64));

		if (!find_code(walk, pc))
			break;
		vector__push(&walk->unwinder->chain, pc);
	}
	if (walk->unwinder->chain.count == nr_words)
		return rule->kind == RULE_NONE && index < walk->fp_chain_length ? STEP_LOST : STEP_PAST_COPY;
	return index == walk->fp_chain_length && walk->fp_chain_is_cut ? STEP_PAST_COPY : STEP_OUTERMOST;
}

/* A context marker comes before each address that is not a return address. */
static ALWAYS_INLINE enum step walk_stack(struct walk *walk, bool keeps_all_registers)
{
	struct unwinder *unwinder = walk->unwinder;
	struct frame_state *state = &walk->state;
	const struct object_store *store = &walk->resolver->machine->objects;

	for (bool is_first = true, is_exact = true; unwinder->chain.count < MAX_WORDS; is_first = false) {
		u64 pc = state->pc, sp = state->registers[state->architecture->sp];
		const struct mapping *mapping = find_code(walk, pc - !is_exact);

		if (!mapping && !is_first)
			return pc ? STEP_LOST : STEP_OUTERMOST;

		const struct rule *rule =
			mapping ? rule_cache__find(&unwinder->rules, store, state->architecture, mapping->object,
						   mapping->is_jit ? 0 : pc - !is_exact + mapping->bias)
				: &(const struct rule){ .kind = RULE_NONE };

		if (is_exact || rule->is_signal_frame)
			vector__push(&unwinder->chain, PERF_CONTEXT_USER);
		vector__push(&unwinder->chain, pc);

		enum step outcome = step(walk, rule, keeps_all_registers);

		if (outcome != STEP_DONE)
			return outcome == STEP_PAST_COPY ? follow_kernel(walk, rule) : outcome;
		/* Only a function that has made no call can have no frame, and a signal handler may have a stack of its
		 * own. */
		if (state->registers[state->architecture->sp] < sp + !is_exact && !rule->is_signal_frame)
			return STEP_LOST;
		is_exact = rule->is_signal_frame;
	}
	return STEP_PAST_COPY;
}

static void keep_kernel_frames(struct walk *walk, const struct event *event, const struct sample *sample)
{
	u32 index = 0, nr_frames = 0;

	walk->unwinder->chain.count = 0;
	for (u64 word; index < sample->nr_callchain &&
		       (word = load_u64(sample->callchain + index++ * sizeof(u64))) != PERF_CONTEXT_USER;) {
		vector__push(&walk->unwinder->chain, word);
		nr_frames += word < PERF_CONTEXT_MAX;
	}
	walk->nr_kernel_words = walk->unwinder->chain.count;
	walk->fp_chain = sample->callchain + index * sizeof(u64);
	walk->fp_chain_length = sample->nr_callchain - index;
	walk->fp_chain_is_cut = nr_frames + walk->fp_chain_length >=
				(event->attr.sample_max_stack ? event->attr.sample_max_stack : KERNEL_MAX_FRAMES);
}

/* Returns true if the function that `rule` describes has no frame record for the sampled fp to point at. */
static bool lacks_frame_record(const struct frame_state *state, const struct rule *rule)
{
	const struct architecture *architecture = state->architecture;

	if (rule->kind != RULE_FROM_SP)
		return rule->kind == RULE_STUB;
	if (!rule->return_offset)
		return true;
	/* A prologue stores the record some instructions before it sets fp. perf samples neither fp nor sp. */
	return frame_state__knows(state, architecture->fp) && frame_state__knows(state, architecture->sp) &&
	       rule->fp_offset + architecture->word_size == rule->return_offset &&
	       state->registers[architecture->fp] != cfa_of(state, rule) + (u64)(s64)rule->fp_offset;
}

/*
 * The kernel follows frame records, so it skips the caller of a function that has none, such as a leaf. That caller
 * is in the link register: inserts it into the chain of `sample`.
 */
static void insert_leaf_caller(struct walk *walk, const struct event *event, struct sample *sample)
{
	const struct frame_state *state = &walk->state;
	struct unwinder *unwinder = walk->unwinder;

	if (!frame_state__knows(state, state->architecture->link))
		return;
	keep_kernel_frames(walk, event, sample);
	if (!walk->fp_chain_length)
		return;

	u64 pc = load_u64(walk->fp_chain), caller = state->registers[state->architecture->link] & state->address_mask;
	const struct mapping *mapping = find_code(walk, pc);

	if (!mapping || mapping->is_jit || !find_code(walk, caller - 1))
		return;

	const struct rule *rule = rule_cache__find(&unwinder->rules, &walk->resolver->machine->objects,
						   state->architecture, mapping->object, pc + mapping->bias);

	if (!lacks_frame_record(state, rule))
		return;
	vector__push(&unwinder->chain, PERF_CONTEXT_USER);
	vector__push(&unwinder->chain, pc);
	vector__push(&unwinder->chain, caller);
	for (u32 index = 1; index < walk->fp_chain_length; index++)
		vector__push(&unwinder->chain, load_u64(walk->fp_chain + index * sizeof(u64)));
	sample->callchain = (const u8 *)unwinder->chain.items;
	sample->nr_callchain = (u32)unwinder->chain.count;
}

/* The kernel copies less than was requested where a page is not in memory, or the record would exceed 64 KB. */
static u64 choose_cut_mark(const struct walk *walk, enum step outcome, const struct event *event,
			   const struct sample *sample)
{
	if (outcome != STEP_PAST_COPY)
		return CALLCHAIN_CUT_LOST;
	if (walk->unwinder->chain.count >= MAX_WORDS)
		return CALLCHAIN_CUT_DEPTH_LIMIT;
	if (sample->stack_size >= event->attr.sample_stack_user)
		return CALLCHAIN_CUT_SHORT;
	return walk->fp_chain_is_cut ? CALLCHAIN_CUT_DEPTH_LIMIT : CALLCHAIN_CUT_COPY_LIMIT;
}

/* Replaces the user frames of the chain by those from `initial` on. `context` is the walk. */
static enum step unwind_from(void *context, const struct frame_state *initial)
{
	struct walk *walk = context;

	walk->unwinder->chain.count = walk->nr_kernel_words;
	walk->state = *initial;

	enum step outcome = walk_stack(walk, false);

	if (outcome != STEP_NEEDS_REGISTER)
		return outcome;
	walk->unwinder->chain.count = walk->nr_kernel_words;
	walk->state = *initial;
	return walk_stack(walk, true);
}

/* Only x86 has precise events that copy the stack. A sample in the kernel has the user registers of its entry. */
static bool has_skid(const struct architecture *architecture, const struct event *event, const struct sample *sample)
{
	return event->attr.precise_ip && event_attr__is_hardware(&event->attr) &&
	       architecture != &aarch64_architecture && sample->cpumode == PERF_RECORD_MISC_USER && sample->stack_size;
}

static enum step unwind_precise_sample(struct walk *walk, const struct frame_state *sampled)
{
	struct unwinder *unwinder = walk->unwinder;

	call_checker__trim(&unwinder->calls, &walk->resolver->machine->objects);
	return skid__unwind(&(struct skid_search){
		.check = { &unwinder->calls, walk->resolver, sampled->architecture->word_size },
		.rules = &unwinder->rules,
		.sampled = *sampled,
		.interrupt_ip = walk->fp_chain_length ? load_u64(walk->fp_chain) : 0,
		.interrupt_caller = walk->fp_chain_length > 1 ? load_u64(walk->fp_chain + sizeof(u64)) : 0,
		.unwind_from = unwind_from,
		.context = walk,
		.chain = &unwinder->chain,
		.user_start = walk->nr_kernel_words });
}

void unwinder__unwind(struct unwinder *unwinder, struct resolver *resolver, const struct event *event,
		      struct sample *sample)
{
	u64 abi = load_u64(sample->user_state);
	const struct architecture *architecture =
		abi < ARRAY_SIZE(unwinder->by_abi) && event__has(event, PERF_SAMPLE_REGS_USER) ? unwinder->by_abi[abi]
											       : NULL;
	struct walk walk = { .unwinder = unwinder, .resolver = resolver };

	if (!architecture || !sample->callchain)
		return;

	bool has_pc_and_sp = start(&walk, architecture, event, sample);

	rule_cache__trim(&unwinder->rules, &resolver->machine->objects);
	if (!sample->stack) {
		insert_leaf_caller(&walk, event, sample);
		return;
	}
	if (!has_pc_and_sp)
		return;
	keep_kernel_frames(&walk, event, sample);

	struct frame_state sampled = walk.state;
	enum step outcome = has_skid(architecture, event, sample) ? unwind_precise_sample(&walk, &sampled)
								  : unwind_from(&walk, &sampled);

	/* A task that is in exec or exit has no stack to cut. */
	if (outcome != STEP_OUTERMOST && (sample->stack_size || sample->cpumode == PERF_RECORD_MISC_USER))
		vector__push(&unwinder->chain, choose_cut_mark(&walk, outcome, event, sample));
	sample->callchain = (const u8 *)unwinder->chain.items;
	sample->nr_callchain = (u32)unwinder->chain.count;
	sample->was_unwound = true;
}
