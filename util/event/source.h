/* Where records come from: a file, a pipe or the live rings. */
#pragma once

#include "util/base/error.h"

enum source_state {
	SOURCE_FLOWING,
	SOURCE_PAUSED, /* the caller should look at what it has, and may then read on */
	SOURCE_ENDED,
};

/* A stream of records in this machine's byte order. FINISHED_ROUND records in it carry the watermark. */
struct source {
	/* Puts up to `capacity` bytes in `bytes`, and sets `state`. The last record may be completed by the next call.
	 */
	struct error *(*read)(struct source *source, u8 *bytes, size_t capacity, size_t *size);
	/* Reads exactly those of its `total_size` bytes, on any thread. NULL unless it is a plain file. */
	struct error *(*read_at)(const struct source *source, u64 position, u8 *bytes, size_t size);
	/* For any other file: a second source of the same bytes, which is closed by its own `close_twin`. Or NULL. */
	struct source *(*open_twin)(struct source *source);
	void (*close_twin)(struct source *twin);
	const void *owner; /* for `read_at` and `open_twin` */
	enum source_state state;
	bool may_end_midway; /* its writer never finished, so half a record at the end is no damage */
	bool is_live;
	u64 start_offset; /* in its file, for messages */
	u64 total_size;	  /* 0 if it is not known */
};

/* Judges the bytes that are left after the last whole record. */
MUST_CHECK struct error *source__check_tail(const struct source *source, const void *bytes, size_t size);
