/* A header that points at the events and the data, which a table of features follows. */
#include "util/data/forms.h"

#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/notice.h"
#include "util/object/stored-names.h"

static struct error *read_section(struct data_reader *reader, struct data_section section, const char *what,
				  struct buffer *bytes)
{
	if (section.size > reader->file_size || section.offset > reader->file_size - section.size)
		return error__new("it is cut short or damaged: its %s lie past its end", what);
	if (section.size > MAX_METADATA_SIZE)
		return error__new("its %s take %" PRIu64 " bytes, over the limit of %" PRIu64, what, section.size,
				  MAX_METADATA_SIZE);
	bytes->count = 0;
	int code = file__read_at(reader->fd, buffer__room(bytes, (size_t)section.size), (size_t)section.size,
				 section.offset, &bytes->count);

	return code ? data_reader__failure(code) : NULL;
}

static struct data_section parse_section(struct cursor *cursor)
{
	u64 offset = cursor__u64(cursor);

	return (struct data_section){ .offset = offset, .size = cursor__u64(cursor) };
}

static struct error *read_events(struct data_reader *reader)
{
	u64 entry_size = reader->header.attr_size, ids_size = 0;
	AUTO_BUFFER(entries);
	AUTO_BUFFER(ids);

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct data_section))
		return error__new("its header is damaged: an event takes %" PRIu64 " bytes", entry_size);
	TRY(read_section(reader, reader->header.attrs, "events", &entries));
	for (struct cursor cursor = data_reader__cursor(reader, entries.items, entries.count);
	     cursor__left(&cursor) >= entry_size && reader->recording.events.count <= MAX_EVENTS;) {
		struct perf_event_attr attr;

		recording__read_attr(&cursor, entry_size - sizeof(struct data_section), &attr);
		TRY(read_section(reader, parse_section(&cursor), "event ids", &ids));
		ids_size += ids.count;
		if (ids_size > reader->file_size)
			return error__new("it is damaged: its events' ids overlap");
		data_reader__add_event(reader, &attr, data_reader__cursor(reader, ids.items, ids.count));
	}
	return NULL;
}

/* They follow the last feature. With a feature bit of their own, they would crash perf inject. */
static bool read_names(struct data_reader *reader, u64 offset)
{
	struct data_section start = { .offset = offset, .size = sizeof(u64) + strlen(STORED_NAMES_MAGIC) };
	AUTO_BUFFER(bytes);

	if (!error__succeeded(read_section(reader, start, "names", &bytes)) || bytes.count < start.size ||
	    memcmp(bytes.items + sizeof(u64), STORED_NAMES_MAGIC, strlen(STORED_NAMES_MAGIC)) != 0)
		return true;

	struct cursor cursor = data_reader__cursor(reader, bytes.items, bytes.count);

	return error__succeeded(read_section(reader,
					     (struct data_section){ offset + sizeof(u64), cursor__u64(&cursor) },
					     "names", &reader->recording.names));
}

/* Features follow the data, so in a file that was cut short they are the first to go. */
static bool read_features(struct data_reader *reader, u64 table)
{
	struct data_section entry = { .offset = table, .size = sizeof(entry) };
	u64 total = 0, end = 0;
	AUTO_BUFFER(bytes);

	for (enum feature feature = 0; feature < NR_FEATURES; feature++) {
		if (!(reader->header.features[feature / 64] >> feature % 64 & 1))
			continue;
		if (!error__succeeded(read_section(reader, entry, "features", &bytes)))
			return false;

		struct cursor cursor = data_reader__cursor(reader, bytes.items, bytes.count);
		struct data_section section = parse_section(&cursor);

		/* Features do not overlap, so together they fit the file. */
		total += MIN(section.size, reader->file_size);
		if (feature != FEATURE_UNFINISHED &&
		    (total > reader->file_size ||
		     !error__succeeded(read_section(reader, section, "features",
						    recording__add_feature(&reader->recording, feature)))))
			return false;
		entry.offset += entry.size;
		end = feature == FEATURE_UNFINISHED ? end : MAX(end, section.offset + section.size);
	}
	return end <= entry.offset || read_names(reader, end);
}

