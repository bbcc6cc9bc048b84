/*
 * Names recording files so that none in progress is lost. A recorder holds an flock() on its file. Another that needs
 * the name moves the file to PATH.in-progress-XXXXXX, and the first takes PATH back when it ends.
 */
#pragma once

#include "util/base/error.h"

/* Marks the file as being recorded, or no longer. */
void rotation__lock_file(int fd);
void rotation__unlock_file(int fd);

/* The current path of the regular file `fd`, for the caller to free. NULL if it has been unlinked. */
char *rotation__find_path(int fd);

/*
 * Renames `source` to `path`. A finished recording at `path` becomes PATH.old. On failure every file is kept, and the
 * error names `source`.
 */
MUST_CHECK struct error *rotation__publish(const char *source, const char *path);

/* The next two copy a file that has been unlinked, and replace `*fd` with a descriptor at the end of the copy. */

/* Unlocks a file that was published as `path`, and gives it that name again, unless the user has renamed it. */
MUST_CHECK struct error *rotation__reclaim_path(int *fd, const char *path);
/* Moves a file from wherever it is now to `path`. Fails with the code EEXIST rather than replace another. */
MUST_CHECK struct error *rotation__move_file(int *fd, const char *path);
