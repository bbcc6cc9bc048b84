/* Reads and writes that finish the job or return an errno value. */
#pragma once

#include <sys/uio.h>

#include "util/base/buffer.h"
#include "util/base/error.h"

/* Reads until `size` bytes or the end of the input. Returns 0 or an errno value. */
int file__read(int fd, void *bytes, size_t size, size_t *nr_read);
int file__read_at(int fd, void *bytes, size_t size, u64 offset, size_t *nr_read);

/* Return 0 or an errno value. file__write_parts uses up `parts`. */
int file__write(int fd, const void *bytes, size_t size);
int file__write_parts(int fd, struct iovec *parts, int nr_parts);

/* Each replaces the buffer's contents with the file's, and a NUL that is not counted. */
int file__read_all(int fd, struct buffer *contents);
MUST_CHECK struct error *file__load(const char *path, struct buffer *contents);

/* For paths that a recording names: a FIFO or a device is never opened. Returns a descriptor, or -1. */
int file__open_regular(const char *path);
int file__open_regular_at(int directory, const char *path);
/* The same for a file that must belong to `owner` or root, and must not be a link. The path is from `directory`. */
int file__open_owned(int directory, const char *path, uid_t owner);
/* A file with no name, in $TMPDIR. Returns a descriptor, or -1. */
int file__open_temporary(void);
/* A file in memory that holds a copy of `bytes`. Returns a descriptor, or -1. */
int file__open_anonymous(const void *bytes, size_t size);
/* Whether a path exists, and is not another user's link. Root must not be led by one to write to some other file. */
bool file__may_follow(const char *path);
/* Whether it is also this user's or root's. */
bool file__is_ours(const char *path);
