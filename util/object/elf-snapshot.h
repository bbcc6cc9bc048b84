/* An in-memory copy of the parts of an ELF file that analysis reads. It holds no reference to the file. */
#pragma once

#include "util/object/elf-file.h"

/* Flags. Every set of parts also includes the headers, the notes and the links to debug files. */
enum elf_part {
	ELF_PART_HEADERS = 0,
	ELF_PART_SYMBOLS = 1 << 0,
	ELF_PART_UNWIND = 1 << 1,
	ELF_PART_INLINES = 1 << 2,
	ELF_PART_LINES = 1 << 3,
	ELF_PART_CODE = 1 << 4, /* no snapshot contains it */
};

#define ELF_SNAPSHOT_MAX_SIZE (UINT64_C(256) << 20)

struct elf_snapshot;

/* Returns the number of bytes that a snapshot of `parts` of `file` would hold. */
u64 elf_snapshot__measure(const struct elf_file *file, unsigned int parts);
/* Returns NULL if `parts` exceed ELF_SNAPSHOT_MAX_SIZE, or if the file is modified during the copy. */
struct elf_snapshot *elf_snapshot__new(const struct elf_file *file, unsigned int parts);
void elf_snapshot__free(struct elf_snapshot *snapshot);
DEFINE_CLEANUP(elf_snapshot)

size_t elf_snapshot__get_size(const struct elf_snapshot *snapshot);
/*
 * Returns an anonymous sparse file that has `parts` at their original offsets, and `path` as its name in messages.
 * Returns NULL if the original has data for one of `parts` that was not copied.
 */
struct elf_file *elf_snapshot__open(const struct elf_snapshot *snapshot, unsigned int parts, const char *path);

/*
 * Replaces `*file`, which may be NULL, by a snapshot of its `parts`, so that a mapping of it does not pin its file
 * system. Returns false, with `*file` unchanged, if the copy fails.
 */
bool elf_snapshot__detach_file(struct elf_file **file, unsigned int parts);
