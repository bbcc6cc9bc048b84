/* Nothing but records, of which the first describe the rest. */
#include "util/data/forms.h"

#include "util/base/file.h"

/* Adds `size` bytes to the preamble and gives a cursor over them, which has overrun if the input ended. */
static struct error *read_ahead(struct data_reader *reader, u64 size, struct cursor *cursor)
{
	if (size + reader->preamble.count > MAX_METADATA_SIZE)
		return error__new("its description of itself is over the limit of %" PRIu64 " bytes",
				  MAX_METADATA_SIZE);
	char *room = buffer__room(&reader->preamble, (size_t)size);
	size_t got;
	int code = file__read(reader->fd, room, (size_t)size, &got);

	reader->preamble.count += got;
	*cursor = data_reader__cursor(reader, room, got);
	cursor->overrun = got < size;
	return code ? data_reader__failure(code) : NULL;
}

static void take_attr(struct data_reader *reader, struct cursor body)
{
	struct cursor peek = body;
	struct perf_event_attr attr;

	cursor__u32(&peek);
	u32 size = cursor__u32(&peek);

	recording__read_attr(&body, size ? size : PERF_ATTR_SIZE_VER0, &attr);
	if (!body.overrun)
		data_reader__add_event(reader, &attr, body);
}

static void take_feature(struct data_reader *reader, u64 feature, const struct cursor *data)
{
	/* A record with no data marks the end of the features. */
	if (feature < NR_FEATURES && (cursor__left(data) || feature == FEATURE_BRANCH_STACK))
		buffer__add(recording__add_feature(&reader->recording, (enum feature)feature), data->at,
			    cursor__left(data));
}

/* A pipe describes itself in the tool records that come before the first record from the kernel. */
static struct error *read_preamble(struct data_reader *reader)
{
	for (struct cursor header = { 0 }, body = { 0 };;) {
		TRY(read_ahead(reader, RECORD_HEADER_SIZE, &header));
		u32 type = cursor__u32(&header);

		cursor__u16(&header);
		u16 size = cursor__u16(&header);

		if (size < RECORD_HEADER_SIZE || type < RECORD_FIRST_TOOL_TYPE || type == RECORD_FINISHED_ROUND ||
		    type == RECORD_AUXTRACE || type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2)
			return NULL;
		TRY(read_ahead(reader, size - RECORD_HEADER_SIZE, &body));
		if (type == RECORD_ATTR) {
			take_attr(reader, body);
		} else if (type == RECORD_FEATURE) {
			u64 feature = cursor__u64(&body);

			take_feature(reader, feature, &body);
		} else if (type == RECORD_STAT_CONFIG) {
			/* `perf stat record` writes no features to a pipe. */
			recording__add_feature(&reader->recording, FEATURE_STAT);
		} else if (type == RECORD_TRACING_DATA) {
			TRY(read_ahead(reader, cursor__u32(&body), &body));
			take_feature(reader, FEATURE_TRACING_DATA, &body);
		}
	}
}

static struct error *read_pipe_records(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct data_reader *reader = CONTAINER_OF(source, struct data_reader, stream.source);
	size_t ahead = MIN(capacity, reader->preamble.count);

	memcpy(bytes, reader->preamble.items, ahead);
	vector__drop_front(&reader->preamble, ahead);
	int code = file__read(reader->fd, bytes + ahead, capacity - ahead, size);

	*size += ahead;
	source->state = *size < capacity ? SOURCE_ENDED : SOURCE_FLOWING;
	return code ? data_reader__failure(code) : NULL;
}

struct error *pipe_form__open(struct data_reader *reader)
{
	reader->is_pipe = true;
	reader->stream.source = (struct source){ .read = read_pipe_records, .start_offset = DATA_PIPE_HEADER_SIZE };
	if (reader->file_size)
		file_form__serve_records(reader, DATA_PIPE_HEADER_SIZE, reader->file_size);
	return read_preamble(reader);
}
