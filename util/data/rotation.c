#include "util/data/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/notice.h"
#include "util/base/text.h"

#define OLD_SUFFIX ".old"
#define IN_PROGRESS_SUFFIX ".in-progress-"
/* Short, because the rings fill during the wait, and `flock . prof record` holds the lock throughout. */
#define DIRECTORY_LOCK_TIMEOUT (100 * NSEC_PER_MSEC)
#define LOCK_RETRY_INTERVAL_USEC 500
#define COPY_CHUNK_SIZE ((size_t)1 << 30)

void rotation__lock_file(int fd)
{
	flock(fd, LOCK_EX | LOCK_NB);
}

void rotation__unlock_file(int fd)
{
	flock(fd, LOCK_UN);
}

static bool is_in_progress(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = !lstat(path, &status) && S_ISREG(status.st_mode) ? file__open_regular(path) : -1;

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

/* Serializes the renames of all recorders in the directory of `path`, until the returned descriptor is closed. */
static int lock_directory(const char *path)
{
	AUTO_FREE char *copy = memory__copy_string(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	u64 deadline = clock__now() + DIRECTORY_LOCK_TIMEOUT;

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && clock__now() < deadline)
		usleep(LOCK_RETRY_INTERVAL_USEC);
	return fd;
}

static bool is_same_file(int fd, const char *path)
{
	struct stat of_fd, of_path;

	return !fstat(fd, &of_fd) && S_ISREG(of_fd.st_mode) && !lstat(path, &of_path) &&
	       of_fd.st_dev == of_path.st_dev && of_fd.st_ino == of_path.st_ino;
}

static const char *get_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *rotation__find_path(int fd)
{
	AUTO_FREE char *link = memory__format("/proc/self/fd/%d", fd);
	AUTO_FREE char *path = realpath(link, NULL);

	/* NFS renames an open file that is unlinked, and removes it when it is closed. */
	if (!path || !is_same_file(fd, path) || text__starts_with(get_file_name(path), ".nfs"))
		return NULL;
	return TAKE(path);
}

/* Gives the file at `path` a unique name. The caller frees `*new_path`, even on failure. */
static struct error *move_aside(const char *path, char **new_path)
{
	*new_path = memory__format("%s" IN_PROGRESS_SUFFIX "XXXXXX", path);

	AUTO_CLOSE int placeholder = mkostemp(*new_path, O_CLOEXEC);

	if (placeholder >= 0 && !rename(path, *new_path))
		return NULL;

	struct error *error = error__system(errno, "cannot move %s, which is still being recorded", path);

	if (placeholder >= 0)
		unlink(*new_path);
	return error;
}

static struct error *move_aside_if_in_progress(const char *path)
{
	AUTO_FREE char *new_path = NULL;

	if (!is_in_progress(path))
		return NULL;
	TRY(move_aside(path, &new_path));
	notice__post(NOTICE_INFO, "another recording to %s is in progress. Until it ends, its file is %s.", path,
		     new_path);
	return NULL;
}

static struct error *vacate_path(const char *path)
{
	AUTO_FREE char *old_path = memory__format("%s" OLD_SUFFIX, path);
	struct stat status;

	TRY(move_aside_if_in_progress(path));
	if (lstat(path, &status) || !status.st_size)
		return NULL;
	TRY(move_aside_if_in_progress(old_path));
	if (rename(path, old_path))
		return error__system(errno, "cannot keep the earlier %s as %s", path, old_path);
	return NULL;
}

/* The caller has locked the directory. */
static struct error *replace_path(const char *source, const char *path)
{
	TRY(error__advise(vacate_path(path), "The new recording is %s.", source));
	if (rename(source, path))
		return error__advise(error__system(errno, "cannot write %s", path), "The recording is %s.", source);
	return NULL;
}

struct error *rotation__publish(const char *source, const char *path)
{
	int directory_lock = lock_directory(path);
	struct error *error = replace_path(source, path);

	cleanup__close(&directory_lock);
	return error;
}

/* Copies the unlinked file `fd` to a new, locked file beside `path`. Sets `*copy_fd`, which is at the copy's end. */
static struct error *copy_unlinked_file(int fd, const char *path, int *copy_fd)
{
	AUTO_FREE char *link = memory__format("/proc/self/fd/%d", fd);
	AUTO_FREE char *copy_path = memory__format("%s" IN_PROGRESS_SUFFIX "XXXXXX", path);
	AUTO_CLOSE int source = open(link, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int copy = source < 0 ? -1 : mkostemp(copy_path, O_CLOEXEC);
	ssize_t result = copy < 0 ? -1 : 1;

	while (result > 0)
		result = sendfile(copy, source, NULL, COPY_CHUNK_SIZE);
	if (result < 0) {
		struct error *error = error__system(
			errno, "the recording was unlinked while in progress: cannot restore it as %s", path);

		if (copy >= 0)
			unlink(copy_path);
		return error;
	}
	notice__post(NOTICE_WARNING, "another process unlinked the recording while it was in progress: restoring it");
	rotation__lock_file(copy);
	*copy_fd = cleanup__take_fd(&copy);
	return NULL;
}

/* perf does not test the lock, and a recorder cannot test that of another user's file. Both rename to PATH.old. */
static bool is_rotated_name(const char *current_path, const char *path)
{
	const char *name = get_file_name(current_path), *original = get_file_name(path);

	if (!text__starts_with(name, original))
		return false;

	const char *suffix = name + strlen(original);

	return text__equal(suffix, OLD_SUFFIX) || strstr(suffix, IN_PROGRESS_SUFFIX);
}

/* Copies `*fd` if it is unlinked, then locks the directory of `path`, and sets `*current_path`. */
static struct error *locate_file(int *fd, const char *path, int *directory_lock, char **current_path)
{
	*directory_lock = lock_directory(path);
	*current_path = rotation__find_path(*fd);
	if (*current_path)
		return NULL;

	int copy = -1;

	cleanup__close(directory_lock);
	TRY(copy_unlinked_file(*fd, path, &copy));
	close(*fd);
	*fd = copy;
	*directory_lock = lock_directory(path);
	*current_path = rotation__find_path(*fd);
	return *current_path ? NULL : error__new("the copy of the recording to %s was unlinked too", path);
}

struct error *rotation__reclaim_path(int *fd, const char *path)
{
	AUTO_CLOSE int directory_lock = -1;
	AUTO_FREE char *current_path = NULL;

	TRY(locate_file(fd, path, &directory_lock, &current_path));
	/* The next recorder to lock the directory must find the file finished. */
	rotation__unlock_file(*fd);
	if (is_same_file(*fd, path))
		return NULL;
	if (!is_rotated_name(current_path, path)) {
		notice__post(NOTICE_WARNING, "%s was renamed while in progress: the recording is %s", path,
			     current_path);
		return NULL;
	}
	/* If the file is PATH.old, the rotation would move it from under `current_path`. */
	if (!strstr(get_file_name(current_path), IN_PROGRESS_SUFFIX)) {
		AUTO_FREE char *old_path = TAKE(current_path);

		TRY(move_aside(old_path, &current_path));
	}
	return replace_path(current_path, path);
}

struct error *rotation__move_file(int *fd, const char *path)
{
	AUTO_CLOSE int directory_lock = -1;
	AUTO_FREE char *current_path = NULL;
	struct stat status;

	TRY(locate_file(fd, path, &directory_lock, &current_path));
	if (!lstat(path, &status))
		return error__system(EEXIST, "cannot rename %s to %s", current_path, path);
	if (rename(current_path, path))
		return error__system(errno, "cannot rename %s to %s", current_path, path);
	return NULL;
}
