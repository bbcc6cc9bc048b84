/* A hash for table keys. With a constant size it compiles to one multiplication a word. */
#pragma once

#include "util/base/cursor.h"

static ALWAYS_INLINE u64 hash__mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

static ALWAYS_INLINE u64 hash__bytes(const void *key, size_t size)
{
	const u8 *bytes = key;
	u64 hash = size, tail = 0;

#pragma GCC unroll 8
	for (; size >= sizeof(u64); bytes += sizeof(u64), size -= sizeof(u64))
		hash = hash__mix(hash, load_u64(bytes));
	if (!size)
		return hash;
	memcpy(&tail, bytes, size);
	return hash__mix(hash, tail);
}
