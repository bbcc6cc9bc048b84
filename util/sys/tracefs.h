/* The kernel's descriptions of its tracepoints. tracefs is mounted on first use if it must and may be. */
#pragma once

#include "util/base/file.h"

struct tracepoint_name {
	char *system, *name;
	u64 id;
};

typedef VECTOR(struct tracepoint_name) tracepoint_name_list;

/* Adds the tracepoints that match two shell patterns, which may be none. */
MUST_CHECK struct error *tracefs__find(const char *system, const char *name, tracepoint_name_list *found);
void tracefs__free_names(tracepoint_name_list *names);

/* `path` is relative to the mount point. */
MUST_CHECK struct error *tracefs__load(struct buffer *contents, const char *path);
