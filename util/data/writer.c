#include "util/data/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/packer.h"
#include "util/data/rotation.h"

struct data_writer {
	struct recording *recording;
	const char *path; /* as the user gave it */
	char *temporary_path, *final_path;
	int fd;
	bool is_pipe;
	struct data_header header;
	u64 size, size_at_round;
	struct packer *packer; /* or NULL */
	struct buffer packed;
	struct buffer checkpoint; /* the record that ends each round of a file */
};

static struct error *write_failure(const struct data_writer *writer, int code)
{
	return error__system(code, "cannot write %s", writer->path);
}

static void create_temporary(struct data_writer *writer)
{
	AUTO_FREE char *path = writer->final_path ? memory__format("%s.XXXXXX", writer->final_path) : NULL;

	writer->fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	if (writer->fd >= 0)
		writer->temporary_path = TAKE(path);
}

bool data_writer__makes_file(const char *path)
{
	struct stat status;

	return !text__equal(path, DATA_STANDARD_STREAM) &&
	       (!file__may_follow(path) || stat(path, &status) || S_ISREG(status.st_mode));
}

static struct error *create_output(struct data_writer *writer)
{
	bool exists = file__may_follow(writer->path) && !access(writer->path, F_OK);

	if (text__equal(writer->path, DATA_STANDARD_STREAM)) {
		if (isatty(STDOUT_FILENO))
			return error__usage("-o - writes binary data: send it into a pipe or a file, not a terminal");
		writer->path = "the standard output";
		writer->is_pipe = true;
		writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		writer->final_path = rotation__find_path(writer->fd);
	} else if (!data_writer__makes_file(writer->path)) {
		writer->is_pipe = true;
		writer->fd = open(writer->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		writer->final_path = exists ? realpath(writer->path, NULL) : memory__copy_string(writer->path);
		create_temporary(writer);
	}
	if (writer->fd < 0)
		return error__advise(write_failure(writer, errno), "Choose another file with -o.");
	if (writer->final_path)
		rotation__lock_file(writer->fd);
	return NULL;
}

/*
 * The table of features must follow the data, which grows. So each round ends in a record that is also
 * such a table, of copies that lie before the data. Its header is the entry of a feature that no reader looks at. The
 * file's header, written last, ends the data just before the newest one, so the file is whole at every moment.
 */
static void add_early_features(struct data_writer *writer, struct buffer *out)
{
	const struct recording *recording = writer->recording;
	size_t start = record__begin(&writer->checkpoint, RECORD_EVENT_TYPE, 0);

	buffer__add_u64(&writer->checkpoint, 0);
	writer->header.features[0] = 1 << FEATURE_UNFINISHED;
	/* One that is left from the file before is about that file's samples. */
	for (size_t i = FEATURE_TRACING_DATA; i < NR_FEATURES; i++) {
		if (!recording->has_feature[i] || i == FEATURE_SAMPLE_TIME)
			continue;
		buffer__add(&writer->checkpoint, &(struct data_section){ out->count, recording->features[i].count },
			    sizeof(struct data_section));
		buffer__add(out, recording->features[i].items, recording->features[i].count);
		writer->header.features[i / 64] |= UINT64_C(1) << i % 64;
	}
	buffer__fill(out, 0, ROUND_UP(out->count, sizeof(u64)) - out->count);
	buffer__add(&writer->checkpoint, writer->header.features, sizeof(writer->header.features));
	record__end(&writer->checkpoint, start);
}

static void add_file_start(struct data_writer *writer, struct buffer *out)
{
	const struct event_list *events = &writer->recording->events;
	struct data_header *header = &writer->header;
	struct data_section ids = { .offset = sizeof(*header) };

	recording__describe_events(writer->recording, SIZE_MAX);
	buffer__fill(out, 0, sizeof(*header));
	for_each_item(event, events)
		buffer__add(out, (*event)->ids.items, (*event)->ids.count * sizeof(u64));
	header->attrs.offset = out->count;
	for_each_item(event, events) {
		ids = (struct data_section){ .offset = ids.offset + ids.size,
					     .size = (*event)->ids.count * sizeof(u64) };
		buffer__add(out, &(*event)->attr, sizeof((*event)->attr));
		buffer__add(out, &ids, sizeof(ids));
	}
	header->size = sizeof(*header);
	header->attr_size = sizeof(struct perf_event_attr) + sizeof(ids);
	header->attrs.size = out->count - header->attrs.offset;
	add_early_features(writer, out);
	header->data.offset = out->count;
	/* To perf, data of no size means that there are no features. So the data is one checkpoint, and another
	 * follows. */
	header->data.size = writer->checkpoint.count;
	for (int i = 0; i < 2; i++)
		buffer__add(out, writer->checkpoint.items, writer->checkpoint.count);
	memcpy(out->items, header, sizeof(*header));
}

static struct error *add_attr_record(const struct event_list *events, const struct event *event, struct buffer *out)
{
	size_t max_ids = (RECORD_MAX_SIZE - RECORD_HEADER_SIZE - sizeof(event->attr)) / sizeof(u64);
	size_t start = record__begin(out, RECORD_ATTR, 0);

