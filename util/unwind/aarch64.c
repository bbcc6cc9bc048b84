#include "util/unwind/architecture.h"

/* The kernel and DWARF both count x0 to x30 and then sp. */
const struct architecture aarch64_architecture = {
	.word_size = 8,
	.nr_registers = 32,
	.sp = 31,
	.fp = 29,
	.pc = NO_REGISTER,
	.link = 30,
	.signs_return_addresses = true,
	.sampled_pc = 32,
	.sampled = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
		     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};
