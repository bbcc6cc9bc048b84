/* Bytes built up in memory: text on its way out, or a binary structure. A zeroed buffer is empty. */
#pragma once

#include "util/base/vector.h"

struct buffer {
	char *items;
	size_t count, capacity;
};

static inline void buffer__free(struct buffer *buffer)
{
	vector__free(buffer);
}

#define AUTO_BUFFER(name) CLEANUP(buffer__free) struct buffer name = { 0 }

/* Room for `size` more bytes. The caller adds what it used to `count`. */
static inline char *buffer__room(struct buffer *buffer, size_t size)
{
	vector__reserve(buffer, buffer->count + size);
	return buffer->items + buffer->count;
}

static inline void buffer__add(struct buffer *buffer, const void *bytes, size_t size)
{
	char *room = buffer__room(buffer, size);

	if (size)
		memcpy(room, bytes, size);
	buffer->count += size;
}

static inline void buffer__add_text(struct buffer *buffer, const char *text)
{
	buffer__add(buffer, text, strlen(text));
}

static inline void buffer__add_char(struct buffer *buffer, char character)
{
	buffer__add(buffer, &character, 1);
}

static inline void buffer__fill(struct buffer *buffer, char character, size_t count)
{
	memset(buffer__room(buffer, count), character, count);
	buffer->count += count;
}

/* Adds spaces until what was added since `start` is `width` bytes long. */
static inline void buffer__pad(struct buffer *buffer, size_t start, size_t width)
{
	if (buffer->count - start < width)
		buffer__fill(buffer, ' ', width - (buffer->count - start));
}

/* The same with the spaces in front. */
void buffer__align_right(struct buffer *buffer, size_t start, size_t width);

static inline void buffer__add_u32(struct buffer *buffer, u32 value)
{
	buffer__add(buffer, &value, sizeof(value));
}

static inline void buffer__add_u64(struct buffer *buffer, u64 value)
{
	buffer__add(buffer, &value, sizeof(value));
}

/* Adds `text` and NULs, at least one, up to a multiple of `unit` bytes. */
void buffer__add_padded(struct buffer *buffer, const char *text, size_t unit);

void buffer__format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Numbers for loops that buffer__format would dominate, at least `width` wide, filled in front with `fill`. */
void buffer__add_decimal(struct buffer *buffer, u64 value, size_t width, char fill);
void buffer__add_signed(struct buffer *buffer, s64 value, size_t width);
void buffer__add_hex(struct buffer *buffer, u64 value, size_t width, char fill);
/* Nanoseconds as seconds, whose whole part is `width` wide, with six decimals or nine. */
void buffer__add_time(struct buffer *buffer, u64 time, size_t width, bool has_nanoseconds);
/* The same text as "%*.*f", for up to 9 decimals. */
void buffer__add_fixed(struct buffer *buffer, double value, size_t width, u32 decimals);

/* The contents as a C string, valid until the next change. */
static inline const char *buffer__text(struct buffer *buffer)
{
	*buffer__room(buffer, 1) = '\0';
	return buffer->items;
}
