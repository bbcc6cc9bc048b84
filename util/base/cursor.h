/*
 * The one reader of untrusted bytes. A read past the end yields zeros and sets `overrun`, which stays set, so a parser
 * reads all its fields and checks once. Nothing needs to be aligned.
 */
#pragma once

#include <string.h>

#include "util/base/types.h"

struct cursor {
	const u8 *at, *end;
	bool swapped; /* integers are in the other byte order */
	bool overrun;
};

static inline u16 load_u16(const void *bytes)
{
	u16 value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static inline u32 load_u32(const void *bytes)
{
	u32 value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static inline u64 load_u64(const void *bytes)
{
	u64 value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static inline struct cursor cursor__over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = size ? (const u8 *)bytes + size : bytes };
}

static inline size_t cursor__left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Returns the next `count` items of `size` bytes, or NULL if there are fewer. */
static inline const u8 *cursor__array(struct cursor *cursor, u64 count, size_t size)
{
	const u8 *bytes = cursor->at;

	if (UNLIKELY(count > cursor__left(cursor) / size)) {
		cursor->overrun = true;
		cursor->at = cursor->end;
		return NULL;
	}
	cursor->at += count * size;
	return bytes;
}

static inline const u8 *cursor__bytes(struct cursor *cursor, u64 size)
{
	return cursor__array(cursor, size, 1);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor__part(struct cursor *cursor, u64 size)
{
	struct cursor part = *cursor;

	part.overrun |= !cursor__bytes(cursor, size);
	part.end = part.overrun ? part.at : cursor->at;
	return part;
}

static inline u8 cursor__u8(struct cursor *cursor)
{
	const u8 *bytes = cursor__bytes(cursor, 1);

	return bytes ? *bytes : 0;
}

static inline u16 cursor__u16(struct cursor *cursor)
{
	const u8 *bytes = cursor__bytes(cursor, sizeof(u16));
	u16 value = bytes ? load_u16(bytes) : 0;

	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline u32 cursor__u32(struct cursor *cursor)
{
	const u8 *bytes = cursor__bytes(cursor, sizeof(u32));
	u32 value = bytes ? load_u32(bytes) : 0;

	return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline u64 cursor__u64(struct cursor *cursor)
{
	const u8 *bytes = cursor__bytes(cursor, sizeof(u64));
	u64 value = bytes ? load_u64(bytes) : 0;

	return cursor->swapped ? __builtin_bswap64(value) : value;
}

/* A NUL-terminated string, or "" if there is no NUL. */
static inline const char *cursor__string(struct cursor *cursor)
{
	size_t left = cursor__left(cursor);
	const u8 *end = left && cursor->at ? memchr(cursor->at, 0, left) : NULL;
	const u8 *text = cursor__bytes(cursor, end ? (u64)(end - cursor->at) + 1 : UINT64_MAX);

	return text ? (const char *)text : "";
}
