#include "util/object/dwarf-image.h"

#include <libdeflate.h>
#include <sys/stat.h>
#include <zstd.h>

#include "util/base/cursor.h"
#include "util/base/guard.h"
#include "util/base/text.h"

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define GNU_MAGIC "ZLIB"     /* begins a .zdebug section */
#define MAX_SECTION_SIZE (UINT64_C(64) << 30)

struct section {
	size_t index;
	bool is_wanted;
	u32 method;
	u64 packed_offset, packed_size;
	u64 offset, size; /* in the image */
};
typedef VECTOR(struct section) section_list;

/* False if the section is not compressed. */
static bool read_packing(const struct elf_file *file, const GElf_Shdr *header, struct section *section)
{
	u8 bytes[sizeof(Elf64_Chdr)];
	ssize_t got = pread(file->fd, bytes, (size_t)MIN(sizeof(bytes), header->sh_size), (off_t)header->sh_offset);
	struct cursor cursor = cursor__over(bytes, (size_t)MAX(got, 0));

	if (header->sh_flags & SHF_COMPRESSED) {
		section->method = cursor__u32(&cursor);
		section->size = cursor__u32(&cursor);
		if (gelf_getclass(file->elf) == ELFCLASS64) {
			section->size = cursor__u64(&cursor);
			cursor__u32(&cursor);
		}
		cursor__u32(&cursor);
	} else if (cursor__u32(&cursor) == load_u32(GNU_MAGIC)) {
		section->method = ELFCOMPRESS_ZLIB;
		section->size = be64toh(cursor__u64(&cursor));
	} else {
		return false;
	}
	section->packed_offset = header->sh_offset + (u64)(cursor.at - bytes);
	section->packed_size = header->sh_size - (u64)(cursor.at - bytes);
	return true;
}

/* It is hidden, or libdw would open whatever it names. */
static bool is_alternate_link(const struct elf_file *file, const GElf_Shdr *header)
{
	return strstr(elf_file__section_name(file, header), "gnu_debugaltlink");
}

/* Lists the sections whose headers must change, and returns the size of the image. */
static u64 plan(const struct elf_file *file, u64 file_size, const char *const *wanted, section_list *sections)
{
	u64 end = ROUND_UP(file_size, (u64)getpagesize());
	GElf_Shdr header;

	for (Elf_Scn *found = NULL; (found = elf_nextscn(file->elf, found));) {
		const char *name = !gelf_getshdr(found, &header)      ? NULL
				   : is_alternate_link(file, &header) ? ""
								      : elf_file__dwarf_name(file, &header);
		struct section section = { .index = elf_ndxscn(found), .offset = end };

		if (!name)
			continue;
		section.is_wanted = text__is_listed(name, wanted) && header.sh_size <= file_size &&
				    header.sh_offset <= file_size - header.sh_size;
		if (section.is_wanted && !read_packing(file, &header, &section))
			continue;
		section.is_wanted &= section.size <= MAX_SECTION_SIZE;
		end += section.is_wanted ? ROUND_UP(section.size, CACHE_LINE) : 0;
		vector__push(sections, section);
	}
	return end;
}

static bool unpack(u8 *image, const char *path, const struct section *section)
{
	GUARD_SCOPE_WITHOUT_TIMEOUT(section->method == COMPRESSED_BY_ZSTD ? "libzstd" : "libdeflate", path);
	size_t size = (size_t)section->size, packed_size = (size_t)section->packed_size;

	if (section->method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(image + section->offset, size, image + section->packed_offset, packed_size) ==
		       size;

	struct libdeflate_decompressor *inflater = memory__checked(libdeflate_alloc_decompressor());
	bool is_whole = libdeflate_zlib_decompress(inflater, image + section->packed_offset, packed_size,
						   image + section->offset, size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return is_whole;
}

#define REWRITE_HEADER(Header, bytes, section, is_shown)                                                               \
	do {                                                                                                           \
		Header header_;                                                                                        \
		memcpy(&header_, bytes, sizeof(header_));                                                              \
		header_.sh_type = (is_shown) ? SHT_PROGBITS : SHT_NOBITS;                                              \
		header_.sh_flags &= ~(typeof(header_.sh_flags))SHF_COMPRESSED;                                         \
		header_.sh_offset = (typeof(header_.sh_offset))(section)->offset;                                      \
		header_.sh_size = (typeof(header_.sh_size))(section)->size;                                            \
		memcpy(bytes, &header_, sizeof(header_));                                                              \
	} while (0)

static void find_strings(struct dwarf_image *image)
{
	struct elf_file view = { .elf = elf_memory((char *)image->map.bytes, image->map.size), .path = image->path };
	GElf_Shdr header;

	if (elf_file__section_named(&view, ".debug_str", &header) && header.sh_type == SHT_PROGBITS) {
		struct cursor all = cursor__over(image->map.bytes, image->map.size);

		cursor__bytes(&all, header.sh_offset);
		image->strings = cursor__part(&all, header.sh_size);
	}
	elf_end(view.elf);
}

bool dwarf_image__load(struct dwarf_image *image, const struct elf_file *file, const char *const *wanted)
{
	GUARD_SCOPE("libelf", file->path);
	size_t header_size = gelf_fsize(file->elf, ELF_T_SHDR, 1, EV_CURRENT);
	AUTO_FREE section_list sections = { 0 };
	struct stat status;

	image->path = memory__copy_string(file->path);
	if (fstat(file->fd, &status) || file->header.e_shoff > (u64)status.st_size ||
	    file->header.e_ident[EI_DATA] != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB) ||
	    file_map__open(&image->map, file->fd, file->path, (u64)status.st_size,
			   plan(file, (u64)status.st_size, wanted, &sections)))
		return false;
	for_each_item(section, &sections) {
		u64 at = file->header.e_shoff + (u64)section->index * header_size;
		bool is_shown = section->is_wanted && unpack(image->map.bytes, file->path, section);

		if (is_shown)
			file_map__release(&image->map, (size_t)section->packed_offset, (size_t)section->packed_size);
		if (at + header_size > (u64)status.st_size)
			break;
		if (header_size == sizeof(Elf64_Shdr))
			REWRITE_HEADER(Elf64_Shdr, image->map.bytes + at, section, is_shown);
		else
			REWRITE_HEADER(Elf32_Shdr, image->map.bytes + at, section, is_shown);
	}
	find_strings(image);
	return true;
}

void dwarf_image__free(struct dwarf_image *image)
{
	file_map__close(&image->map);
	free(TAKE(image->path));
}

Dwarf *dwarf_image__open(const struct dwarf_image *image)
{
	Elf *elf = image->map.bytes ? elf_memory((char *)image->map.bytes, image->map.size) : NULL;
	Dwarf *handle = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (!handle)
		elf_end(elf);
	return handle;
}

void dwarf_image__close(Dwarf *handle)
{
	Elf *elf = dwarf_getelf(handle);

	dwarf_end(handle);
	elf_end(elf);
}
