#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define LOAD_STEP ((size_t)16 << 10)

/* A negative offset is the descriptor's own position. */
static int read_fully(int fd, u8 *bytes, size_t size, s64 offset, size_t *nr_read)
{
	for (*nr_read = 0; *nr_read < size;) {
		ssize_t got = offset < 0 ? read(fd, bytes + *nr_read, size - *nr_read)
					 : pread(fd, bytes + *nr_read, size - *nr_read, offset + (s64)*nr_read);

		if (got > 0)
			*nr_read += (size_t)got;
		else if (got == 0)
			break;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

int file__read(int fd, void *bytes, size_t size, size_t *nr_read)
{
	return read_fully(fd, bytes, size, -1, nr_read);
}

int file__read_at(int fd, void *bytes, size_t size, u64 offset, size_t *nr_read)
{
	*nr_read = 0;
	return offset > INT64_MAX - (u64)size ? 0 : read_fully(fd, bytes, size, (s64)offset, nr_read);
}

int file__write_parts(int fd, struct iovec *parts, int nr_parts)
{
	while (nr_parts) {
		ssize_t result = writev(fd, parts, nr_parts);

		if (result < 0 && errno != EINTR)
			return errno;
		size_t written = (size_t)MAX(result, 0);

		for (; nr_parts && written >= parts->iov_len; parts++, nr_parts--)
			written -= parts->iov_len;
		if (nr_parts) {
			parts->iov_base = (u8 *)parts->iov_base + written;
			parts->iov_len -= written;
		}
	}
	return 0;
}

int file__write(int fd, const void *bytes, size_t size)
{
	/* writev only reads, but iovec has no const. */
	union {
		const void *given;
		void *passed;
	} base = { .given = bytes };

	return size ? file__write_parts(fd, &(struct iovec){ .iov_base = base.passed, .iov_len = size }, 1) : 0;
}

int file__read_all(int fd, struct buffer *contents)
{
	int code = 0;

	contents->count = 0;
	for (size_t got = LOAD_STEP; !code && got == LOAD_STEP; contents->count += got)
		code = file__read(fd, buffer__room(contents, LOAD_STEP), LOAD_STEP, &got);
	buffer__text(contents);
	return code;
}

struct error *file__load(const char *path, struct buffer *contents)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	int open_code = errno, code = file__read_all(fd, contents);

	return code ? error__system(fd < 0 ? open_code : code, "cannot read %s", path) : NULL;
}

int file__open_regular(const char *path)
{
	return file__open_regular_at(AT_FDCWD, path);
}

int file__open_regular_at(int directory, const char *path)
{
	struct stat status;

	if (fstatat(directory, path, &status, 0) || !S_ISREG(status.st_mode))
		return -1;
	return openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int file__open_owned(int directory, const char *path, uid_t owner)
{
	AUTO_CLOSE int place = openat(directory, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FREE char *same_file = memory__format("/proc/self/fd/%d", place);
	struct stat status;

	if (place < 0 || fstat(place, &status) || !S_ISREG(status.st_mode) || (status.st_uid && status.st_uid != owner))
		return -1;
	return open(same_file, O_RDONLY | O_CLOEXEC);
}

int file__open_temporary(void)
{
	const char *folder = secure_getenv("TMPDIR");
	AUTO_FREE char *path = memory__format("%s/prof-XXXXXX", folder && *folder ? folder : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

int file__open_anonymous(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("prof", MFD_CLOEXEC);

	return fd < 0 || file__write(fd, bytes, size) ? -1 : cleanup__take_fd(&fd);
}

bool file__may_follow(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && (!S_ISLNK(status.st_mode) || !status.st_uid || status.st_uid == geteuid());
}

bool file__is_ours(const char *path)
{
	struct stat status;

	return file__may_follow(path) && !stat(path, &status) && (!status.st_uid || status.st_uid == geteuid());
}
