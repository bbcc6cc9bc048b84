/*
 * The functions that a process compiled at run time. One address may hold several in turn, so an address and a time are
 * first turned into an address of the function's own, which names it whenever it is asked.
 */
#pragma once

#include "util/base/intern.h"
#include "util/object/symbols.h"

struct jit_function {
	u64 start, time; /* from when it was there; 0 if that is not known */
	u32 size, name;
	bool was_hit;
};

struct jit_bucket {
	u64 key;	       /* a size class, and an address cut to that class */
	VECTOR(u32) functions; /* by time */
};

/* A zeroed one is empty. While no thread adds to it, any number may ask. */
struct jit_code {
	VECTOR(struct jit_function) functions;
	VECTOR(struct symbol *) symbols; /* by name */

	/* Private. */
	TABLE(struct jit_bucket) buckets;
	u32 used_classes;
	struct interner names;
	struct arena arena;
};

void jit_code__add(struct jit_code *code, u64 start, u64 size, u64 time, const char *name, size_t name_length);
void jit_code__free(struct jit_code *code);
/* The function's own address, or `address` if no function was ever there. */
u64 jit_code__locate(struct jit_code *code, u64 address, u64 time);
const struct symbol *jit_code__find_symbol(const struct jit_code *code, u64 own_address);
