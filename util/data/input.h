/* Finds and opens the file or stream that holds a recording. */
#pragma once

#include <time.h>

#include "util/base/error.h"

struct input {
	const char *name; /* for messages */
	int fd;
	int directory; /* that holds the file and the rest of the recording, or -1 */
	bool is_stdin, is_seekable;
	u64 size; /* 0 for a stream */
	time_t modified;
};

/* data_reader__open says what `path` and `force` mean. */
MUST_CHECK struct error *input__open(struct input *input, const char *path, bool force);

/* Copies a stream to an unnamed temporary file. `start` is what has been read from it already. */
MUST_CHECK struct error *input__make_seekable(struct input *input, const void *start, size_t size);

static inline void input__close(struct input *input)
{
	cleanup__close(&input->fd);
	cleanup__close(&input->directory);
}
