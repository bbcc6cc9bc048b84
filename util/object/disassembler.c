#include "util/object/disassembler.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>

#include "util/base/cursor.h"
#include "util/base/text.h"

#define MNEMONIC_WIDTH 7
#define AARCH64_SIZE 4
#define MAX_LINE 256

struct disassembler {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	/* Capstone takes longer to load than most commands take to run, so it is loaded only for AArch64. */
	void *library;
	csh handle;
	typeof(cs_disasm) *disassemble;
	typeof(cs_free) *release;
	typeof(cs_close) *close;
};

static void init_decoder(ZydisDecoder *decoder, bool is_64_bit)
{
	ZydisDecoderInit(decoder, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
}

static void start_zydis(struct disassembler *disassembler, bool is_64_bit, bool is_intel)
{
	static const struct {
		ZydisFormatterProperty name;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, (ZyanUPointer)ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED },
	};

	init_decoder(&disassembler->decoder, is_64_bit);
	ZydisFormatterInit(&disassembler->formatter,
			   is_intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&disassembler->formatter, properties[i].name, properties[i].value);
}

static struct error *start_capstone(struct disassembler *disassembler)
{
	AUTO_FREE char *name = memory__format("libcapstone.so.%d", CS_API_MAJOR);

	disassembler->library = dlopen(name, RTLD_NOW);
	if (!disassembler->library)
		return error__new("AArch64 code needs %s, which is not installed", name);

	typeof(cs_open) *open = dlsym(disassembler->library, "cs_open");

	disassembler->disassemble = dlsym(disassembler->library, "cs_disasm");
	disassembler->release = dlsym(disassembler->library, "cs_free");
	disassembler->close = dlsym(disassembler->library, "cs_close");
	return open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &disassembler->handle)
		       ? error__new("%s was built without AArch64", name)
		       : NULL;
}

struct error *disassembler__new(u16 machine, bool is_intel, struct disassembler **result)
{
	CLEANUP(disassembler__cleanup) struct disassembler *disassembler = NEW(struct disassembler);

	if (machine == EM_AARCH64)
		TRY(start_capstone(disassembler));
	else if (machine == EM_X86_64 || machine == EM_386)
		start_zydis(disassembler, machine == EM_X86_64, is_intel);
	else
		return error__new("its code is neither x86 nor AArch64");
	*result = TAKE(disassembler);
	return NULL;
}

void disassembler__free(struct disassembler *disassembler)
{
	if (disassembler && disassembler->handle)
		disassembler->close(&disassembler->handle);
	free(disassembler);
}

static void add_text(const char *mnemonic, size_t mnemonic_size, const char *operands, size_t operands_size,
		     struct buffer *text)
{
	buffer__format(text, "%-*.*s ", MNEMONIC_WIDTH - 1, (int)mnemonic_size, mnemonic);
	buffer__add(text, operands, operands_size);
}

/* Of an instruction's names, the one that compilers and objdump use. */
static void add_usual_mnemonic(const ZydisDecodedInstruction *decoded, const char *written, size_t size,
			       struct buffer *out)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = { { "z", "e" },   { "nz", "ne" }, { "nb", "ae" },
						     { "nbe", "a" }, { "nl", "ge" }, { "nle", "g" } };
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);

	/* What comes first may be a prefix. */
	for (size_t i = 0; i < ARRAY_SIZE(stems) && text__starts_with(written, name); i++) {
		for (size_t j = 0; text__starts_with(name, stems[i]) && j < ARRAY_SIZE(conditions); j++) {
			if (text__equal(name + strlen(stems[i]), conditions[j][0])) {
				buffer__format(out, "%s%s", stems[i], conditions[j][1]);
				return;
			}
		}
	}
	/* Zydis takes a mask register for an operand of another size, and adds a suffix. */
	buffer__add(out, written,
		    size - (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && size == strlen(name) + 1 &&
			    strchr("xyz", written[size - 1])));
}

/* With AT&T's star before the operand, which Zydis does not write. */
static void mark_as_indirect(struct buffer *text)
{
	size_t start = (size_t)(strrchr(buffer__text(text), ' ') + 1 - text->items);
	AUTO_FREE char *operand = memory__copy_string(text->items + start);

	text->count = start;
	buffer__format(text, "*%s", operand);
}

/* Zydis leaves out the size of a lone operand in memory, as in `divq (%rax)`. */
static bool format_x86(ZydisFormatter *formatter, const ZydisDecodedInstruction *decoded,
		       const ZydisDecodedOperand *operands, u64 address, char line[static MAX_LINE])
{
	bool is_arithmetic =
		decoded->meta.category == ZYDIS_CATEGORY_BINARY || decoded->meta.category == ZYDIS_CATEGORY_LOGICAL;

	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE,
				  is_arithmetic && decoded->operand_count_visible == 1);
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		formatter, decoded, operands, decoded->operand_count_visible, line, MAX_LINE, address, NULL));
}

