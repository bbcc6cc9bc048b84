/*
 * Preserves what analysis needs of the files that running processes map. It stays readable when a file is unlinked or
 * overwritten, and when its mount namespace is gone, yet no file is kept open beyond the life of its process.
 */
#pragma once

#include "util/event/event.h"
#include "util/object/elf-snapshot.h"
#include "util/object/live-jit.h"

struct live_files;

/* `events` are those of the capture, and must outlive the result. */
struct live_files *live_files__new(const struct event_list *events);
void live_files__free(struct live_files *files);
DEFINE_CLEANUP(live_files)

/*
 * Takes the synthesized records of the processes that were running already, and stamps their mappings in place. If
 * `is_deferred`, a process's files are copied only when it is sampled or forks. Call it once, before the functions
 * below, which are thread-safe.
 */
void live_files__add_existing(struct live_files *files, struct buffer *records, bool is_deferred);

struct live_files_update {
	bool is_new;	/* the record names a file or a JIT compiler that was not known */
	s32 pid;	/* of the process that maps it */
	u64 generation; /* if not 0, it replaces the inode generation in the MMAP2 record; see file-stamp.h */
};

/* Takes any record from the kernel but a sample. */
struct live_files_update live_files__add_record(struct live_files *files, const u8 *record);
void live_files__add_sampled_process(struct live_files *files, s32 pid);

/* Each returns NULL or -1 if nothing was preserved, or if `files` is NULL. `parts` are elf_part flags. */
struct elf_file *live_files__open(struct live_files *files, const struct file_identity *identity, unsigned int parts);
int live_files__open_jit_file(struct live_files *files, s32 pid, enum jit_file_kind kind);
/* The vdso of processes whose word size is not prof's. */
int live_files__open_other_vdso(struct live_files *files);

/* Counts the file as used now, as a new mapping of it does. `files` may be NULL. */
void live_files__touch(struct live_files *files, const struct file_identity *identity);
/* Frees what was last used before `time`, which is from clock__now(). */
void live_files__expire(struct live_files *files, u64 time);
