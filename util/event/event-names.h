/* perf's names for the events that every kernel knows. */
#pragma once

#include "util/base/buffer.h"
#include "util/event/event-request.h"
#include <linux/perf_event.h>

/* Sets the type and config. False for an unknown name. */
bool event_names__find(const char *name, struct perf_event_attr *attr);
enum tool_event event_names__find_tool(const char *name);

/* The name that perf gives to these attributes, for the caller to free. */
char *event_names__describe(const struct perf_event_attr *attr);

/* `alias` may be NULL, and `attr` is for a tool's event. */
typedef void generic_event_visitor(void *context, const char *name, const char *alias,
				   const struct perf_event_attr *attr);
void event_names__visit(generic_event_visitor *visit, void *context);