static void parse_feature_bits(struct data_reader *reader, struct cursor cursor)
{
	struct cursor as_halves = cursor;
	u64 *bits = reader->header.features;

	for (size_t i = 0; i < ARRAY_SIZE(reader->header.features); i++)
		bits[i] = cursor__u64(&cursor);
	if (!cursor.swapped || (u32)bits[0])
		return;
	/* The bitmap is an array of the writer's longs, and the first 32 features are never all absent. */
	for (size_t i = 0; i < 2 * ARRAY_SIZE(reader->header.features); i++)
		bits[i / 2] = (i % 2 ? bits[i / 2] : 0) | (u64)cursor__u32(&as_halves) << i % 2 * 32;
}

/* The data of prof's own files begins with a table of the features that were known then, and their bitmap. */
static void read_early_features(struct data_reader *reader)
{
	struct data_section first = { .offset = reader->header.data.offset, .size = RECORD_HEADER_SIZE };
	AUTO_BUFFER(bytes);

	if (!error__succeeded(read_section(reader, first, "features", &bytes)))
		return;

	struct cursor cursor = data_reader__cursor(reader, bytes.items, bytes.count);
	bool is_table = cursor__u32(&cursor) == RECORD_EVENT_TYPE && !cursor__u16(&cursor);
	size_t size = cursor__u16(&cursor), bits_size = sizeof(reader->header.features);

	if (!is_table || size <= bits_size ||
	    !error__succeeded(read_section(reader, (struct data_section){ first.offset + size - bits_size, bits_size },
					   "features", &bytes)))
		return;
	parse_feature_bits(reader, data_reader__cursor(reader, bytes.items, bytes.count));
	read_features(reader, first.offset);
}

static struct error *read_records_at(const struct source *source, u64 position, u8 *bytes, size_t size)
{
	const struct data_reader *reader = source->owner;
	size_t got;
	int code = file__read_at(reader->fd, bytes, size, source->start_offset + position, &got);

	if (code)
		return data_reader__failure(code);
	return got < size ? error__new("it shrank while it was being read") : NULL;
}

static struct error *read_file_records(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct file_stream *stream = CONTAINER_OF(source, struct file_stream, source);
	size_t wanted = (size_t)MIN(capacity, source->total_size - stream->position);

	TRY(read_records_at(source, stream->position, bytes, wanted));
	stream->position += *size = wanted;
	source->state = stream->position == source->total_size ? SOURCE_ENDED : SOURCE_FLOWING;
	return NULL;
}

void file_form__serve_records(struct data_reader *reader, u64 start, u64 end)
{
	reader->stream.source = (struct source){ .read = read_file_records,
						 .read_at = read_records_at,
						 .owner = reader,
						 .start_offset = start,
						 .total_size = end - MIN(start, end) };
}

struct error *file_form__open(struct data_reader *reader)
{
	struct data_header *header = &reader->header;
	struct stat status;
	AUTO_BUFFER(bytes);

	TRY(read_section(reader, (struct data_section){ .size = MIN(header->size, sizeof(*header)) }, "header's fields",
			 &bytes));
	struct cursor cursor = data_reader__cursor(reader, bytes.items, bytes.count);

	cursor__bytes(&cursor, DATA_PIPE_HEADER_SIZE);
	header->attr_size = cursor__u64(&cursor);
	header->attrs = parse_section(&cursor);
	header->data = parse_section(&cursor);
	header->event_types = parse_section(&cursor);
	parse_feature_bits(reader, cursor);
	TRY(read_events(reader));

	/* Its recorder may have written more since the file was opened. */
	if (!fstat(reader->fd, &status))
		reader->file_size = (u64)status.st_size;

	u64 start = MIN(header->data.offset, reader->file_size);
	reader->is_cut_short = header->data.size > reader->file_size - start;
	/* perf leaves the size at 0 until it finishes. */
	bool is_unfinished = !header->data.size && start < reader->file_size;

	u64 end = reader->is_cut_short || is_unfinished ? reader->file_size : start + header->data.size;
	if (is_unfinished || (header->features[0] >> FEATURE_UNFINISHED & 1))
		notice__post(
			NOTICE_WARNING,
			"%s was not finished: its recorder was killed or still runs. It lacks its last moments, and %s.",
			reader->recording.name,
			is_unfinished ? "its event names, build ids and tracepoint formats" : "stored names");
	if (!is_unfinished && !reader->is_cut_short)
		reader->is_cut_short = !read_features(reader, end);
	if (reader->is_cut_short)
		read_early_features(reader);
	file_form__serve_records(reader, start, end);
	reader->stream.source.may_end_midway = is_unfinished;
	return NULL;
}
