/* Gives each distinct byte string a small id, counted from 0, and one lasting copy. A zeroed interner is empty. */
#pragma once

#include "util/base/arena.h"
#include "util/base/table.h"

struct interned {
	u64 key;	   /* the hash, stepped past collisions */
	const char *bytes; /* aligned for u64, and followed by a NUL */
	size_t size;
};

struct interner {
	TABLE(struct interned) table;
	struct arena arena;
};

u32 interner__add(struct interner *interner, const void *bytes, size_t size);
bool interner__find(const struct interner *interner, const void *bytes, size_t size, u32 *id);
/* Keeps only the copies. Nothing more can be added or looked up. */
void interner__seal(struct interner *interner);
void interner__free(struct interner *interner);

static inline u32 interner__add_string(struct interner *interner, const char *text)
{
	return interner__add(interner, text, strlen(text));
}

static inline const char *interner__get(const struct interner *interner, u32 id)
{
	return interner->table.items[id].bytes;
}

/* The lasting copy of `text`: equal strings give the same pointer. */
static inline const char *interner__string(struct interner *interner, const char *text)
{
	u32 id = interner__add_string(interner, text);

	return interner__get(interner, id);
}
