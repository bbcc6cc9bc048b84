#include "util/object/code-cache.h"

#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/object/object-files.h"

#define CHUNK_SIZE ((size_t)32 << 10)
#define MAX_CHUNKS 1024

/* A version, three encodings, a pointer to .eh_frame and a count. Then come pairs of a function and its FDE. */
#define INDEX_HEADER_SIZE 12
#define INDEX_COUNT_OFFSET 8
#define INDEX_ENTRY_SIZE 8
#define LAST_FUNCTION_SIZE 4096 /* an estimate: the table gives no end */

static struct elf_file *open_code(const struct object_store *store, u32 id)
{
	/* A copy takes the `problem`, since missing code does not affect the object's symbols. */
	struct object copy = { .is = store->items[id]->is };

	return object_files__open_binary(store, &copy, ELF_PART_CODE);
}

static size_t read_file(const struct elf_file *file, u64 offset, size_t size, void *out)
{
	size_t nr_read = 0;

	if (!file->image) {
		file__read_at(file->fd, out, size, offset, &nr_read);
	} else if (offset < file->image_size) {
		nr_read = MIN(size, file->image_size - (size_t)offset);
		memcpy(out, (const u8 *)file->image + offset, nr_read);
	}
	return nr_read;
}

static void load_index(struct function_index *index, const struct object_store *store)
{
	/* The only layout that the linkers write. */
	static const u8 usual_layout[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					   DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	AUTO_ELF *file = open_code(store, index->key);
	u8 header[INDEX_HEADER_SIZE];
	GElf_Shdr section;

	index->is_loaded = true;
	index->is_readable = file != NULL;
	if (!file || !elf_file__section_named(file, ".eh_frame_hdr", &section) || section.sh_size < sizeof(header) ||
	    read_file(file, section.sh_offset, sizeof(header), header) != sizeof(header) ||
	    memcmp(header, usual_layout, sizeof(usual_layout)) != 0)
		return;
	index->offset = section.sh_offset;
	index->address = section.sh_addr;
	index->nr_functions =
		(u32)MIN(load_u32(header + INDEX_COUNT_OFFSET), (section.sh_size - sizeof(header)) / INDEX_ENTRY_SIZE);
	elf_file__list_segments(file, &index->segments);
}

static const struct function_index *get_index(struct code_cache *cache, const struct object_store *store, u32 id)
{
	struct function_index *index = table__intern(&cache->indexes, &id);

	if (!index->is_loaded)
		load_index(index, store);
	return index;
}

static void free_chunks(struct code_cache *cache)
{
	for_each_item(chunk, &cache->chunks)
		buffer__free(&chunk->bytes);
	table__free(&cache->chunks);
}

static const struct buffer *get_chunk(struct code_cache *cache, const struct object_store *store, u32 id, u32 index)
{
	struct code_chunk_key key = { .object = id, .index = index };
	struct code_chunk *chunk = table__find(&cache->chunks, &key);

	if (chunk)
		return &chunk->bytes;
	if (cache->chunks.count >= MAX_CHUNKS)
		free_chunks(cache);
	chunk = table__intern(&cache->chunks, &key);

	AUTO_ELF *file = open_code(store, id);

	if (file)
		chunk->bytes.count =
			read_file(file, (u64)index * CHUNK_SIZE, CHUNK_SIZE, buffer__room(&chunk->bytes, CHUNK_SIZE));
	return &chunk->bytes;
}

size_t code_cache__read(struct code_cache *cache, const struct object_store *store, u32 id, u64 offset, size_t size,
			u8 *out)
{
	size_t nr_read = 0;

	if (!get_index(cache, store, id)->is_readable || offset / CHUNK_SIZE >= UINT32_MAX)
		return 0;
	while (nr_read < size) {
		const struct buffer *chunk = get_chunk(cache, store, id, (u32)((offset + nr_read) / CHUNK_SIZE));
		size_t start = (size_t)((offset + nr_read) % CHUNK_SIZE);

		if (start >= chunk->count)
			break;

		size_t length = MIN(size - nr_read, chunk->count - start);

		memcpy(out + nr_read, chunk->items + start, length);
		nr_read += length;
	}
	return nr_read;
}

static u64 read_function_address(struct code_cache *cache, const struct object_store *store,
				 const struct function_index *index, size_t entry)
{
	u8 bytes[sizeof(u32)] = { 0 };

	code_cache__read(cache, store, index->key, index->offset + INDEX_HEADER_SIZE + (u64)entry * INDEX_ENTRY_SIZE,
			 sizeof(bytes), bytes);
	return index->address + (u64)(s64)(s32)load_u32(bytes);
}

bool code_cache__find_function(struct code_cache *cache, const struct object_store *store, u32 id, u64 offset,
			       u64 *start, u64 *end)
{
	const struct function_index index = *get_index(cache, store, id);
	u64 address;

	if (!segment_list__to_address(&index.segments, offset, &address))
		return false;

	size_t next = PARTITION_POINT(index.nr_functions, entry,
				      read_function_address(cache, store, &index, entry) <= address);

	if (!next)
		return false;
	*start = offset - (address - read_function_address(cache, store, &index, next - 1));
	*end = offset + LAST_FUNCTION_SIZE;
	if (next < index.nr_functions)
		*end = offset + (read_function_address(cache, store, &index, next) - address);
	return true;
}

void code_cache__free(struct code_cache *cache)
{
	free_chunks(cache);
	for_each_item(index, &cache->indexes)
		vector__free(&index->segments);
	table__free(&cache->indexes);
}
