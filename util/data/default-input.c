#include "util/data/default-input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/data/file-kind.h"
#include "util/data/format.h"
#include "util/sys/caller.h"

#define PIPE_TIMEOUT_MS 1000
#define PEEK_INTERVAL_MS 10
#define FILE_PEEK_SIZE 64

/* Copies up to `size` bytes from the pipe on standard input, which keeps them. Returns their number. */
static size_t peek_pipe(void *bytes, size_t size)
{
	int copy[2];

	if (pipe2(copy, O_CLOEXEC))
		return 0;

	ssize_t count = tee(STDIN_FILENO, copy[1], size, SPLICE_F_NONBLOCK);

	if (count > 0)
		count = read(copy[0], bytes, (size_t)count);
	close(copy[0]);
	close(copy[1]);
	return (size_t)MAX(count, 0);
}

/* For a pipe that is readable. A writer may deliver the magic number in pieces. */
static bool pipe_has_recording(void)
{
	u64 deadline = clock__now() + PIPE_TIMEOUT_MS * NSEC_PER_MSEC;
	struct pollfd hangup = { .fd = STDIN_FILENO };
	u8 start[sizeof(u64)] = { 0 };
	size_t size = peek_pipe(start, sizeof(start));

	while (file_kind__is_magic_prefix(start, size) && !hangup.revents && clock__now() < deadline) {
		poll(&hangup, 1, PEEK_INTERVAL_MS);
		size = peek_pipe(start, sizeof(start));
	}
	return file_kind__is_recording(start, size);
}

static const char *choose_default_path(enum notice_level level, const char *stdin_description)
{
	notice__post(level, "reading " DATA_DEFAULT_PATH ", not %s on standard input. To read that, use -i -.",
		     stdin_description);
	return DATA_DEFAULT_PATH;
}

static const char *choose_for_pipe(const struct stat *status)
{
	struct pollfd readable = { .fd = STDIN_FILENO, .events = POLLIN };

	if (poll(&readable, 1, PIPE_TIMEOUT_MS) > 0) {
		if (pipe_has_recording() || !caller__may_share_file(status))
			return DATA_STANDARD_STREAM;
		return choose_default_path(NOTICE_INFO, "the inherited pipe");
	}
	/* An inherited pipe may stay idle for ever. */
	if (caller__may_share_file(status))
		return choose_default_path(NOTICE_WARNING, "the idle pipe");
	notice__post(NOTICE_INFO, "waiting for the pipe. To read a file instead, name it with -i.");
	return DATA_STANDARD_STREAM;
}

/*
 * dash redirects in the shell's own process, so the caller shares the file of `prof report <FILE` too. Binary data that
 * nobody has begun to read is therefore taken to be meant for this command.
 */
static const char *choose_for_file(const struct stat *status)
{
	u8 start[FILE_PEEK_SIZE] = { 0 };
	off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	ssize_t result = pread(STDIN_FILENO, start, sizeof(start), offset);
	size_t size = (size_t)MAX(result, 0);

	if (file_kind__is_recording(start, size))
		return DATA_STANDARD_STREAM;
	if (offset == 0 && (!file_kind__is_text(start, size) || !caller__may_share_file(status)))
		return DATA_STANDARD_STREAM;
	return choose_default_path(NOTICE_INFO, "the inherited file");
}

const char *default_input__choose_path(void)
{
	struct stat status;

	/* If standard input was closed, descriptor 0 may by now be a file that prof opened. */
	if (fcntl(STDIN_FILENO, F_GETFD) != 0 || fstat(STDIN_FILENO, &status))
		return DATA_DEFAULT_PATH;
	if (S_ISFIFO(status.st_mode))
		return choose_for_pipe(&status);
	if (S_ISREG(status.st_mode))
		return choose_for_file(&status);
	if (S_ISDIR(status.st_mode))
		return DATA_STANDARD_STREAM;
	/* The two ends of a socket have different inodes, so nothing shows whether the caller holds the other one. */
	if (S_ISSOCK(status.st_mode))
		return choose_default_path(NOTICE_INFO, "the socket");
	return DATA_DEFAULT_PATH;
}
