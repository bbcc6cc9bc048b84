#include "util/object/elf-file.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "util/base/file.h"
#include "util/base/guard.h"
#include "util/base/text.h"

#define MAX_EMBEDDED_SIZE ((size_t)256 << 20)

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void read_headers(struct elf_file *file)
{
	GUARD_SCOPE("libelf", file->path);
	Elf *elf = file->image ? elf_memory(file->image, file->image_size) : elf_begin(file->fd, ELF_C_READ, NULL);
	const void *id = NULL;

	if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file->header)) {
		elf_end(elf);
		return;
	}

	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	file->build_id = build_id__from(id, (size_t)MAX(size, 0));
	file->elf = elf;
}

static struct elf_file *begin(const char *path, int fd, void *image, size_t image_size)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	AUTO_ELF *file = NEW(struct elf_file);

	pthread_once(&started, start_libelf);
	*file = (struct elf_file){
		.path = memory__copy_string(path), .fd = fd, .image = image, .image_size = image_size
	};
	read_headers(file);
	return file->elf ? TAKE(file) : NULL;
}

struct elf_file *elf_file__adopt(int fd, const char *path)
{
	return fd < 0 ? NULL : begin(path, fd, NULL, 0);
}

struct elf_file *elf_file__open(const char *path)
{
	return elf_file__adopt(file__open_regular(path), path);
}

struct elf_file *elf_file__open_own_vdso(void)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)

	if (!header)
		return NULL;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return begin("[vdso]", -1, memcpy(memory__resize(NULL, size, 1), header, size), size);
}

struct elf_file *elf_file__open_embedded(const struct elf_file *file)
{
	GUARD_SCOPE_WITHOUT_TIMEOUT("liblzma", file->path);
	GElf_Shdr header;
	const Elf_Data *packed = elf_rawdata(elf_file__section_named(file, ".gnu_debugdata", &header), NULL);
	lzma_stream stream = LZMA_STREAM_INIT;
	AUTO_BUFFER(image);

	if (!packed || !packed->d_buf)
		return NULL;

	lzma_ret result = lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && image.count < MAX_EMBEDDED_SIZE) {
		stream.next_out = (u8 *)buffer__room(&image, packed->d_size + 1);
		stream.avail_out = image.capacity - image.count;
		result = lzma_code(&stream, LZMA_FINISH);
		image.count = (size_t)stream.total_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? begin(file->path, -1, TAKE(image.items), image.count) : NULL;
}

void elf_file__stop_reading(struct elf_file *file)
{
	if (!file || file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	cleanup__close(&file->fd);
}

void elf_file__free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	cleanup__close(&file->fd);
	free(file->image);
	free(file->path);
	free(file);
}

Elf_Scn *elf_file__section_of_type(const struct elf_file *file, u32 type)
{
	GUARD_SCOPE("libelf", file->path);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			return section;
	}
	return NULL;
}

const char *elf_file__section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(file->elf, &names) ? NULL : elf_strptr(file->elf, names, header->sh_name);

	return name ? name : "";
}

Elf_Scn *elf_file__section_named(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GUARD_SCOPE("libelf", file->path);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) && text__equal(elf_file__section_name(file, header), name))
			return section;
	}
	return NULL;
}

const char *elf_file__dwarf_name(const struct elf_file *file, const GElf_Shdr *header)
{
	const char *name = elf_file__section_name(file, header);

	name += text__starts_with(name, ".z") ? strlen(".z") : *name == '.';
	return header->sh_type != SHT_NOBITS && text__starts_with(name, "debug_") ? name : NULL;
}

bool elf_file__has_dwarf(const struct elf_file *file, const char *name)
{
	GUARD_SCOPE("libelf", file->path);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *found = gelf_getshdr(section, &header) ? elf_file__dwarf_name(file, &header) : NULL;

		if (found && text__equal(found, name))
			return true;
	}
	return false;
}

void elf_file__list_segments(const struct elf_file *file, segment_list *segments)
{
	GUARD_SCOPE("libelf", file->path);
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			vector__push(segments, (struct segment){ .offset = header.p_offset,
								 .address = header.p_vaddr,
								 .size = header.p_filesz });
	}
}
