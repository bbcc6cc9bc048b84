/* Records for what existed before sampling began, which the kernel never reports. Their default time is 0. */
#pragma once

#include "util/base/id-set.h"
#include "util/event/event.h"
#include "util/sys/modules.h"

/* Each adds records to `out`, ending them as `event` ends its own. */
void synthesize__kernel(const struct event *event, bool with_addresses, bool is_rough, struct buffer *out);
void synthesize__module(const struct event *event, const struct module *module, u64 time, struct buffer *out);
void synthesize__name(const struct event *event, s32 pid, s32 tid, const char *name, struct buffer *out);
/* Threads, and the mappings that `sideband` asks for. A process that exits meanwhile, or may not be looked at, is
 * passed over. */
void synthesize__processes(const struct event *event, const id_set *pids, const struct perf_event_attr *sideband,
			   struct buffer *out);
void synthesize__cgroups(const struct event *event, struct buffer *out);
