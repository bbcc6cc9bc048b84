#include "util/base/arena.h"

#include <string.h>

#define CHUNK_SIZE ((size_t)32 << 10)

struct arena_chunk {
	struct arena_chunk *next;
	u64 bytes[];
};

void *arena__allocate(struct arena *arena, size_t size)
{
	size = ROUND_UP(MAX(size, 1), sizeof(u64));
	if (size > arena->left) {
		size_t capacity = MAX(size, CHUNK_SIZE);
		struct arena_chunk *chunk = memory__resize(NULL, 1, sizeof(*chunk) + capacity);

		chunk->next = arena->chunks;
		*arena = (struct arena){ .chunks = chunk, .next = (u8 *)chunk->bytes, .left = capacity };
	}
	void *memory = memset(arena->next, 0, size);

	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena__copy(struct arena *arena, const void *bytes, size_t size)
{
	return memcpy(arena__allocate(arena, size + 1), bytes, size);
}

void arena__free(struct arena *arena)
{
	for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
		next = chunk->next;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}
