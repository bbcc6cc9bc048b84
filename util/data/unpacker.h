/* Takes whole records out of one stream: decompressed, in this machine's byte order, and with no payload after them. */
#pragma once

#include <zstd.h>

#include "util/data/recording.h"
#include "util/event/source.h"

/* Bytes on their way through, of which those before `at` have been used. */
struct queue {
	struct buffer bytes;
	size_t at;
	u64 to_skip;
};

static inline size_t queue__left(const struct queue *queue)
{
	return queue->bytes.count - queue->at;
}

static inline void queue__drop_used(struct queue *queue)
{
	vector__drop_front(&queue->bytes, queue->at);
	queue->at = 0;
}

/* Set the first two members, and zero the rest. */
struct unpacker {
	struct source *input;
	const struct recording *recording;

	/* Private. */
	struct queue stored, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* what is left of a compressed record in `stored` */
	bool zstd_has_more;
	u64 emptied; /* a compressed record's header, which goes on to be counted */
};

/* Sets `record` to NULL at the end. The caller may change a record, which lasts until the next call. */
MUST_CHECK struct error *unpacker__next(struct unpacker *unpacker, u8 **record);
void unpacker__free(struct unpacker *unpacker);
