/* An object's call frame information: for an address, how to get the caller's registers. Any thread may ask. */
#pragma once

#include "util/object/elf-file.h"

/* By their DWARF numbers. AArch64 has the most. */
#define CFI_NR_REGISTERS 32
#define CFI_CFA CFI_NR_REGISTERS

/* An operation of a DWARF expression. */
struct cfi_op {
	u64 first, second;
	u32 offset; /* in the expression's bytes, which is where branches go */
	u32 code;
};

/*
 * An expression for the CFA, and one for where each register was saved. A register with none keeps its value. A row
 * has no pointers and no padding, so equal rows are equal bytes.
 */
struct cfi_row {
	u16 starts[CFI_CFA + 2]; /* in `ops`; an expression ends where the next starts */
	u8 return_register;
	bool is_outermost;
	bool is_signal_frame; /* its caller was interrupted, and made no call */
	u8 unused;
	struct cfi_op ops[];
};

static inline size_t cfi_row__nr_ops(const struct cfi_row *row, u32 number)
{
	return (size_t)(row->starts[number + 1] - row->starts[number]);
}

enum cfi_answer {
	CFI_NOTHING,
	CFI_ROW,
	CFI_STUB, /* no row, but the address is in the PLT, where there is no frame */
};

struct cfi;

/* Takes over `file`. `frames` is a file with a .debug_frame, or NULL, and may be freed afterwards. */
struct cfi *cfi__new(struct elf_file *file, const struct elf_file *frames);
void cfi__free(struct cfi *cfi);
/* Puts a struct cfi_row in `row`. */
enum cfi_answer cfi__find(struct cfi *cfi, u64 offset, u32 nr_registers, struct buffer *row);
