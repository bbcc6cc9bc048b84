#include "util/unwind/architecture.h"

/* The kernel's numbers, from arch/x86/include/uapi/asm/perf_regs.h. */
enum {
	AX,
	BX,
	CX,
	DX,
	SI,
	DI,
	BP,
	SP,
	IP,
	R8 = 16,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

const struct architecture x86_64_architecture = {
	.word_size = 8,
	.nr_registers = 17,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.link = NO_REGISTER,
	.sampled_pc = IP,
	.sampled = { AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15, IP },
};

const struct architecture i386_architecture = {
	.word_size = 4,
	.nr_registers = 9,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.link = NO_REGISTER,
	.sampled_pc = IP,
	.sampled = { AX, CX, DX, BX, SP, BP, SI, DI, IP },
};
