/* Tracepoint formats as a recording stores them. A field is looked up once, and then read by offset. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/cursor.h"
#include "util/base/error.h"

#define PRINT_FORMAT_LABEL "\nprint fmt: "
#define TRACING_MAGIC "\027\010\104tracing"

struct tracepoint;
struct tracepoint_set;

struct tracepoint_field {
	u32 offset, size; /* a size of 0 marks a field that is absent */
	bool is_signed;
	bool is_text, is_array, is_pointer;
	bool is_dynamic;  /* the field holds where the data is, and its length */
	bool is_relative; /* ... counted from the end of the field */
	bool swapped;
};

/* Parses a recording's tracing data. A format that libtraceevent cannot parse is left out. `path` names the recording.
 */
MUST_CHECK struct error *tracepoint_set__parse(const char *path, const void *bytes, size_t size,
					       struct tracepoint_set **result);
void tracepoint_set__free(struct tracepoint_set *set);
DEFINE_CLEANUP(tracepoint_set)

const struct tracepoint *tracepoint_set__find(const struct tracepoint_set *set, u64 id);

/* A NULL set is empty. */
size_t tracepoint_set__count(const struct tracepoint_set *set);
size_t tracepoint_set__index(const struct tracepoint_set *set, const struct tracepoint *tracepoint);
const char *tracepoint_set__get_path(const struct tracepoint_set *set);
/* A libtraceevent handle for the recorded machine, with no events. */
struct tep_handle *tracepoint_set__new_handle(const struct tracepoint_set *set);

const char *tracepoint__system(const struct tracepoint *tracepoint);
const char *tracepoint__name(const struct tracepoint *tracepoint);
/* The format as the kernel wrote it. */
const char *tracepoint__text(const struct tracepoint *tracepoint);
/* Whether libtraceevent understands its print format. */
bool tracepoint__has_print_format(const struct tracepoint *tracepoint);
/* The common fields come first. NULL past the last. */
const char *tracepoint__field_name(const struct tracepoint *tracepoint, size_t index);
struct tracepoint_field tracepoint__field(const struct tracepoint *tracepoint, const char *name);

/* Calls `visit` for each entry of the __print_flags tables in the print format. */
void tracepoint__visit_flags(const struct tracepoint *tracepoint,
			     void (*visit)(void *context, u64 bits, const char *name), void *context);

static inline u64 tracepoint_field__end(const struct tracepoint_field *field)
{
	return (u64)field->offset + field->size;
}

/* The caller has checked that the field lies within `raw`. Not sign-extended. */
static ALWAYS_INLINE u64 tracepoint_field__number(const struct tracepoint_field *field, const u8 *raw)
{
	const u8 *at = raw + field->offset;

	if (field->size == sizeof(u32))
		return UNLIKELY(field->swapped) ? __builtin_bswap32(load_u32(at)) : load_u32(at);
	if (field->size == sizeof(u64))
		return UNLIKELY(field->swapped) ? __builtin_bswap64(load_u64(at)) : load_u64(at);
	if (field->size == sizeof(u16))
		return field->swapped ? __builtin_bswap16(load_u16(at)) : load_u16(at);
	return field->size == 1 ? *at : 0;
}

/* The same for an array or a string, which need not end in a NUL. Data that lies outside `raw` is empty. */
static ALWAYS_INLINE const char *tracepoint_field__bytes(const struct tracepoint_field *field, const u8 *raw,
							 u32 raw_size, u32 *size)
{
	u32 offset = field->offset;

	*size = field->size;
	if (field->is_dynamic) {
		u32 location = (u32)tracepoint_field__number(field, raw);

		offset = (u16)location + (field->is_relative ? field->offset + field->size : 0);
		*size = location >> 16;
		if (UNLIKELY(offset + *size > raw_size))
			offset = *size = 0;
	}
	return (const char *)raw + offset;
}
