/* Reads the two kinds of file in which JIT compilers list their code. Both may still grow. */
#pragma once

#include "util/base/table.h"
#include "util/object/jit-code.h"

struct dumped_function {
	u64 key; /* the compiler's number for it */
	u32 name;
};

/* How far a file has been read. A zeroed one is at the start. */
struct jit_file {
	u64 position;

	/* For a jitdump. */
	u64 mapped_at; /* on the recording's clock, if that is not the dump's; else 0 */
	u64 clock_shift;
	bool is_swapped, has_no_times;
	TABLE(struct dumped_function) functions;
};

/* Each adds the functions that have come since the last call. */
void jit_file__read_map(struct jit_file *file, int fd, struct jit_code *code);
void jit_file__read_dump(struct jit_file *file, int fd, struct jit_code *code);
void jit_file__free(struct jit_file *file);
