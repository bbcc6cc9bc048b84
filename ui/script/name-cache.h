/* The text that follows an address in a line, such as " main+0x1f (/bin/app)". Most addresses come again and again. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/table.h"

struct cached_name {
	struct cached_name_key {
		u64 address, shown; /* in the object, and as it is printed */
		u32 object, fields;
	} key;
	u32 start, size; /* in `text`; the size is 0 until it is filled in */
};

/* A zeroed cache is empty. One serves one thread. */
struct name_cache {
	TABLE(struct cached_name) names;
	struct buffer text;
};

#define NAME_CACHE_MAX_TEXT ((size_t)8 << 20)

static inline struct cached_name *name_cache__find(struct name_cache *cache, const struct cached_name_key *key)
{
	if (UNLIKELY(cache->text.count > NAME_CACHE_MAX_TEXT)) {
		table__clear(&cache->names);
		cache->text.count = 0;
	}
	return table__intern(&cache->names, key);
}

static inline void name_cache__fill(struct name_cache *cache, struct cached_name *name, const char *text, size_t size)
{
	name->start = (u32)cache->text.count;
	name->size = (u32)size;
	buffer__add(&cache->text, text, size);
}

static inline void name_cache__free(struct name_cache *cache)
{
	table__free(&cache->names);
	buffer__free(&cache->text);
}
