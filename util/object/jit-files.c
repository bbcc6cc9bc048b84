#include "util/object/jit-files.h"

#include "util/base/cleanup.h"
#include "util/base/clock.h"
#include "util/base/cursor.h"
#include "util/base/file.h"

/* Also the most that is read of one line or record. */
#define READ_SIZE ((size_t)256 << 10)

#define DUMP_MAGIC 0x4a695444
#define DUMP_HEADER_SIZE 40
#define DUMP_PREFIX_SIZE 16
#define DUMP_HAS_CPU_TIMESTAMPS 1
#define MAX_HEADER_AGE (3600 * NSEC_PER_SEC)

enum {
	DUMP_CODE_LOAD,
	DUMP_CODE_MOVE
};

static struct cursor read_at(const struct jit_file *file, int fd, u64 position, u8 *bytes, size_t size)
{
	size_t got;

	file__read_at(fd, bytes, size, position, &got);

	struct cursor cursor = cursor__over(bytes, got);

	cursor.swapped = file->is_swapped;
	return cursor;
}

/* "START SIZE NAME", with the numbers in hexadecimal. */
static void parse_line(char *line, struct jit_code *code)
{
	u64 start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	const char *name = line + strspn(line, " \t");
	size_t length = strcspn(name, "\r");

	if (name > line && length)
		jit_code__add(code, start, size, 0, name, length);
}

void jit_file__read_map(struct jit_file *file, int fd, struct jit_code *code)
{
	AUTO_FREE char *bytes = memory__resize(NULL, READ_SIZE, 1);

	for (size_t size = READ_SIZE; size == READ_SIZE;) {
		char *line = bytes;

		file__read_at(fd, bytes, READ_SIZE - 1, file->position, &size);
		bytes[size++] = '\0';
		for (char *end; (end = memchr(line, '\n', (size_t)(bytes + size - line))); line = end + 1) {
			*end = '\0';
			parse_line(line, code);
		}
		file->position += line == bytes && size == READ_SIZE ? size - 1 : (size_t)(line - bytes);
		/* A last line may lack its end because it is still being written, so it is read again next time. */
		if (size < READ_SIZE)
			parse_line(line, code);
	}
}

/*
 * A dump is mapped at about the time that its header is written, which ties two clocks together. V8 puts the date in
 * the header, and there the first record must serve.
 */
static bool read_header(struct jit_file *file, int fd)
{
	u8 bytes[DUMP_HEADER_SIZE];
	struct cursor header = read_at(file, fd, 0, bytes, sizeof(bytes));
	u32 magic = cursor__u32(&header);

	file->is_swapped = header.swapped = magic == __builtin_bswap32(DUMP_MAGIC);
	cursor__u32(&header);

	u32 size = cursor__u32(&header);

	cursor__array(&header, 3, sizeof(u32));

	u64 written_at = cursor__u64(&header), flags = cursor__u64(&header);
	struct cursor first = read_at(file, fd, size, bytes, DUMP_PREFIX_SIZE);

	cursor__u64(&first);

	u64 first_time = cursor__u64(&first);

	if ((magic != DUMP_MAGIC && !file->is_swapped) || size < DUMP_HEADER_SIZE || header.overrun || first.overrun)
		return false;
	if (file->mapped_at)
		file->clock_shift =
			file->mapped_at - (first_time - written_at < MAX_HEADER_AGE ? written_at : first_time);
	file->has_no_times = flags & DUMP_HAS_CPU_TIMESTAMPS;
	file->position = size;
	return true;
}

static void parse_record(struct jit_file *file, u32 type, struct cursor body, struct jit_code *code)
{
	u64 time = cursor__u64(&body) + file->clock_shift;

	/* The pid, the tid, the address of the mapping, and where moved code was. */
	cursor__array(&body, type == DUMP_CODE_MOVE ? 3 : 2, sizeof(u64));

	u64 start = cursor__u64(&body), size = cursor__u64(&body), number = cursor__u64(&body);
	const struct dumped_function *moved = type == DUMP_CODE_MOVE ? table__find(&file->functions, &number) : NULL;
	const char *name = moved ? code->symbols.items[moved->name]->name : cursor__string(&body);
	size_t count = code->functions.count;

	if (!body.overrun)
		jit_code__add(code, start, size, file->has_no_times ? 0 : time, name, strlen(name));
	if (code->functions.count > count)
		table__intern(&file->functions, &number)->name = vector__last(&code->functions)->name;
}

void jit_file__read_dump(struct jit_file *file, int fd, struct jit_code *code)
{
	AUTO_FREE u8 *bytes = memory__resize(NULL, READ_SIZE, 1);

	if (!file->position && !read_header(file, fd))
		return;
	for (u64 start = 0; start != file->position;) {
		struct cursor rest = read_at(file, fd, start = file->position, bytes, READ_SIZE);

		while (cursor__left(&rest) >= DUMP_PREFIX_SIZE) {
			u32 type = cursor__u32(&rest), size = cursor__u32(&rest);
			struct cursor body = cursor__part(&rest, MIN(size, READ_SIZE) - 2 * sizeof(u32));

			if (size < DUMP_PREFIX_SIZE || body.overrun)
				break;
			if (type == DUMP_CODE_LOAD || type == DUMP_CODE_MOVE)
				parse_record(file, type, body, code);
			file->position += size;
		}
	}
}

void jit_file__free(struct jit_file *file)
{
	table__free(&file->functions);
}
