#include "util/object/mapped-file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/object/elf-file.h"
#include "util/object/file-stamp.h"
#include "util/sys/kernel-files.h"

static bool matches_mapping(int fd, const struct mmap_record *mmap)
{
	struct stat status;

	if (!mmap->file.build_id.size)
		return !fstat(fd, &status) && status.st_ino == mmap->file.inode &&
		       file_stamp__matches(&mmap->file, &status);

	AUTO_ELF *file = elf_file__adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), mmap->path);

	return file && build_id__equal(&file->build_id, &mmap->file.build_id);
}

PRINTF_LIKE(2, 3) static int open_if_mapped(const struct mmap_record *mmap, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *path = memory__vformat(format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = file__open_regular(path);

	return fd >= 0 && matches_mapping(fd, mmap) ? cleanup__take_fd(&fd) : -1;
}

/* map_files needs root, and only it and exe reach an unlinked file. */
int mapped_file__open(const struct mmap_record *mmap, s32 parent_pid)
{
	const char *proc = procfs__root();
	int fd = open_if_mapped(mmap, "%s/%d/root%s", proc, mmap->pid, mmap->path);

	if (fd < 0)
		fd = open_if_mapped(mmap, "%s/%d/map_files/%" PRIx64 "-%" PRIx64, proc, mmap->pid, mmap->start,
				    mmap->start + mmap->size);
	if (fd < 0)
		fd = open_if_mapped(mmap, "%s/%d/exe", proc, mmap->pid);
	if (fd < 0)
		fd = open_if_mapped(mmap, "%s", mmap->path);
	if (fd < 0 && parent_pid)
		fd = open_if_mapped(mmap, "%s/%d/root%s", proc, parent_pid, mmap->path);
	return fd;
}

bool mapped_file__is_at_path(const struct mmap_record *mmap)
{
	AUTO_CLOSE int fd = open_if_mapped(mmap, "%s", mmap->path);

	return fd >= 0;
}
