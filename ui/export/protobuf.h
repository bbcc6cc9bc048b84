/* Writes the fields of a protocol buffer. */
#pragma once

#include "util/base/buffer.h"

static inline void protobuf__add_varint(struct buffer *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		buffer__add_char(out, (char)(value | 0x80));
	buffer__add_char(out, (char)value);
}

/* 0 is the default, and is left out. */
static inline void protobuf__add_number(struct buffer *out, u32 field, u64 value)
{
	if (!value)
		return;
	protobuf__add_varint(out, field << 3);
	protobuf__add_varint(out, value);
}

/* A string, a message or packed numbers. */
static inline void protobuf__add_bytes(struct buffer *out, u32 field, const void *bytes, size_t size)
{
	protobuf__add_varint(out, field << 3 | 2);
	protobuf__add_varint(out, size);
	buffer__add(out, bytes, size);
}

/* Empties `part`. */
static inline void protobuf__move(struct buffer *out, u32 field, struct buffer *part)
{
	protobuf__add_bytes(out, field, part->items, part->count);
	part->count = 0;
}
