#include "util/object/elf-symbols.h"

#include "util/base/guard.h"
#include "util/base/text.h"
#include "util/object/object-files.h"

static bool is_code(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	/* Arm and RISC-V mark code and data with labels such as $x. */
	return name[0] != '$' && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

/* For each section, the address at which it ends if it holds code, or else 0. */
static u64 *list_code_ends(const struct elf_file *file, size_t *nr_sections)
{
	GElf_Shdr header;

	if (elf_getshdrnum(file->elf, nr_sections))
		*nr_sections = 0;
	u64 *ends = NEW_ARRAY(u64, *nr_sections);

	for (size_t i = 1; i < *nr_sections; i++) {
		if (gelf_getshdr(elf_getscn(file->elf, i), &header) && (header.sh_flags & SHF_EXECINSTR))
			ends[i] = header.sh_addr + header.sh_size;
	}
	return ends;
}

static void add_symbols(const struct elf_file *file, u32 section_type, struct symbol_table *table)
{
	GUARD_SCOPE("libelf", file->path);
	Elf_Scn *section = elf_file__section_of_type(file, section_type);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	size_t nr_sections;

	if (!data || !gelf_getshdr(section, &header))
		return;
	AUTO_FREE u64 *code_ends = list_code_ends(file, &nr_sections);
	const Elf_Data *names = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);

	if (!names || !names->d_buf || !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		u64 section_end = symbol.st_shndx < nr_sections ? code_ends[symbol.st_shndx] : 0;

		if (symbol.st_value >= section_end || !symbol.st_name || symbol.st_name >= names->d_size)
			continue;
		const char *name = (const char *)names->d_buf + symbol.st_name;
		int binding = GELF_ST_BIND(symbol.st_info);
		/* The low bit marks Thumb code. */
		u64 start = file->header.e_machine == EM_ARM ? symbol.st_value & ~UINT64_C(1) : symbol.st_value;

		if (is_code(file, &symbol, name))
			vector__push(table, (struct symbol){
						    .start = start,
						    .end = symbol.st_size ? start + symbol.st_size : section_end,
						    .raw_name = name,
						    .binding = binding == STB_WEAK     ? SYMBOL_WEAK
							       : binding == STB_GLOBAL ? SYMBOL_GLOBAL
										       : SYMBOL_LOCAL,
						    .is_unsized = !symbol.st_size,
					    });
	}
}

static void place_in_object(const segment_list *segments, struct symbol_table *table)
{
	size_t kept = 0;

	for_each_item(symbol, table) {
		for_each_item(segment, segments) {
			if (symbol->start - segment->address >= segment->size)
				continue;
			symbol->start += segment->offset - segment->address;
			symbol->end += segment->offset - segment->address;
			table->items[kept++] = *symbol;
			break;
		}
	}
	table->count = kept;
}

static void read_symbols(struct object *object)
{
	const struct elf_file *binary = object->symbol_files[0], *other = object->symbol_files[1];
	GUARD_SCOPE("libelf", binary->path);
	AUTO_FREE segment_list segments = { 0 };

	add_symbols(other ? other : binary, SHT_SYMTAB, &object->symbols);
	add_symbols(binary, SHT_DYNSYM, &object->symbols);
	elf_symbols__add_plt(binary, &object->symbols);
	if (object->is.kind == OBJECT_VDSO)
		elf_symbols__follow_jumps(binary, &object->symbols);
	object_files__list_segments(object, binary, &segments);
	place_in_object(&segments, &object->symbols);
}

void elf_symbols__load(const struct object_store *store, struct object *object)
{
	struct elf_file *binary = object_files__open_binary(store, object, ELF_PART_SYMBOLS), *other = NULL;

	if (!binary)
		return;
	if (!elf_file__section_of_type(binary, SHT_SYMTAB)) {
		other = object_files__open_debug_file(store, object, binary, NULL);
		other = other ? other : elf_file__open_embedded(binary);
		if (!other && object->is.kind == OBJECT_FILE)
			object->problem = OBJECT_STRIPPED;
	}
	object->symbol_files[0] = binary;
	object->symbol_files[1] = other;
	read_symbols(object);
	symbol_table__finish(&object->symbols);
	elf_file__stop_reading(binary);
	elf_file__stop_reading(other);
}

bool elf_symbols__find(const struct elf_file *file, const char *name, u64 *address)
{
	GUARD_SCOPE("libelf", file->path);
	Elf_Scn *section = elf_file__section_of_type(file, SHT_SYMTAB);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return false;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(file->elf, header.sh_link, symbol.st_name);

		*address = symbol.st_value;
		if (found && *found && text__equal(found, name))
			return true;
	}
	return false;
}
