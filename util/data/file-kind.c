#include "util/data/file-kind.h"

#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/format.h"

#define PEEK_SIZE 16
#define NOT_A_RECORDING "not a perf.data file"
#define DEFAULT_HINT "Name one that 'prof record' or 'perf record' wrote, with -i."

/* The second is DATA_MAGIC as a big-endian machine writes it. */
static const char recording_magics[][sizeof(u64) + 1] = { "PERFILE2", "2ELIFREP", DATA_FIRST_MAGIC };

static const struct foreign_format {
	const char *magic, *description;
	const char *decompressor; /* NULL unless it is a compression format */
} foreign_formats[] = {
	{ "\x1f\x8b", "gzip data", "zcat" },
	{ "\x28\xb5\x2f\xfd", "zstd data", "zstdcat" },
	{ "\3757zXZ", "xz data", "xzcat" },
	{ "BZh9", "bzip2 data", "bzcat" },
	{ "\x04\x22\x4d\x18", "lz4 data", "lz4cat" },
	{ "PK\3\4", "a zip archive" },
	{ "\177ELF", FILE_KIND_ELF },
	{ "\027\010\104tracing", "a trace-cmd file" },
	{ "DTiJ", "a jitdump file" },
	{ "JiTD", "a jitdump file" },
};

static const struct foreign_format *find_foreign_format(const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreign_formats); i++) {
		const char *magic = foreign_formats[i].magic;

		if (size >= strlen(magic) && !memcmp(start, magic, strlen(magic)))
			return &foreign_formats[i];
	}
	return NULL;
}

static bool matches_recording_magic(const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(recording_magics); i++) {
		if (!memcmp(start, recording_magics[i], size))
			return true;
	}
	return false;
}

bool file_kind__is_recording(const void *start, size_t size)
{
	return size >= sizeof(u64) && matches_recording_magic(start, sizeof(u64));
}

bool file_kind__is_magic_prefix(const void *start, size_t size)
{
	return size < sizeof(u64) && matches_recording_magic(start, size);
}

bool file_kind__is_text(const void *start, size_t size)
{
	for (const u8 *byte = start; byte < (const u8 *)start + size; byte++) {
		if (*byte < ' ' && *byte != '\n' && *byte != '\t' && *byte != '\r')
			return false;
	}
	return !find_foreign_format(start, size);
}

static const char *describe_kind(const void *start, size_t size)
{
	const struct foreign_format *format = find_foreign_format(start, size);

	if (format)
		return format->description;
	if (file_kind__is_recording(start, size))
		return "a recording";
	return file_kind__is_text(start, size) ? FILE_KIND_TEXT : "binary data";
}

struct error *file_kind__check_file(const char *path, const char *expected_kind)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	u8 start[PEEK_SIZE] = { 0 };
	size_t size = 0;
	int code = fd < 0 ? errno : file__read(fd, start, sizeof(start), &size);

	if (code)
		return error__system(code, "cannot read %s", path);

	const char *kind = describe_kind(start, size);

	return text__equal(kind, expected_kind) ? NULL : error__new("%s is %s, not %s", path, kind, expected_kind);
}

struct error *file_kind__make_error(const void *start, size_t size)
{
	const struct foreign_format *format = find_foreign_format(start, size);

	if (format && format->decompressor)
		return error__new("it is %s, " NOT_A_RECORDING ". If it holds a recording, decompress it with %s.",
				  format->description, format->decompressor);
	return error__new("it is %s, " NOT_A_RECORDING ". " DEFAULT_HINT, describe_kind(start, size));
}
