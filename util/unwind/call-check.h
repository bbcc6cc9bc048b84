/* Checks a pair of x86 frames against the machine code. A checker serves one thread, and starts zeroed. */
#pragma once

#include "util/machine/resolver.h"
#include "util/object/code-cache.h"

/* Whether the instruction before a return address calls a given function. In order of confidence. */
enum call_verdict {
	CALL_UNCHECKED,
	CALL_ABSENT,	/* the instruction is no call */
	CALL_REFUTED,	/* it calls another function, from which no jump leads to this one */
	CALL_POSSIBLE,	/* the call is indirect or through the PLT, or the code cannot be read */
	CALL_CONFIRMED, /* it calls this function, or one that jumps to it */
};

struct call_memo {
	struct call_memo_key {
		u64 return_offset, callee_offset;
		u32 caller_object, callee_object;
		u64 word_size; /* 64 bits wide, so that the key has no padding */
	} key;
	u8 verdict;
};

/* The jumps by which the code from an offset on leaves its function. */
struct function_exits {
	struct function_exits_key {
		u64 offset;
		u32 object, word_size;
	} key;
	u32 first_target, nr_targets; /* in `jump_targets` */
	bool has_unknown_target;
};

struct call_checker {
	struct code_cache code;
	TABLE(struct call_memo) memos;
	TABLE(struct function_exits) exits;
	VECTOR(u64) jump_targets;
	u32 id_epoch; /* the store's, for which the object ids in the caches hold */
};

/* The process whose addresses are checked. `resolver` must be at one of its threads. */
struct call_check {
	struct call_checker *checker;
	struct resolver *resolver;
	u8 word_size;
};

/* `callee` is any address inside the called function. */
enum call_verdict call_check__get_verdict(const struct call_check *check, u64 callee, u64 return_address);
/*
 * Returns whether a call instruction is known to end at `return_address`. Sets `target` to the address that it calls,
 * or to 0 if the call is indirect.
 */
bool call_check__find_call(const struct call_check *check, u64 return_address, u64 *target);
bool call_check__is_same_function(const struct call_check *check, u64 address, u64 other_address);
/* Call between stacks. Empties the caches if they are too large, or if `store` has reused object ids. */
void call_checker__trim(struct call_checker *checker, const struct object_store *store);
void call_checker__free(struct call_checker *checker);
