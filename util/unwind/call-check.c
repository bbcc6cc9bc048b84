#include "util/unwind/call-check.h"

#include "util/object/disassembler.h"

#define MAX_MEMOS (1 << 18)
#define MAX_TAIL_CALL_TARGETS 16
#define MAX_DECODED_BYTES ((size_t)64 << 10)

#define DIRECT_CALL_OPCODE 0xe8
#define DIRECT_CALL_SIZE 5
#define INDIRECT_CALL_OPCODE 0xff
#define MAX_INDIRECT_CALL_SIZE 7 /* without prefixes */

/* A range of file offsets. */
struct function {
	u32 object;
	u64 start, end;
};

static const struct object_store *get_store(const struct call_check *check)
{
	return &check->resolver->machine->objects;
}

/* Returns NULL unless `address` is in an executable mapping of a file. */
static const struct mapping *find_file_code(const struct call_check *check, u64 address)
{
	const struct mapping *mapping = resolver__find_mapping(check->resolver, false, address);

	return mapping && mapping->is_code && !mapping->is_jit ? mapping : NULL;
}

static bool find_function(const struct call_check *check, u32 object, u64 offset, struct function *function)
{
	function->object = object;
	return code_cache__find_function(&check->checker->code, get_store(check), object, offset, &function->start,
					 &function->end);
}

static bool contains_offset(const struct function *function, u32 object, u64 offset)
{
	return function->object == object && offset >= function->start && offset < function->end;
}

static struct instruction decode_instruction(const struct call_check *check, const u8 *bytes, size_t size, u64 offset)
{
	return disassembler__classify_x86(check->word_size == sizeof(u64), bytes, size, offset);
}

/* Returns whether an indirect call ends at `end`, which MAX_INDIRECT_CALL_SIZE bytes precede. */
static bool ends_indirect_call(const struct call_check *check, const u8 *end)
{
	for (size_t size = 2; size <= MAX_INDIRECT_CALL_SIZE; size++) {
		if (*(end - size) != INDIRECT_CALL_OPCODE)
			continue;

		struct instruction instruction = decode_instruction(check, end - size, size, 0);

		if (instruction.kind == INSTRUCTION_CALL && instruction.size == size)
			return true;
	}
	return false;
}

enum call_kind {
	KIND_UNREADABLE,
	KIND_NO_CALL,
	KIND_INDIRECT,
	KIND_DIRECT
};

/* Sets `target`, an address in `mapping`, only for KIND_DIRECT. */
static enum call_kind decode_call(const struct call_check *check, const struct mapping *mapping, u64 return_address,
				  u64 *target)
{
	u8 bytes[MAX_INDIRECT_CALL_SIZE];
	const u8 *end = bytes + sizeof(bytes);

	if (code_cache__read(&check->checker->code, get_store(check), mapping->object,
			     return_address + mapping->bias - sizeof(bytes), sizeof(bytes), bytes) != sizeof(bytes))
		return KIND_UNREADABLE;

	u64 address = return_address + (u64)(s64)(s32)load_u32(end - sizeof(u32));

	if (*(end - DIRECT_CALL_SIZE) == DIRECT_CALL_OPCODE) {
		const struct mapping *target_mapping = find_file_code(check, address);

		if (target_mapping && target_mapping->object == mapping->object) {
			*target = address;
			return KIND_DIRECT;
		}
	}
	return ends_indirect_call(check, end) ? KIND_INDIRECT : KIND_NO_CALL;
}

/* Decodes from `exits->key.offset` to the end of its function, or to the first indirect jump. */
static void find_exits(const struct call_check *check, struct function_exits *exits)
{
	struct call_checker *checker = check->checker;
	u32 object = exits->key.object;
	u64 offset = exits->key.offset;
	struct function function, last_target = { 0 };

	exits->first_target = (u32)checker->jump_targets.count;
	if (!find_function(check, object, offset, &function) || function.end - offset > MAX_DECODED_BYTES) {
		exits->has_unknown_target = true;
		return;
	}

	size_t size = (size_t)(function.end - offset);
	AUTO_FREE u8 *bytes = NEW_ARRAY(u8, size);

	size = code_cache__read(&checker->code, get_store(check), object, offset, size, bytes);
	for (size_t at = 0; at < size && !exits->has_unknown_target;) {
		struct instruction instruction = decode_instruction(check, bytes + at, size - at, offset + at);
		bool is_local = instruction.has_target && contains_offset(&function, object, instruction.target);
		bool is_retpoline =
			instruction.kind == INSTRUCTION_CALL && is_local && instruction.target != function.start;

		at += instruction.size;
		if (is_retpoline || (instruction.kind == INSTRUCTION_JUMP && !instruction.has_target)) {
			exits->has_unknown_target = true;
		} else if (instruction.kind == INSTRUCTION_JUMP && !is_local &&
			   !contains_offset(&last_target, object, instruction.target)) {
			find_function(check, object, instruction.target, &last_target);
			vector__push(&checker->jump_targets, instruction.target);
			exits->nr_targets++;
		}
	}
}

