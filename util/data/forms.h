/* Inside the reader: the two forms of a recording, and what they share. */
#pragma once

#include "util/data/reader.h"

/* Well above real use: the tracing data of every tracepoint in a kernel is about 3 MB. */
#define MAX_METADATA_SIZE ((u64)256 << 20)

static inline struct error *data_reader__failure(int code)
{
	return error__system(code, "cannot read it");
}

static inline struct cursor data_reader__cursor(const struct data_reader *reader, const void *bytes, size_t size)
{
	struct cursor cursor = cursor__over(bytes, size);

	cursor.swapped = reader->recording.swapped;
	return cursor;
}

static inline void data_reader__add_event(struct data_reader *reader, const struct perf_event_attr *attr,
					  struct cursor ids)
{
	struct event *event = event_list__add(&reader->recording.events, attr, NULL);

	while (cursor__left(&ids) >= sizeof(u64))
		event_list__add_id(&reader->recording.events, event, cursor__u64(&ids));
}

/* Each reads the description that follows the magic, and sets up the reader's stream. */
MUST_CHECK struct error *file_form__open(struct data_reader *reader);
MUST_CHECK struct error *pipe_form__open(struct data_reader *reader);

/* Makes a part of the reader's file its stream. */
void file_form__serve_records(struct data_reader *reader, u64 start, u64 end);
