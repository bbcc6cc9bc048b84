/*
 * Random access to the machine code and the function boundaries of objects, by file offset. A cache serves one thread,
 * starts zeroed, and keeps no file open.
 */
#pragma once

#include "util/object/elf-file.h"
#include "util/object/object.h"

struct code_chunk {
	struct code_chunk_key {
		u32 object;
		u32 index; /* the file offset divided by the chunk size */
	} key;
	struct buffer bytes;
};

/* Where an object's .eh_frame_hdr is, whose sorted table lists the start of each function, in stripped files too. */
struct function_index {
	u32 key; /* the object's id */
	bool is_loaded, is_readable;
	u32 nr_functions;
	u64 offset, address;
	segment_list segments;
};

struct code_cache {
	TABLE(struct code_chunk) chunks;
	TABLE(struct function_index) indexes;
};

/* Copies up to `size` bytes at `offset` in the object `id` to `out`. Returns their number. */
size_t code_cache__read(struct code_cache *cache, const struct object_store *store, u32 id, u64 offset, size_t size,
			u8 *out);
/* Sets [start, end) to the offsets of the function that contains `offset`. Returns false if they are unknown. */
bool code_cache__find_function(struct code_cache *cache, const struct object_store *store, u32 id, u64 offset,
			       u64 *start, u64 *end);
/* Empties the cache, which may then be used again. */
void code_cache__free(struct code_cache *cache);
