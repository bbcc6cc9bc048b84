/* Opens the file that a running process has mapped, even if it is unlinked or in another mount namespace. */
#pragma once

#include "util/event/record.h"

/*
 * Returns a descriptor of a file that matches `mmap->file`, or -1. The root directory of `parent_pid`, which may be 0,
 * serves for a process that has exited.
 */
int mapped_file__open(const struct mmap_record *mmap, s32 parent_pid);
/* Returns true if `mmap->path` names that file in prof's own mount namespace. */
bool mapped_file__is_at_path(const struct mmap_record *mmap);