static struct function_exits get_exits(const struct call_check *check, u32 object, u64 offset)
{
	struct function_exits_key key = { .offset = offset, .object = object, .word_size = check->word_size };
	u32 nr_known = check->checker->exits.count;
	struct function_exits *exits = table__intern(&check->checker->exits, &key);

	if (check->checker->exits.count > nr_known)
		find_exits(check, exits);
	return *exits;
}

/* Searches breadth first for tail calls that lead from `offset` in `object` to `callee`. */
static enum call_verdict check_target(const struct call_check *check, u32 object, u64 offset,
				      const struct function *callee)
{
	u64 queue[MAX_TAIL_CALL_TARGETS] = { offset };
	size_t queue_length = 1;

	if (contains_offset(callee, object, offset))
		return CALL_CONFIRMED;
	for (size_t next = 0; next < queue_length; next++) {
		struct function_exits exits = get_exits(check, object, queue[next]);
		bool is_incomplete = exits.has_unknown_target;

		for (u32 i = 0; i < exits.nr_targets; i++) {
			u64 target = check->checker->jump_targets.items[exits.first_target + i];
			size_t position = 0;

			if (contains_offset(callee, object, target))
				return CALL_CONFIRMED;
			while (position < queue_length && queue[position] != target)
				position++;
			if (position == ARRAY_SIZE(queue))
				is_incomplete = true;
			else if (position == queue_length)
				queue[queue_length++] = target;
		}
		if (is_incomplete)
			return CALL_POSSIBLE;
	}
	return CALL_REFUTED;
}

static enum call_verdict compute_verdict(const struct call_check *check, const struct call_memo_key *key,
					 const struct mapping *caller, u64 return_address)
{
	struct function callee;
	u64 target = 0;
	enum call_kind kind = decode_call(check, caller, return_address, &target);

	if (kind == KIND_NO_CALL)
		return CALL_ABSENT;
	if (kind != KIND_DIRECT || !find_function(check, key->callee_object, key->callee_offset, &callee))
		return CALL_POSSIBLE;
	return check_target(check, caller->object, target + caller->bias, &callee);
}

enum call_verdict call_check__get_verdict(const struct call_check *check, u64 callee, u64 return_address)
{
	const struct mapping *callee_mapping = find_file_code(check, callee);
	const struct mapping *caller_mapping = find_file_code(check, return_address - 1);

	if (!callee_mapping || !caller_mapping)
		return CALL_POSSIBLE;

	struct call_memo_key key = { .return_offset = return_address + caller_mapping->bias,
				     .callee_offset = callee + callee_mapping->bias,
				     .caller_object = caller_mapping->object,
				     .callee_object = callee_mapping->object,
				     .word_size = check->word_size };
	struct call_memo *memo = table__intern(&check->checker->memos, &key);

	if (memo->verdict == CALL_UNCHECKED)
		memo->verdict = (u8)compute_verdict(check, &key, caller_mapping, return_address);
	return memo->verdict;
}

bool call_check__find_call(const struct call_check *check, u64 return_address, u64 *target)
{
	const struct mapping *mapping = find_file_code(check, return_address - 1);

	*target = 0;
	return mapping && decode_call(check, mapping, return_address, target) >= KIND_INDIRECT;
}

bool call_check__is_same_function(const struct call_check *check, u64 address, u64 other_address)
{
	const struct mapping *mapping = find_file_code(check, address), *other = find_file_code(check, other_address);
	struct function function;

	return mapping && other && mapping->object == other->object &&
	       find_function(check, mapping->object, address + mapping->bias, &function) &&
	       contains_offset(&function, other->object, other_address + other->bias);
}

void call_checker__trim(struct call_checker *checker, const struct object_store *store)
{
	if (checker->memos.count > MAX_MEMOS || checker->id_epoch != store->id_epoch)
		call_checker__free(checker);
	checker->id_epoch = store->id_epoch;
}

void call_checker__free(struct call_checker *checker)
{
	code_cache__free(&checker->code);
	table__free(&checker->memos);
	table__free(&checker->exits);
	vector__free(&checker->jump_targets);
}
