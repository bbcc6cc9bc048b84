/* The machine code of a function. */
#pragma once

#include "util/base/error.h"
#include "util/object/object.h"

/* A zeroed one may be freed. */
struct code {
	struct buffer bytes;
	u16 machine; /* ELF's number */
	u64 address; /* of its first byte, as objdump shows it */
};

MUST_CHECK struct error *code__read(struct code *code, const struct object_store *store, u32 object,
				    const struct symbol *symbol);

static inline void code__free(struct code *code)
{
	buffer__free(&code->bytes);
}