	/* Ids only serve to tell events apart. */
	if (event->ids.count > max_ids && events->count > 1)
		return error__new("the pipe form cannot hold several events on this many threads. Record to a file.");
	buffer__add(out, &event->attr, sizeof(event->attr));
	buffer__add(out, event->ids.items, MIN(event->ids.count, max_ids) * sizeof(u64));
	record__end(out, start);
	return NULL;
}

static void add_feature_record(enum feature feature, const struct buffer *data, struct buffer *out)
{
	size_t padded = ROUND_UP(data->count, sizeof(u64)), start;

	/* It is made of records already. */
	if (feature == FEATURE_BUILD_ID) {
		buffer__add(out, data->items, data->count);
		return;
	}
	if (feature == FEATURE_TRACING_DATA) {
		start = record__begin(out, RECORD_TRACING_DATA, 0);
		buffer__add_u32(out, (u32)padded);
		buffer__add_u32(out, 0);
		record__end(out, start);
	} else if (padded + RECORD_HEADER_SIZE + sizeof(u64) <= RECORD_MAX_SIZE) {
		start = record__begin(out, RECORD_FEATURE, 0);
		buffer__add_u64(out, feature);
	} else {
		return;
	}
	buffer__add(out, data->items, data->count);
	buffer__fill(out, 0, padded - data->count);
	if (feature != FEATURE_TRACING_DATA)
		record__end(out, start);
}

static struct error *add_pipe_start(struct recording *recording, struct buffer *out)
{
	recording__describe_events(recording, 1);
	buffer__add_u64(out, DATA_MAGIC);
	buffer__add_u64(out, DATA_PIPE_HEADER_SIZE);
	for_each_item(event, &recording->events)
		TRY(add_attr_record(&recording->events, *event, out));
	for (enum feature feature = FEATURE_TRACING_DATA; feature < NR_FEATURES; feature++) {
		if (recording->has_feature[feature])
			add_feature_record(feature, &recording->features[feature], out);
	}
	return NULL;
}

static struct error *write_parts(struct data_writer *writer, struct iovec *parts, int nr_parts)
{
	u64 size = 0;

	for (int i = 0; i < nr_parts; i++)
		size += parts[i].iov_len;

	int code = size ? file__write_parts(writer->fd, parts, nr_parts) : 0;

	if (!code) {
		writer->size += size;
		return NULL;
	}
	if (!writer->is_pipe && !ftruncate(writer->fd, (off_t)writer->size))
		lseek(writer->fd, (off_t)writer->size, SEEK_SET);
	return write_failure(writer, code);
}

static struct error *write_plain(struct data_writer *writer, struct buffer *bytes)
{
	return write_parts(writer, &(struct iovec){ .iov_base = bytes->items, .iov_len = bytes->count }, 1);
}

struct error *data_writer__write(struct data_writer *writer, struct iovec *parts, int nr_parts)
{
	if (!writer->packer)
		return write_parts(writer, parts, nr_parts);
	writer->packed.count = 0;
	for (int i = 0; i < nr_parts; i++)
		TRY(packer__add(writer->packer, parts[i].iov_base, parts[i].iov_len, &writer->packed));
	return write_plain(writer, &writer->packed);
}

struct error *data_writer__write_buffer(struct data_writer *writer, struct buffer *records)
{
	return data_writer__write(writer, &(struct iovec){ .iov_base = records->items, .iov_len = records->count }, 1);
}

static void describe_compression(struct data_writer *writer)
{
	if (writer->packer)
		packer__describe(writer->packer, recording__add_feature(writer->recording, FEATURE_COMPRESSED));
}

struct error *data_writer__open(const char *path, struct recording *recording, u32 compression,
				struct data_writer **result)
{
	CLEANUP(data_writer__cleanup) struct data_writer *writer = NEW(struct data_writer);
	AUTO_BUFFER(start);

