#include "util/data/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/default-input.h"
#include "util/data/format.h"

#define PIPE_SIZE (1 << 20)
#define COPY_STEP ((size_t)256 << 10)

static struct error *open_failure(const char *path, int code)
{
	struct error *error = error__system(code, "cannot open %s", path);

	if (code == ENOENT)
		return error__advise(error, "Make a recording with 'prof record', or name one with -i.");
	if (code == EACCES)
		return error__advise(error, "Run as the user who recorded it, or have it given to you with chown.");
	return error;
}

struct error *input__open(struct input *input, const char *path, bool force)
{
	const char *chosen_path = path ? path : default_input__choose_path();
	bool is_stdin = text__equal(chosen_path, DATA_STANDARD_STREAM);
	struct stat status;

	input->name = is_stdin ? "the standard input" : chosen_path;
	input->is_stdin = is_stdin;
	if (is_stdin && fcntl(STDIN_FILENO, F_GETFD) != 0)
		return error__new("cannot read the standard input: it is closed");
	if (is_stdin && isatty(STDIN_FILENO))
		return error__usage("-i - reads a recording from a pipe, not from a terminal");
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(input->name, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status))
		return open_failure(input->name, errno);
	if (S_ISDIR(status.st_mode)) {
		input->directory = input->fd;
		input->fd = openat(input->directory, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (input->fd < 0 || fstat(input->fd, &status))
			return error__system(errno, "%s is a directory, but not a recording: cannot open 'data' in it",
					     input->name);
	}
	if (!is_stdin && !force && status.st_uid && status.st_uid != geteuid())
		return error__new("%s belongs to another user. If you trust it, read it with -f.", input->name);
	/* The offsets in a recording count from its start, which on standard input may not be the file's. */
	input->is_seekable = S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0;
	input->size = input->is_seekable ? (u64)status.st_size : 0;
	input->modified = status.st_mtime;
	if (S_ISFIFO(status.st_mode))
		fcntl(input->fd, F_SETPIPE_SZ, PIPE_SIZE);
	return NULL;
}

struct error *input__make_seekable(struct input *input, const void *start, size_t size)
{
	if (input->is_seekable)
		return NULL;
	AUTO_CLOSE int stream = input->fd;
	AUTO_FREE u8 *step = memory__resize(NULL, COPY_STEP, 1);
	input->fd = file__open_temporary();

	int code = input->fd < 0 ? errno : 0;
	for (memcpy(step, start, size); !code && size;) {
		input->size += size;
		code = file__write(input->fd, step, size);
		if (!code)
			code = file__read(stream, step, COPY_STEP, &size);
	}
	input->is_seekable = true;
	return code ? error__system(code, "cannot copy it to a temporary file") : NULL;
}
