/* The cgroups that perf events see: those of the perf_event controller, or else of the unified hierarchy. */
#pragma once

#include "util/base/error.h"

/* Where they are mounted, for the caller to free, or NULL. */
char *cgroups__find_root(void);
/* `name` is a path from that root, or from that of the file system. */
MUST_CHECK struct error *cgroups__open(const char *name, int *fd);
/* `path` is from the root, and starts with a slash. */
typedef void cgroup_visitor(void *context, u64 id, const char *path);
void cgroups__visit(cgroup_visitor *visit, void *context);
