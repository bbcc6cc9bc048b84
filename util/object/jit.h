/* Gives a JIT object the functions that its process lists in a perf map, a jitdump or both. */
#pragma once

#include "util/object/jit-files.h"
#include "util/object/object.h"

struct jit {
	struct jit_code code;
	struct once once; /* done from the start if the recording has the functions itself */
	bool reads_files;
	struct jit_file map, dump;
	const struct object *dump_object; /* NULL unless the process has mapped one */
	u64 bytes_seen;
};

void jit__free(struct jit *jit);
/* As jit_code__locate. Any number of threads may ask. */
u64 jit__locate(const struct object_store *store, struct object *object, u64 address, u64 time);

/* These two are for when no thread asks. `mapped_at` is as in struct jit_file. */
void jit__add_dump(const struct object_store *store, struct object *object, const struct object *dump, u64 mapped_at);
/* Reads what running compilers have added. */
void jit__catch_up(const struct object_store *store);
