/*
 * Snapshots of the ELF files that running processes map, by contents. A background thread copies each file and closes
 * it, so that no file system is pinned. All functions are thread-safe.
 */
#pragma once

#include "util/event/record.h"
#include "util/object/elf-snapshot.h"

struct snapshot_cache;

/* `parts` are the elf_part flags to copy. ELF_PART_INLINES is omitted for a file in which it is large. */
struct snapshot_cache *snapshot_cache__new(unsigned int parts);
void snapshot_cache__free(struct snapshot_cache *cache);

/*
 * Queues a copy of the file of `mmap`, ahead of all copies that are not `is_urgent`. Returns false if it is queued or
 * copied already. `parent_pid` is as for mapped_file__open().
 */
bool snapshot_cache__add(struct snapshot_cache *cache, const struct mmap_record *mmap, s32 parent_pid, bool is_urgent);
/* Returns the snapshot if it has `parts`, else the original if a process or a path still reaches it, else NULL. */
struct elf_file *snapshot_cache__open(struct snapshot_cache *cache, const struct file_identity *identity,
				      unsigned int parts);

/* Sets the time of the file's last use, as snapshot_cache__add() does, to clock__now(). */
void snapshot_cache__touch(struct snapshot_cache *cache, const struct file_identity *identity);
/* Frees the snapshots that were last used before `time`. */
void snapshot_cache__expire(struct snapshot_cache *cache, u64 time);
