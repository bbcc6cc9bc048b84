/* Decodes machine code: x86 with Zydis, and AArch64 with Capstone. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/cleanup.h"
#include "util/base/error.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_JUMP,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN
};

struct instruction {
	u32 size; /* at least 1, also of bytes that are no instruction */
	enum instruction_kind kind;
	bool has_target;
	u64 target; /* of a direct jump or call */
};

/* Decodes the first x86 instruction in `bytes`, much faster than disassembler__decode(), and without its text. */
struct instruction disassembler__classify_x86(bool is_64_bit, const u8 *bytes, size_t size, u64 address);

struct disassembler;

/* `machine` is ELF's number for it. x86 has AT&T's syntax unless `is_intel`. */
MUST_CHECK struct error *disassembler__new(u16 machine, bool is_intel, struct disassembler **result);
void disassembler__free(struct disassembler *disassembler);
DEFINE_CLEANUP(disassembler)
/* Adds the text of the first instruction in the bytes. With a target, that is only the mnemonic and any operands before
 * it. */
struct instruction disassembler__decode(struct disassembler *disassembler, const u8 *bytes, size_t size, u64 address,
					struct buffer *text);
