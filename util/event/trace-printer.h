/*
 * Prints a tracepoint's data as libtraceevent does, many times faster. A print format is split into its conversions.
 * Those that show a field as it is are done here. libtraceevent does each of the others, once for each distinct value
 * of the fields that it mentions. One printer serves one thread.
 */
#pragma once

#include "util/event/tracepoint.h"

struct trace_printer;

/* Names the kernel function at an address, and gives its start. NULL if there is none. */
typedef const char *trace_function_finder(void *context, u64 address, u64 *start);

struct trace_printer *trace_printer__new(const struct tracepoint_set *set, trace_function_finder *find, void *context);
void trace_printer__free(struct trace_printer *printer);

/* Control characters are escaped. */
void trace_printer__add(struct trace_printer *printer, const struct tracepoint *tracepoint, const u8 *raw, u32 size,
			struct buffer *out);

/* One field: what follows "NAME=" in the print format, or with `is_raw` or without such a part, its plain value. */
void trace_printer__add_field(struct trace_printer *printer, const struct tracepoint *tracepoint, const char *name,
			      bool is_raw, const u8 *raw, u32 size, struct buffer *out);
