/* The section in which a recording keeps the names of what was sampled. Documentation/file-format.md has its layout. */
#pragma once

#include "util/object/object.h"

#define STORED_NAMES_MAGIC "PROFNAME"

struct stored_call {
	u64 key; /* an address */
	const struct inline_call *call;
};

/* One object's. A JIT object's go straight into its code. */
struct stored_names {
	struct symbol_table symbols;
	bool has_calls; /* so an address that is not listed has no inlined call */
	TABLE(struct stored_call) by_address;
	struct inline_call *calls;
};

void stored_names__free(struct stored_names *names);
const struct inline_call *stored_names__find_call(const struct stored_names *names, u64 address);

/* Finds each object's part of a section, whose bytes must outlast the objects. A damaged section gets a notice. */
struct stored_index *stored_index__new(struct cursor section);
void stored_index__free(struct stored_index *index);
/* `key` is from object_identity__add_key. */
void stored_index__fill(const struct stored_index *index, const struct buffer *key, struct object *object);

struct sampled_address {
	u64 address;
	bool is_return;
	const struct symbol *symbol; /* or NULL */
	const struct inline_call *inlined;
};

void stored_names__begin_section(struct buffer *out);
/* `addresses` are in ascending order. */
void stored_names__add_object(const struct object *object, const struct sampled_address *addresses, size_t count,
			      bool has_calls, struct buffer *out);
