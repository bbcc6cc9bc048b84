#include "util/object/elf-symbols.h"

#include "util/base/table.h"

#define STUB_SIZE 16
#define AARCH64_PLT_HEADER_SIZE 32
#define X86_JUMP "\xff\x25" /* jmp *displacement(%rip) */
#define X86_JUMP_SIZE 6
#define X86_NEAR_JUMP 0xe9
#define X86_BRANCH_TARGET "\xf3\x0f\x1e\xfa" /* endbr64 */

/* A slot of the global offset table, and the function that the dynamic linker puts in it. */
struct slot {
	u64 key;
	const char *name; /* NULL for a function that is chosen at run time */
	u64 resolver;
};

typedef TABLE(struct slot) slot_table;

static void read_slots(const struct elf_file *file, const char *section_name, slot_table *slots)
{
	GElf_Shdr header, symbols_header;
	Elf_Scn *section = elf_file__section_named(file, section_name, &header);
	Elf_Scn *symbols = section ? elf_getscn(file->elf, header.sh_link) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!symbols || !gelf_getshdr(symbols, &symbols_header))
		return;
	Elf_Data *data = elf_getdata(section, NULL);

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		u64 type = GELF_R_TYPE(relocation.r_info), address = relocation.r_offset;
		int index = (int)GELF_R_SYM(relocation.r_info);

		if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_IRELATIVE &&
		    type != R_AARCH64_JUMP_SLOT && type != R_AARCH64_IRELATIVE)
			continue;
		struct slot *slot = table__intern(slots, &address);

		slot->resolver = (u64)relocation.r_addend;
		if (index && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
			slot->name = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
	}
}

static void add_stub(struct symbol_table *table, const struct slot *slot, u64 start, u64 size)
{
	AUTO_BUFFER(name);

	if (slot->name)
		buffer__add_text(&name, slot->name);
	else
		buffer__format(&name, "*ABS*+0x%" PRIx64, slot->resolver);
	buffer__add_text(&name, "@plt");
	vector__push(table, (struct symbol){ .start = start,
					     .end = start + size,
					     .raw_name = arena__copy(&table->names, name.items, name.count),
					     .binding = SYMBOL_GLOBAL });
}

/* Stubs differ between linkers and options, but each jumps through its slot. */
static void add_x86_stubs(const struct elf_file *file, const char *section_name, const slot_table *slots,
			  struct symbol_table *table)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file__section_named(file, section_name, &header);
	const Elf_Data *code = section ? elf_getdata(section, NULL) : NULL;

	if (!code || !code->d_buf)
		return;
	size_t size = header.sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;

	for (size_t offset = 0; offset + size <= code->d_size; offset += size) {
		const u8 *stub = (const u8 *)code->d_buf + offset;
		const u8 *jump = memmem(stub, size - sizeof(s32), X86_JUMP, strlen(X86_JUMP));

		if (!jump)
			continue;
		u64 next = header.sh_addr + offset + (u64)(jump - stub) + X86_JUMP_SIZE;
		u64 address = next + (u64)(s64)(s32)load_u32(jump + strlen(X86_JUMP));
		const struct slot *slot = table__find(slots, &address);

		if (slot)
			add_stub(table, slot, header.sh_addr + offset, size);
	}
}

/* Stubs follow a header in the order of their relocations. */
static void add_aarch64_stubs(const struct elf_file *file, const slot_table *slots, struct symbol_table *table)
{
	GElf_Shdr header;

	if (!slots->count || !elf_file__section_named(file, ".plt", &header) ||
	    header.sh_size < AARCH64_PLT_HEADER_SIZE)
		return;
	u64 size = (header.sh_size - AARCH64_PLT_HEADER_SIZE) / slots->count / sizeof(u64) * sizeof(u64);

	for_each_item(slot, slots)
		add_stub(table, slot, header.sh_addr + AARCH64_PLT_HEADER_SIZE + table__index(slots, slot) * size,
			 size);
}

void elf_symbols__add_plt(const struct elf_file *file, struct symbol_table *table)
{
	GElf_Shdr header;
	slot_table slots = { 0 };

	read_slots(file, ".rela.plt", &slots);
	if (file->header.e_machine == EM_X86_64) {
		if (elf_file__section_named(file, ".plt.got", &header))
			read_slots(file, ".rela.dyn", &slots);
		add_x86_stubs(file, ".plt", &slots, table);
		add_x86_stubs(file, ".plt.sec", &slots, table);
		add_x86_stubs(file, ".plt.got", &slots, table);
	} else if (file->header.e_machine == EM_AARCH64) {
		add_aarch64_stubs(file, &slots, table);
	}
	table__free(&slots);
}

void elf_symbols__follow_jumps(const struct elf_file *file, struct symbol_table *table)
{
	GElf_Shdr header;
	const Elf_Data *code = elf_getdata(elf_file__section_named(file, ".text", &header), NULL);

	for (size_t i = 0, count = table->count;
	     code && code->d_buf && file->header.e_machine == EM_X86_64 && i < count; i++) {
		struct symbol symbol = table->items[i];
		struct cursor text = cursor__over(code->d_buf, code->d_size);

		cursor__bytes(&text, symbol.start - header.sh_addr);

		struct cursor body = cursor__part(&text, symbol.end - symbol.start);

		if (cursor__left(&body) > sizeof(u32) && load_u32(body.at) == load_u32(X86_BRANCH_TARGET))
			cursor__u32(&body);
		if (cursor__u8(&body) != X86_NEAR_JUMP || cursor__left(&body) != sizeof(u32) ||
		    symbol.binding != SYMBOL_GLOBAL)
			continue;
		symbol.start = symbol.end + (u64)(s64)(s32)cursor__u32(&body);
		symbol.end = header.sh_addr + header.sh_size;
		symbol.is_unsized = true;
		vector__push(table, symbol);
	}
}
