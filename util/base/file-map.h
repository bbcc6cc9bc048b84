/*
 * A private, writable mapping of a file. A page that cannot be read, because the file was truncated or after an I/O
 * error, reads as zeros, and a warning names the file when the mapping is closed.
 */
#pragma once

#include "util/base/types.h"

struct file_map {
	u8 *bytes; /* NULL if there is none */
	size_t size;
	struct mapped_range *range; /* private */
};

/* Maps `file_size` bytes of `fd`, followed by zeros up to `size`. `path` is for messages. Returns 0 or an errno value.
 */
int file_map__open(struct file_map *map, int fd, const char *path, u64 file_size, u64 size);
void file_map__close(struct file_map *map);
/* Gives back the memory of the whole pages in a part that is no longer needed. Changes to them are lost. */
void file_map__release(const struct file_map *map, size_t offset, size_t size);
