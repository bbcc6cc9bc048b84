/*
 * The perf maps and jitdumps of running processes. A descriptor is held only while its process runs, and so pins
 * nothing that the process does not. At its exit both files are copied to memory. All functions are thread-safe.
 */
#pragma once

#include "util/event/record.h"

enum jit_file_kind {
	JIT_FILE_MAP,
	JIT_FILE_DUMP,
	JIT_FILE_NR_KINDS
};

struct live_jit;

struct live_jit *live_jit__new(void);
void live_jit__free(struct live_jit *jit);

/* `mmap` is an executable mapping, either anonymous or of a jitdump. Returns true if its process is new. */
bool live_jit__add_mapping(struct live_jit *jit, const struct mmap_record *mmap);
/* Returns a new descriptor, or -1. A perf map must belong to the process's user or to root. */
int live_jit__open(struct live_jit *jit, s32 pid, enum jit_file_kind kind);
/* Frees the copies of the processes that exited before `time`, which is from clock__now(). */
void live_jit__expire(struct live_jit *jit, u64 time);
