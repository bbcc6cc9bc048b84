/* What an unwinder must know of an architecture. Registers go by their DWARF numbers, unless said otherwise. */
#pragma once

#include "util/object/cfi.h"

#define NO_REGISTER UINT8_MAX

struct architecture {
	u8 word_size;
	u8 nr_registers;
	u8 sp, fp;
	u8 pc;			      /* NO_REGISTER if expressions cannot name it */
	u8 link;		      /* where a call leaves the return address; NO_REGISTER if it is pushed */
	bool signs_return_addresses;  /* in the bits above the virtual address, whose width the kernel's build sets */
	u8 sampled_pc;		      /* by the kernel's numbers */
	u8 sampled[CFI_NR_REGISTERS]; /* the kernel's number for each */
};

extern const struct architecture x86_64_architecture, i386_architecture, aarch64_architecture;
