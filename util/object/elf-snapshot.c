#include "util/object/elf-snapshot.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/guard.h"
#include "util/base/text.h"
#include "util/object/debug-info.h"
#include "util/object/file-stamp.h"

struct file_range {
	u64 offset, size;
	unsigned int part;
};
typedef VECTOR(struct file_range) file_range_list;

struct elf_snapshot {
	u64 file_size;
	unsigned int omitted_parts;
	file_range_list ranges;
	struct buffer bytes; /* the contents of `ranges`, in order */
};

static bool is_selected(const struct file_range *range, unsigned int parts)
{
	return !(range->part & ~parts);
}

static enum elf_part classify_dwarf_section(const char *name)
{
	if (text__equal(name, "debug_frame"))
		return ELF_PART_UNWIND;
	if (debug_info__reads_section(name, false))
		return ELF_PART_INLINES;
	if (debug_info__reads_section(name, true))
		return ELF_PART_LINES;
	return ELF_PART_CODE;
}

/* ELF_PART_CODE stands for every section that is never copied. */
static enum elf_part classify_section(const struct elf_file *file, const GElf_Shdr *header)
{
	const char *name = elf_file__section_name(file, header);
	const char *dwarf_name = elf_file__dwarf_name(file, header);

	if (dwarf_name)
		return classify_dwarf_section(dwarf_name);
	if (header->sh_type == SHT_NOTE || text__equal(name, ".gnu_debuglink") ||
	    text__equal(name, ".gnu_debugaltlink"))
		return ELF_PART_HEADERS;
	if (text__starts_with(name, ".eh_frame"))
		return ELF_PART_UNWIND;
	if (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM || header->sh_type == SHT_STRTAB ||
	    text__starts_with(name, ".plt") || text__equal(name, ".rela.plt") || text__equal(name, ".rela.dyn") ||
	    text__equal(name, ".gnu_debugdata"))
		return ELF_PART_SYMBOLS;
	return ELF_PART_CODE;
}

static void add_range(file_range_list *ranges, u64 file_size, u64 offset, u64 size, enum elf_part part)
{
	if (size && offset < file_size)
		vector__push(ranges, (struct file_range){ offset, MIN(size, file_size - offset), part });
}

static void list_ranges(const struct elf_file *file, u64 file_size, file_range_list *ranges)
{
	GUARD_SCOPE("libelf", file->path);
	size_t nr_sections, nr_segments, names_index;
	GElf_Shdr header;

	/* Without section headers, libdw finds the notes and the unwind rules through any segment. */
	if (elf_getshdrnum(file->elf, &nr_sections) || !nr_sections || elf_getshdrstrndx(file->elf, &names_index) ||
	    elf_getphdrnum(file->elf, &nr_segments)) {
		add_range(ranges, file_size, 0, file_size, ELF_PART_HEADERS);
		return;
	}
	add_range(ranges, file_size, 0, sizeof(GElf_Ehdr), ELF_PART_HEADERS);
	add_range(ranges, file_size, file->header.e_phoff, gelf_fsize(file->elf, ELF_T_PHDR, nr_segments, EV_CURRENT),
		  ELF_PART_HEADERS);
	add_range(ranges, file_size, file->header.e_shoff, gelf_fsize(file->elf, ELF_T_SHDR, nr_sections, EV_CURRENT),
		  ELF_PART_HEADERS);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		add_range(ranges, file_size, header.sh_offset, header.sh_size,
			  elf_ndxscn(section) == names_index ? ELF_PART_HEADERS : classify_section(file, &header));
	}
}

static u64 sum_sizes(const file_range_list *ranges, unsigned int parts)
{
	u64 total = 0;

	/* The clamp prevents an overflow, since sections may overlap. */
	for_each_item(range, ranges) {
		if (is_selected(range, parts))
			total += MIN(range->size, ELF_SNAPSHOT_MAX_SIZE + 1);
	}
	return total;
}

u64 elf_snapshot__measure(const struct elf_file *file, unsigned int parts)
{
	AUTO_FREE file_range_list ranges = { 0 };
	struct stat status;

	if (!fstat(file->fd, &status))
		list_ranges(file, (u64)status.st_size, &ranges);
	return sum_sizes(&ranges, parts);
}

static bool copy_range(struct elf_snapshot *snapshot, int fd, const struct file_range *range)
{
	size_t size = (size_t)range->size, nr_read;

	file__read_at(fd, snapshot->bytes.items + snapshot->bytes.count, size, range->offset, &nr_read);
	snapshot->bytes.count += size;
	vector__push(&snapshot->ranges, *range);
	return nr_read == size;
}

struct elf_snapshot *elf_snapshot__new(const struct elf_file *file, unsigned int parts)
{
	CLEANUP(elf_snapshot__cleanup) struct elf_snapshot *snapshot = NEW(struct elf_snapshot);
	AUTO_FREE file_range_list ranges = { 0 };
	struct stat before, after;

	if (fstat(file->fd, &before))
		return NULL;
	snapshot->file_size = (u64)before.st_size;
	snapshot->omitted_parts = ELF_PART_CODE;
	list_ranges(file, snapshot->file_size, &ranges);

	u64 size = sum_sizes(&ranges, parts);

	if (size > ELF_SNAPSHOT_MAX_SIZE)
		return NULL;
	vector__reserve(&snapshot->bytes, (size_t)size);
	for_each_item(range, &ranges) {
		if (!is_selected(range, parts))
			snapshot->omitted_parts |= range->part;
		else if (!copy_range(snapshot, file->fd, range))
			return NULL;
	}
	if (fstat(file->fd, &after) || file_stamp__compute(&after) != file_stamp__compute(&before))
		return NULL;
	return TAKE(snapshot);
}

void elf_snapshot__free(struct elf_snapshot *snapshot)
{
	if (!snapshot)
		return;
	vector__free(&snapshot->ranges);
	buffer__free(&snapshot->bytes);
	free(snapshot);
}

size_t elf_snapshot__get_size(const struct elf_snapshot *snapshot)
{
	return snapshot->bytes.count;
}

struct elf_file *elf_snapshot__open(const struct elf_snapshot *snapshot, unsigned int parts, const char *path)
{
	if (parts & snapshot->omitted_parts)
		return NULL;

	AUTO_CLOSE int fd = memfd_create("prof-snapshot", MFD_CLOEXEC);
	const char *bytes = snapshot->bytes.items;

	if (fd < 0 || ftruncate(fd, (off_t)snapshot->file_size))
		return NULL;
	for_each_item(range, &snapshot->ranges) {
		if (is_selected(range, parts) &&
		    (lseek(fd, (off_t)range->offset, SEEK_SET) < 0 || file__write(fd, bytes, (size_t)range->size)))
			return NULL;
		bytes += range->size;
	}

	struct elf_file *file = elf_file__adopt(cleanup__take_fd(&fd), path);

	if (file)
		file->is_snapshot = true;
	return file;
}

bool elf_snapshot__detach_file(struct elf_file **file, unsigned int parts)
{
	if (!*file || (*file)->is_snapshot || (*file)->image)
		return true;

	CLEANUP(elf_snapshot__cleanup) struct elf_snapshot *snapshot = elf_snapshot__new(*file, parts);
	struct elf_file *copy = snapshot ? elf_snapshot__open(snapshot, parts, (*file)->path) : NULL;

	if (!copy)
		return false;
	elf_file__free(*file);
	*file = copy;
	return true;
}
