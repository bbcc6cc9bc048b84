/* An ELF file, whose parts are read as they are asked for. */
#pragma once

#include <gelf.h>

#include "util/base/cleanup.h"
#include "util/event/build-id.h"

struct elf_file {
	Elf *elf;
	char *path; /* for messages only: the file may be unlinked, or have no name */
	int fd;
	bool is_snapshot; /* see elf-snapshot.h */
	void *image;	  /* the bytes, if it is not a file */
	size_t image_size;
	GElf_Ehdr header;
	struct build_id build_id;
};

/* Each returns NULL unless there is an ELF file. elf_file__adopt takes over a descriptor, which may be -1. */
struct elf_file *elf_file__open(const char *path);
struct elf_file *elf_file__adopt(int fd, const char *path);
struct elf_file *elf_file__open_own_vdso(void);
/* MiniDebugInfo: the symbols that a stripped file keeps compressed in .gnu_debugdata. */
struct elf_file *elf_file__open_embedded(const struct elf_file *file);
void elf_file__free(struct elf_file *file);
DEFINE_CLEANUP(elf_file)
#define AUTO_ELF CLEANUP(elf_file__cleanup) struct elf_file
/* Closes the descriptor. What has been read stays valid. Accepts NULL. */
void elf_file__stop_reading(struct elf_file *file);

/* "" if it has none. */
const char *elf_file__section_name(const struct elf_file *file, const GElf_Shdr *header);

Elf_Scn *elf_file__section_of_type(const struct elf_file *file, u32 type);
Elf_Scn *elf_file__section_named(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* "debug_info" for .debug_info and .zdebug_info, or NULL for a section that is not DWARF or has no contents. */
const char *elf_file__dwarf_name(const struct elf_file *file, const GElf_Shdr *header);
bool elf_file__has_dwarf(const struct elf_file *file, const char *name);

/* Ties an object's addresses, which are mostly file offsets, to the virtual addresses of symbols and DWARF. */
struct segment {
	u64 offset, address, size;
};
typedef VECTOR(struct segment) segment_list;

void elf_file__list_segments(const struct elf_file *file, segment_list *segments);

static inline bool segment_list__to_address(const segment_list *segments, u64 offset, u64 *address)
{
	for_each_item(segment, segments) {
		*address = offset - segment->offset + segment->address;
		if (offset - segment->offset < segment->size)
			return true;
	}
	return false;
}
