/* The linker's fingerprint of a binary. */
#pragma once

#include "util/base/buffer.h"

#define BUILD_ID_MAX_SIZE 20

struct build_id {
	u8 size;		     /* 0 if unknown */
	u8 bytes[BUILD_ID_MAX_SIZE]; /* zero past `size` */
};

static inline struct build_id build_id__from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (u8)MIN(size, BUILD_ID_MAX_SIZE) };

	if (size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/* Sizes may differ: older writers pad every id to 20 bytes. */
static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

static inline void build_id__add_text(const struct build_id *id, struct buffer *text)
{
	for (size_t i = 0; i < id->size; i++)
		buffer__add_hex(text, id->bytes[i], 2, '0');
}
