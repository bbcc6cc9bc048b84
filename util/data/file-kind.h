/* Recognizes a recording, and the other kinds of file that users mistake for one, by their first bytes. */
#pragma once

#include "util/base/error.h"

/* Whether the `size` bytes at `start` begin with the magic number of a recording, in either byte order. */
bool file_kind__is_recording(const void *start, size_t size);
/* Whether they are fewer than a magic number has, but more bytes could complete one. */
bool file_kind__is_magic_prefix(const void *start, size_t size);
/* Whether they look like text, and match no binary format. */
bool file_kind__is_text(const void *start, size_t size);

#define FILE_KIND_ELF "an ELF file"
#define FILE_KIND_TEXT "text"

/* An error that names the kind of the regular file at `path`, unless it is `expected_kind`, one of those above. */
MUST_CHECK struct error *file_kind__check_file(const char *path, const char *expected_kind);
/* For an input that is not a recording: an error that names its kind. */
MUST_CHECK struct error *file_kind__make_error(const void *start, size_t size);
