#include "util/object/object-files.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/file-map.h"
#include "util/base/file.h"
#include "util/base/guard.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/object/debug-info.h"
#include "util/object/debuginfod.h"
#include "util/object/elf-symbols.h"
#include "util/object/file-stamp.h"
#include "util/object/kernel-symbols.h"
#include "util/object/live-files.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Candidates are offered in turn, and the first that fits is kept. */
struct search {
	const struct object_store *store;
	const struct build_id *id;
	bool (*fits)(const struct search *search, const struct elf_file *file); /* may be NULL */
	const char *section;
	u32 checksum;
	struct elf_file *found;
	bool has_seen_another;
};

char *object_files__cache_path(const struct object_store *store, const struct build_id *id, const char *name)
{
	const char *root = secure_getenv("PERF_BUILDID_DIR"), *home = secure_getenv("HOME");
	AUTO_FREE char *cache = root ? memory__copy_string(root) : home ? memory__format("%s/.debug", home) : NULL;
	AUTO_BUFFER(text);

	if (!id->size || !cache || !(store->sources.trusts_anyone || file__is_ours(cache)))
		return NULL;
	build_id__add_text(id, &text);

	const char *digits = buffer__text(&text);

	return memory__format("%s/.build-id/%.2s/%s/%s", cache, digits, digits + 2, name);
}

static void offer(struct search *search, struct elf_file *file)
{
	if (file && (!search->id->size || build_id__equal(search->id, &file->build_id)) &&
	    (!search->fits || search->fits(search, file))) {
		search->found = file;
		return;
	}
	search->has_seen_another |= file != NULL;
	elf_file__free(file);
}

static void offer_path(struct search *search, const char *path)
{
	if (!search->found && path)
		offer(search, elf_file__open(path));
}

/* Under --symfs, and then where it is, if there is a build id to tell by. */
PRINTF_LIKE(2, 3) static void offer_rooted(struct search *search, const char *format, ...)
{
	const char *symfs = search->store->sources.options.symfs;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *path = memory__vformat(format, arguments);
	va_end(arguments);

	AUTO_FREE char *rooted = symfs ? memory__format("%s/%s", symfs, path) : NULL;

	offer_path(search, rooted);
	if (!symfs || search->id->size)
		offer_path(search, path);
}

static void offer_cached(struct search *search, const char *name)
{
	AUTO_FREE char *path = object_files__cache_path(search->store, search->id, name);

	offer_path(search, path);
}

static void offer_by_build_id(struct search *search)
{
	AUTO_BUFFER(text);

	build_id__add_text(search->id, &text);

	const char *digits = buffer__text(&text);

	if (text.count)
		offer_rooted(search, DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2);
}

static bool is_32_bit(const struct search *search, const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32;
}

static bool is_64_bit(const struct search *search, const struct elf_file *file)
{
	return !is_32_bit(search, file);
}

/* A live session cannot wait for the network. */
static void offer_fetched(struct search *search, enum debuginfod_file kind)
{
	AUTO_BUFFER(name);

	if (search->found || search->store->sources.live)
		return;
	buffer__add_text(&name, "debuginfod's file for build ID ");
	build_id__add_text(search->id, &name);
	offer(search, elf_file__adopt(debuginfod__fetch(search->id, kind), buffer__text(&name)));
}

/*
 * Judges the file at the recorded path by its inode. With a build id that is only needed because perf reads the id when
 * it finishes: a file that was replaced before then lends its id to the one that ran.
 */
static bool is_replacement(const struct object_store *store, const struct file_identity *recorded,
			   const struct elf_file *file)
{
	time_t finished_at = store->sources.finished_at;
	struct stat status;
	long generation = 0;

	if (!recorded->inode || fstat(file->fd, &status))
		return false;

	bool is_other = status.st_ino != recorded->inode ||
			(recorded->generation && !ioctl(file->fd, FS_IOC_GETVERSION, &generation) &&
			 (u32)generation != (u32)recorded->generation);

	if (!recorded->build_id.size)
		return is_other || !file_stamp__matches(recorded, &status) ||
		       (finished_at && status.st_mtime > finished_at);
	return is_other && status.st_dev == makedev(recorded->major, recorded->minor) && status.st_ctime <= finished_at;
}

static void search_file(struct search *search, const struct object *object, unsigned int parts)
{
	const struct object_sources *sources = &search->store->sources;

	offer(search, live_files__open(sources->live, &object->is.file, parts));
	if (search->found)
		return;
	offer_rooted(search, "%s", object->is.path);
	if (search->found && !sources->options.symfs &&
	    is_replacement(search->store, &object->is.file, search->found)) {
		elf_file__free(TAKE(search->found));
		search->has_seen_another = true;
		return;
	}
	offer_cached(search, "elf");
	offer_fetched(search, DEBUGINFOD_EXECUTABLE);
}

static void search_kernel(struct search *search)
{
	const struct object_sources *sources = &search->store->sources;

	offer_path(search, sources->options.vmlinux);
	if (search->found || !search->id->size)
		return;
	offer_by_build_id(search);
	offer_rooted(search, DEBUG_ROOT "/boot/vmlinux-%s", sources->kernel_release);
	offer_rooted(search, DEBUG_ROOT "/lib/modules/%s/vmlinux", sources->kernel_release);
	offer_rooted(search, "/lib/modules/%s/build/vmlinux", sources->kernel_release);
	offer_rooted(search, "/boot/vmlinux-%s", sources->kernel_release);
	offer_cached(search, "elf");
}

