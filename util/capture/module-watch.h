/* Writes the mappings of kernel modules that are loaded during a capture. The kernel has no record for them. */
#pragma once

#include "util/event/event.h"
#include "util/sys/modules.h"

struct module_watch {
	int seqnum_fd;	     /* kernel/uevent_seqnum in sysfs, which each module load increments */
	u64 seqnum;	     /* its value before `modules` was read */
	module_list modules; /* those whose mappings have been written */
};

/* Adds a mapping at time 0 to `out` for each module that is loaded now. */
struct module_watch *module_watch__start(const struct event *event, struct buffer *out);
/* Adds a mapping at `time` to `out` for each module that was loaded since the last call. `watch` may be NULL. */
void module_watch__poll(struct module_watch *watch, const struct event *event, u64 time, struct buffer *out);
/* `watch` may be NULL. */
void module_watch__free(struct module_watch *watch);