	*writer = (struct data_writer){ .recording = recording, .path = path, .fd = -1, .header.magic = DATA_MAGIC };
	TRY(create_output(writer));
	writer->packer = compression ? packer__new(compression) : NULL;
	describe_compression(writer);
	if (writer->is_pipe)
		TRY(add_pipe_start(recording, &start));
	else
		add_file_start(writer, &start);

	struct error *error = write_plain(writer, &start);

	/* The command runs whenever the reader of the pipe leaves. The next write reports EPIPE again. */
	if (error && error->code != EPIPE)
		return error;
	error__free(error);
	writer->size_at_round = writer->size;
	*result = TAKE(writer);
	return NULL;
}

struct error *data_writer__publish(struct data_writer *writer)
{
	if (!writer->temporary_path)
		return NULL;
	AUTO_FREE char *temporary_path = TAKE(writer->temporary_path);

	return rotation__publish(temporary_path, writer->final_path);
}

struct error *data_writer__reclaim_path(struct data_writer *writer)
{
	return writer->final_path ? rotation__reclaim_path(&writer->fd, writer->final_path) : NULL;
}

const char *data_writer__path(const struct data_writer *writer)
{
	return writer->final_path;
}

struct error *data_writer__rename(struct data_writer *writer, const char *path)
{
	return rotation__move_file(&writer->fd, path);
}

static struct error *write_header(struct data_writer *writer)
{
	if (pwrite(writer->fd, &writer->header, sizeof(writer->header), 0) != sizeof(writer->header))
		return write_failure(writer, errno);
	return NULL;
}

struct error *data_writer__end_round(struct data_writer *writer)
{
	struct perf_event_header round = { .type = RECORD_FINISHED_ROUND, .size = sizeof(round) };
	struct iovec parts[] = { { &round, sizeof(round) }, { writer->checkpoint.items, writer->checkpoint.count } };

	if (writer->size == writer->size_at_round)
		return NULL;
	TRY(write_parts(writer, parts, writer->is_pipe ? 1 : 2));
	writer->size_at_round = writer->size;
	writer->header.data.size = writer->size - writer->checkpoint.count - writer->header.data.offset;
	return writer->is_pipe ? NULL : write_header(writer);
}

struct error *data_writer__finish(struct data_writer *writer)
{
	const struct recording *recording = writer->recording;
	struct data_section section = { .offset = writer->size };
	AUTO_BUFFER(out);

	if (writer->is_pipe)
		return NULL;
	writer->header.data.size = writer->size - writer->header.data.offset;
	memset(writer->header.features, 0, sizeof(writer->header.features));
	describe_compression(writer);
	for (size_t i = 0; i < NR_FEATURES; i++)
		section.offset += recording->has_feature[i] ? sizeof(section) : 0;
	for (size_t i = 0; i < NR_FEATURES; i++) {
		if (!recording->has_feature[i])
			continue;
		section = (struct data_section){ .offset = section.offset + section.size,
						 .size = recording->features[i].count };
		buffer__add(&out, &section, sizeof(section));
		writer->header.features[i / 64] |= UINT64_C(1) << i % 64;
	}
	for (size_t i = 0; i < NR_FEATURES; i++)
		buffer__add(&out, recording->features[i].items, recording->features[i].count);
	TRY(write_plain(writer, &out));
	return write_header(writer);
}

char *data_writer__readable_path(const struct data_writer *writer)
{
	return writer->is_pipe ? NULL : memory__format("/proc/self/fd/%d", writer->fd);
}

struct error *data_writer__add_names(struct data_writer *writer, struct buffer *section)
{
	u64 size = section->count;

	return write_parts(writer, (struct iovec[]){ { &size, sizeof(size) }, { section->items, section->count } }, 2);
}

u64 data_writer__size(const struct data_writer *writer)
{
	return writer->size;
}

void data_writer__free(struct data_writer *writer)
{
	if (!writer)
		return;
	/* Another process may share the standard output's lock. */
	if (writer->final_path)
		rotation__unlock_file(writer->fd);
	cleanup__close(&writer->fd);
	if (writer->temporary_path)
		unlink(writer->temporary_path);
	free(writer->temporary_path);
	free(writer->final_path);
	packer__free(writer->packer);
	buffer__free(&writer->packed);
	buffer__free(&writer->checkpoint);
	free(writer);
}