static struct instruction decode_x86(struct disassembler *disassembler, const u8 *bytes, size_t size, u64 address,
				     struct buffer *text)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	char line[MAX_LINE];

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&disassembler->decoder, bytes, size, &decoded, operands)) ||
	    !format_x86(&disassembler->formatter, &decoded, operands, address, line)) {
		buffer__format(text, ".byte  0x%02x", *bytes);
		return (struct instruction){ .size = 1 };
	}

	ZydisInstructionCategory category = decoded.meta.category;
	struct instruction instruction = { .size = decoded.length,
					   .kind = category == ZYDIS_CATEGORY_CALL  ? INSTRUCTION_CALL
						   : category == ZYDIS_CATEGORY_RET ? INSTRUCTION_RETURN
						   : category == ZYDIS_CATEGORY_COND_BR ||
								   category == ZYDIS_CATEGORY_UNCOND_BR
							   ? INSTRUCTION_JUMP
							   : INSTRUCTION_PLAIN };
	const char *space = strchrnul(line, ' '), *rest = space + (*space != '\0');
	AUTO_BUFFER(mnemonic);

	add_usual_mnemonic(&decoded, line, (size_t)(space - line), &mnemonic);
	instruction.has_target =
		instruction.kind != INSTRUCTION_PLAIN && decoded.operand_count_visible &&
		operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, &operands[0], address, &instruction.target));
	add_text(mnemonic.items, mnemonic.count, rest,
		 instruction.has_target ? (size_t)(strrchr(line, ' ') + 1 - rest) : strlen(rest), text);
	if (disassembler->formatter.style == ZYDIS_FORMATTER_STYLE_ATT && !instruction.has_target &&
	    (instruction.kind == INSTRUCTION_CALL || instruction.kind == INSTRUCTION_JUMP) &&
	    decoded.operand_count_visible)
		mark_as_indirect(text);
	return instruction;
}

struct instruction disassembler__classify_x86(bool is_64_bit, const u8 *bytes, size_t size, u64 address)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	init_decoder(&decoder, is_64_bit);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return (struct instruction){ .size = 1 };

	struct instruction instruction = { .size = decoded.length, .has_target = decoded.raw.imm[0].is_relative };

	if (instruction.has_target)
		instruction.target = address + decoded.length + (u64)decoded.raw.imm[0].value.s;
	if (decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
		instruction.kind = INSTRUCTION_CALL;
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_RET)
		instruction.kind = INSTRUCTION_RETURN;
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_JMP || instruction.has_target)
		instruction.kind = INSTRUCTION_JUMP;
	return instruction;
}

static enum instruction_kind classify_aarch64(const char *mnemonic)
{
	static const char *const jumps[] = { "b.", "br", "cbz", "cbnz", "tbz", "tbnz" };

	if (text__starts_with(mnemonic, "ret"))
		return INSTRUCTION_RETURN;
	if (text__starts_with(mnemonic, "bl"))
		return INSTRUCTION_CALL;
	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++) {
		if (text__starts_with(mnemonic, jumps[i]) && !text__equal(mnemonic, "brk"))
			return INSTRUCTION_JUMP;
	}
	return text__equal(mnemonic, "b") ? INSTRUCTION_JUMP : INSTRUCTION_PLAIN;
}

static struct instruction decode_aarch64(struct disassembler *disassembler, const u8 *bytes, size_t size, u64 address,
					 struct buffer *text)
{
	struct instruction instruction = { .size = AARCH64_SIZE };
	cs_insn *decoded;

	if (!disassembler->disassemble(disassembler->handle, bytes, size, address, 1, &decoded)) {
		buffer__format(text, ".inst  0x%08x", size < AARCH64_SIZE ? 0 : load_u32(bytes));
		return instruction;
	}

	const char *last_number = strrchr(decoded->op_str, '#');

	instruction.kind = classify_aarch64(decoded->mnemonic);
	instruction.has_target = instruction.kind != INSTRUCTION_PLAIN && last_number;
	instruction.target = instruction.has_target ? strtoull(last_number + 1, NULL, 0) : 0;
	add_text(decoded->mnemonic, strlen(decoded->mnemonic), decoded->op_str,
		 instruction.has_target ? (size_t)(last_number - decoded->op_str) : strlen(decoded->op_str), text);
	disassembler->release(decoded, 1);
	return instruction;
}

struct instruction disassembler__decode(struct disassembler *disassembler, const u8 *bytes, size_t size, u64 address,
					struct buffer *text)
{
	return (disassembler->library ? decode_aarch64 : decode_x86)(disassembler, bytes, size, address, text);
}
