/*
 * Files under /proc and /sys. PROF_PROCFS and PROF_SYSFS name other roots, for tests and for containers that mount
 * the host's elsewhere.
 */
#pragma once

#include <glob.h>

#include "util/base/file.h"
#include "util/base/id-set.h"

const char *procfs__root(void);
const char *sysfs__root(void);

/* The path is relative to the root. */
MUST_CHECK struct error *procfs__load(struct buffer *contents, const char *format, ...) PRINTF_LIKE(2, 3);
MUST_CHECK struct error *sysfs__load(struct buffer *contents, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first line, for the caller to free, or NULL. */
char *sysfs__read_line(const char *format, ...) PRINTF_LIKE(1, 2);

#define AUTO_GLOB(name) CLEANUP(globfree) glob_t name = { 0 }
/* The paths that match a shell pattern, which may be none. */
void sysfs__find(glob_t *found, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reads kernel.NAME. */
MUST_CHECK struct error *sysctl__read_kernel(const char *name, s64 *value);

/* In a file of "Name: value" lines, the value for `name`, which ends at a newline. NULL if there is none. */
const char *procfs__find_field(const char *contents, const char *name);

MUST_CHECK struct error *procfs__list_processes(id_set *pids);
MUST_CHECK struct error *procfs__list_threads(s32 pid, id_set *tids);
MUST_CHECK struct error *procfs__list_descriptors(s32 pid, id_set *descriptors);

/* Whether this process is in a pid namespace other than the initial one. False if /proc does not say. */
bool procfs__is_in_child_pid_namespace(void);

struct task_status {
	s32 pid, parent_pid;
	s32 own_pid; /* in its innermost namespace */
	uid_t owner;
	bool is_zombie;
	u32 nr_threads;
	char name[16];
};

MUST_CHECK struct error *procfs__read_task(s32 tid, struct task_status *status);
