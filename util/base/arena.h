/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "util/base/memory.h"

struct arena {
	struct arena_chunk *chunks;
	u8 *next;
	size_t left;
};

/* Zeroed and aligned for u64. */
NEVER_NULL void *arena__allocate(struct arena *arena, size_t size);
/* Copies `size` bytes and adds a NUL. */
NEVER_NULL void *arena__copy(struct arena *arena, const void *bytes, size_t size);
void arena__free(struct arena *arena);