struct elf_file *object_files__open_binary(const struct object_store *store, struct object *object, unsigned int parts)
{
	struct search search = { .store = store, .id = &object->is.file.build_id };

	if (object->is.kind == OBJECT_FILE) {
		search_file(&search, object, parts);
		if (!search.found)
			object->problem = search.has_seen_another ? OBJECT_CHANGED : OBJECT_MISSING;
	} else if (object->is.kind == OBJECT_VDSO) {
		search.fits = object->is.anchor ? is_32_bit : is_64_bit;
		if (search.id->size || kernel_symbols__is_running_kernel(store))
			offer(&search, elf_file__open_own_vdso());
		if (!search.found)
			offer(&search,
			      elf_file__adopt(live_files__open_other_vdso(store->sources.live), object->is.path));
		offer_cached(&search, "vdso");
		if (!search.found)
			object->problem = OBJECT_OTHER_VDSO;
	} else if (object->is.kind == OBJECT_KERNEL) {
		search_kernel(&search);
	}
	return search.found;
}

static bool has_checksum(const struct elf_file *file, u32 checksum)
{
	CLEANUP(file_map__close) struct file_map map = { 0 };
	struct stat status;

	return !fstat(file->fd, &status) &&
	       !file_map__open(&map, file->fd, file->path, (u64)status.st_size, (u64)status.st_size) &&
	       libdeflate_crc32(0, map.bytes, map.size) == checksum;
}

static bool is_debug_file(const struct search *search, const struct elf_file *file)
{
	return (search->section ? elf_file__has_dwarf(file, search->section)
				: elf_file__section_of_type(file, SHT_SYMTAB) != NULL) &&
	       (search->id->size || has_checksum(file, search->checksum));
}

static const char *read_debug_link(const struct elf_file *file, u32 *checksum)
{
	GUARD_SCOPE("libdw", file->path);

	return dwelf_elf_gnu_debuglink(file->elf, checksum);
}

static size_t get_directory_length(const char *path)
{
	return (size_t)(basename(path) - path);
}

bool object_files__can_substitute(const struct object_store *store, struct object *alias, struct object *object)
{
	AUTO_ELF *alias_file = object_files__open_binary(store, alias, ELF_PART_HEADERS);
	struct stat alias_status, status;
	u32 checksum;

	if (!alias_file)
		return false;

	AUTO_ELF *file = object_files__open_binary(store, object, ELF_PART_HEADERS);

	/* With an inode too, the build id is one that perf read at the end, perhaps from the replacement. */
	if (!file)
		return object->problem != OBJECT_CHANGED || !object->is.file.build_id.size || !object->is.file.inode;
	/* strip keeps the build id. */
	if (fstat(alias_file->fd, &alias_status) || fstat(file->fd, &status) || alias_status.st_size != status.st_size)
		return false;

	size_t length = get_directory_length(object->is.path);

	/* A debuglink is relative to the directory. */
	return !read_debug_link(file, &checksum) ||
	       (length == get_directory_length(alias->is.path) && !strncmp(alias->is.path, object->is.path, length));
}

struct elf_file *object_files__open_debug_file(const struct object_store *store, const struct object *object,
					       const struct elf_file *binary, const char *section)
{
	struct search search = { .store = store, .id = &binary->build_id, .fits = is_debug_file, .section = section };
	const char *path = object->is.path, *link = read_debug_link(binary, &search.checksum);
	int length = (int)get_directory_length(path);

	offer_by_build_id(&search);
	if (link && length) {
		offer_rooted(&search, "%.*s%s", length, path, link);
		offer_rooted(&search, "%.*s.debug/%s", length, path, link);
		offer_rooted(&search, DEBUG_ROOT "%.*s%s", length, path, link);
	}
	offer_cached(&search, "debug");
	/* Nearly all code has its unwind rules in the binary. */
	if (!section || !text__equal(section, "debug_frame"))
		offer_fetched(&search, DEBUGINFOD_DEBUG_INFO);
	return search.found;
}

struct elf_file *object_files__open_shared(const struct object_store *store, const struct elf_file *file)
{
	struct build_id id;
	struct search search = { .store = store, .id = &id };
	const char *link = debug_info__shared_file(file, &id);

	if (!link)
		return NULL;

	AUTO_FREE char *descriptor = memory__format("/proc/self/fd/%d", file->fd),
		       *own_path = realpath(file->is_snapshot ? file->path : descriptor, NULL);

	if (*link == '/')
		offer_rooted(&search, "%s", link);
	else if (own_path)
		offer_rooted(&search, "%.*s%s", (int)get_directory_length(own_path), own_path, link);
	offer_by_build_id(&search);
	offer_fetched(&search, DEBUGINFOD_DEBUG_INFO);
	return search.found;
}

void object_files__list_segments(const struct object *object, const struct elf_file *binary, segment_list *segments)
{
	struct segment moved = { .offset = object->is.anchor, .size = -object->is.anchor };

	if (object->is.kind != OBJECT_KERNEL)
		elf_file__list_segments(binary, segments);
	else if (elf_symbols__find(binary, object->is.anchor_name, &moved.address))
		vector__push(segments, moved);
}
