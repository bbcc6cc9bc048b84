#include "util/data/reader.h"

#include "util/base/file.h"
#include "util/data/file-kind.h"
#include "util/data/forms.h"
#include "util/data/input.h"
#include "util/data/rewriter.h"

static struct error *make_empty_input_error(const struct input *input)
{
	if (input->is_stdin && !input->is_seekable)
		return error__new(
			"it is empty: the command that writes to it may have failed. To read a file, name it with -i.");
	return error__new("it is empty. Make a recording with 'prof record'.");
}

static struct error *identify(struct data_reader *reader, const u8 *start, size_t size)
{
	struct cursor cursor = cursor__over(start, size);
	u64 magic = cursor__u64(&cursor);

	reader->recording.swapped = cursor.swapped = magic == __builtin_bswap64(DATA_MAGIC);
	if (!file_kind__is_recording(start, size) && !file_kind__is_magic_prefix(start, size))
		return file_kind__make_error(start, size);
	reader->header.size = cursor__u64(&cursor);
	if (reader->header.size < DATA_PIPE_HEADER_SIZE)
		return error__new("it is cut short or damaged: its header is incomplete");
	return NULL;
}

struct twin {
	struct source source;
	struct file_stream stream;
	struct rewriter *rewriter;
};

static struct error *read_twin(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct source *inner = rewriter__source(CONTAINER_OF(source, struct twin, source)->rewriter);
	struct error *error = inner->read(inner, bytes, capacity, size);

	source->state = inner->state;
	return error;
}

static void close_twin(struct source *source)
{
	struct twin *twin = CONTAINER_OF(source, struct twin, source);

	rewriter__free(twin->rewriter);
	free(twin);
}

static struct source *open_twin(struct source *source)
{
	const struct data_reader *reader = source->owner;
	struct twin *twin = NEW(struct twin);

	twin->stream.source = reader->stream.source;
	twin->stream.source.state = SOURCE_FLOWING;
	twin->stream.source.may_end_midway = true;
	twin->rewriter = rewriter__new(&twin->stream.source, &reader->recording, reader->directory);
	twin->source = (struct source){ .read = read_twin, .close_twin = close_twin, .may_end_midway = true };
	return &twin->source;
}

struct error *data_reader__check_is_sampled(const struct data_reader *reader)
{
	if (!reader->recording.has_feature[FEATURE_STAT])
		return NULL;
	return error__new("it holds the counts of 'perf stat record', not samples. Read it with 'perf stat report'.");
}

static struct error *read_description(struct data_reader *reader, struct input *input)
{
	u8 start[DATA_PIPE_HEADER_SIZE] = { 0 };
	size_t size;
	int code = file__read(input->fd, start, sizeof(start), &size);

	if (code)
		return data_reader__failure(code);
	if (!size)
		return make_empty_input_error(input);
	TRY(identify(reader, start, size));
	if (reader->header.size != DATA_PIPE_HEADER_SIZE)
		TRY(input__make_seekable(input, start, size));
	reader->fd = input->fd;
	reader->file_size = input->size;
	reader->modified = input->modified;
	reader->directory = input->directory;
	input->fd = input->directory = -1;
	TRY(reader->header.size == DATA_PIPE_HEADER_SIZE ? pipe_form__open(reader) : file_form__open(reader));
	/* From here on a file is read with pread(). The next command may share the offset of standard input. */
	if (input->is_seekable)
		lseek(reader->fd, 0, SEEK_SET);

	struct error *error = recording__interpret(&reader->recording);

	/* Events that only count need not have the ids that samples need. */
	if (error)
		return error__first(data_reader__check_is_sampled(reader), error);
	if (reader->recording.has_feature[FEATURE_DIR_FORMAT] && reader->directory < 0)
		return error__new("it is one file of a recording that is a directory. Name the directory.");
	/* Without its features, a file does not say whether it is compressed. */
	if (rewriter__is_needed(&reader->recording) || reader->directory >= 0 || reader->is_cut_short ||
	    (!reader->is_pipe && !reader->header.features[0]) || reader->stream.source.may_end_midway)
		reader->rewriter = rewriter__new(&reader->stream.source, &reader->recording, reader->directory);
	reader->source = reader->rewriter ? rewriter__source(reader->rewriter) : &reader->stream.source;
	if (reader->rewriter && reader->file_size) {
		reader->source->owner = reader;
		reader->source->open_twin = open_twin;
	}
	return NULL;
}

struct error *data_reader__open(const char *path, bool force, struct data_reader **result)
{
	CLEANUP(data_reader__cleanup) struct data_reader *reader = NEW(struct data_reader);
	CLEANUP(input__close) struct input input = { .fd = -1, .directory = -1 };

	reader->fd = reader->directory = -1;
	TRY(input__open(&input, path, force));
	reader->recording.name = input.name;
	TRY(error__prefix(read_description(reader, &input), "%s", input.name));
	*result = TAKE(reader);
	return NULL;
}

bool data_reader__is_recording(const char *path)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	u64 magic = 0;

	return fd >= 0 && read(fd, &magic, sizeof(magic)) > 0 && file_kind__is_recording(&magic, sizeof(magic));
}

struct error *data_reader__check_whole(const struct data_reader *reader)
{
	if (!reader->is_cut_short)
		return NULL;
	return error__new("%s is cut short at %" PRIu64 " bytes: what followed is missing. Copy it again.",
			  reader->recording.name, reader->file_size);
}

void data_reader__free(struct data_reader *reader)
{
	if (!reader)
		return;
	rewriter__free(reader->rewriter);
	cleanup__close(&reader->fd);
	cleanup__close(&reader->directory);
	buffer__free(&reader->preamble);
	recording__free(&reader->recording);
	free(reader);
}
