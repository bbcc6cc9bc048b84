#include "util/object/cfi.h"

#include <pthread.h>

#include "util/base/guard.h"
#include "util/object/dwarf-image.h"

#define MAX_OPS 256 /* in one expression */

struct cfi {
	pthread_mutex_t lock; /* libdw is not thread-safe */
	struct elf_file *file;
	segment_list segments;
	VECTOR(GElf_Shdr) stub_sections;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct dwarf_image image;
	Dwarf *dwarf;
};

static void open_tables(struct cfi *cfi)
{
	GUARD_SCOPE("libdw", cfi->file->path);

	cfi->eh_frame = dwarf_getcfi_elf(cfi->file->elf);
	cfi->dwarf = dwarf_image__open(&cfi->image);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
}

static void close_tables(struct cfi *cfi)
{
	GUARD_SCOPE("libdw", cfi->file->path);

	dwarf_cfi_end(cfi->eh_frame);
	dwarf_image__close(cfi->dwarf);
}

struct cfi *cfi__new(struct elf_file *file, const struct elf_file *frames)
{
	static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", ".init", ".fini" };
	struct cfi *cfi = NEW(struct cfi);
	GElf_Shdr header;

	cfi->file = file;
	elf_file__list_segments(file, &cfi->segments);
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++) {
		if (elf_file__section_named(file, stub_sections[i], &header))
			vector__push(&cfi->stub_sections, header);
	}
	if (frames)
		dwarf_image__load(&cfi->image, frames, (const char *const[]){ "debug_frame", NULL });
	open_tables(cfi);
	elf_file__stop_reading(file);
	return cfi;
}

void cfi__free(struct cfi *cfi)
{
	if (!cfi)
		return;
	close_tables(cfi);
	dwarf_image__free(&cfi->image);
	elf_file__free(cfi->file);
	vector__free(&cfi->segments);
	vector__free(&cfi->stub_sections);
	free(cfi);
}

/* libdw gives an undefined register no operations but a pointer to them, and one that keeps its value neither. */
static bool copy_row(Dwarf_Frame *frame, u32 nr_registers, struct buffer *out)
{
	struct cfi_row row = { 0 };
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row.is_signal_frame);

	if (return_register < 0 || (u32)return_register >= nr_registers)
		return false;
	row.return_register = (u8)return_register;
	out->count = 0;
	buffer__fill(out, 0, sizeof(row));
	for (u32 number = 0; number <= CFI_CFA; number++) {
		Dwarf_Op room[3], *ops = NULL;
		size_t count = 0;

		if (number == CFI_CFA
			    ? dwarf_frame_cfa(frame, &ops, &count)
			    : number < nr_registers && dwarf_frame_register(frame, (int)number, room, &ops, &count))
			return false;
		if (count > MAX_OPS)
			return false;
		row.is_outermost |= number == row.return_register && !count && ops;
		row.starts[number + 1] = (u16)(row.starts[number] + count);
		for (const Dwarf_Op *op = ops; count--; op++)
			buffer__add(out,
				    &(struct cfi_op){ .first = op->number,
						      .second = op->number2,
						      .offset = (u32)op->offset,
						      .code = op->atom },
				    sizeof(struct cfi_op));
	}
	memcpy(out->items, &row, sizeof(row));
	return true;
}

static bool find_row(Dwarf_CFI *table, const char *path, u64 address, u32 nr_registers, struct buffer *row)
{
	GUARD_SCOPE("libdw", path);
	AUTO_FREE Dwarf_Frame *frame = NULL;

	return !dwarf_cfi_addrframe(table, address, &frame) && copy_row(frame, nr_registers, row);
}

enum cfi_answer cfi__find(struct cfi *cfi, u64 offset, u32 nr_registers, struct buffer *row)
{
	u64 address;

	if (!segment_list__to_address(&cfi->segments, offset, &address))
		return CFI_NOTHING;
	pthread_mutex_lock(&cfi->lock);

	bool is_found = (cfi->eh_frame && find_row(cfi->eh_frame, cfi->file->path, address, nr_registers, row)) ||
			(cfi->debug_frame && find_row(cfi->debug_frame, cfi->image.path, address, nr_registers, row));

	pthread_mutex_unlock(&cfi->lock);
	for_each_item(section, &cfi->stub_sections) {
		if (!is_found && address - section->sh_addr < section->sh_size)
			return CFI_STUB;
	}
	return is_found ? CFI_ROW : CFI_NOTHING;
}
