#include "util/data/unpacker.h"

#include "util/base/guard.h"
#include "util/data/byte-swap.h"

#define STEP ((size_t)128 << 10)

static u8 *queue__room(struct queue *queue)
{
	queue__drop_used(queue);
	return (u8 *)buffer__room(&queue->bytes, STEP);
}

/* Sets `record` to the next whole record, or to NULL. */
static struct error *queue__take(struct queue *queue, const struct recording *recording, u8 **record)
{
	size_t skipped = (size_t)MIN(queue->to_skip, queue__left(queue));

	queue->at += skipped;
	queue->to_skip -= skipped;
	*record = NULL;
	if (queue__left(queue) < RECORD_HEADER_SIZE)
		return NULL;
	u8 *next = (u8 *)queue->bytes.items + queue->at;
	u16 size = recording->swapped ? __builtin_bswap16(record__size(next)) : record__size(next);

	if (size < RECORD_HEADER_SIZE)
		return error__new("it is damaged: a record has a size of %u", size);
	if (size > queue__left(queue))
		return NULL;
	if (recording->swapped) {
		byte_swap__header(next);
		byte_swap__body(&recording->events, next);
	}
	queue->at += size;
	queue->to_skip = record__payload_size(next);
	if (queue->to_skip)
		memset(next + RECORD_HEADER_SIZE, 0, size - RECORD_HEADER_SIZE);
	*record = next;
	return NULL;
}

static struct error *queue__check_tail(const struct queue *queue, const struct source *source)
{
	return queue__left(queue) ? source__check_tail(source, queue->bytes.items + queue->at, queue__left(queue))
				  : NULL;
}

static struct error *start_unpacking(struct unpacker *unpacker, u8 **record)
{
	struct perf_event_header empty = { .type = record__type(*record), .size = RECORD_HEADER_SIZE };
	struct cursor body = record__body(*record);
	struct cursor data =
		cursor__part(&body, empty.type == RECORD_COMPRESSED2 ? cursor__u64(&body) : cursor__left(&body));

	if (data.overrun)
		return error__new("it is damaged: compressed data is longer than its record");
	if (!unpacker->zstd)
		unpacker->zstd = memory__checked(ZSTD_createDStream());
	unpacker->packed = (ZSTD_inBuffer){ .src = data.at, .size = cursor__left(&data) };
	unpacker->zstd_has_more = true;
	*record = memcpy(&unpacker->emptied, &empty, sizeof(empty));
	return NULL;
}

static struct error *unpack_more(struct unpacker *unpacker)
{
	GUARD_SCOPE("libzstd", unpacker->recording->name);
	ZSTD_outBuffer room = { .dst = queue__room(&unpacker->unpacked), .size = STEP };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &room, &unpacker->packed);

	if (ZSTD_isError(result))
		return error__new("its compressed data is damaged: %s", ZSTD_getErrorName(result));
	unpacker->unpacked.bytes.count += room.pos;
	unpacker->zstd_has_more = room.pos == room.size || unpacker->packed.pos < unpacker->packed.size;
	return NULL;
}

struct error *unpacker__next(struct unpacker *unpacker, u8 **record)
{
	for (struct source *input = unpacker->input;;) {
		size_t size = 0;

		TRY(queue__take(&unpacker->unpacked, unpacker->recording, record));
		if (*record)
			return NULL;
		if (unpacker->zstd_has_more) {
			TRY(unpack_more(unpacker));
			continue;
		}
		TRY(queue__take(&unpacker->stored, unpacker->recording, record));
		if (*record)
			return record__is_compressed(*record) ? start_unpacking(unpacker, record) : NULL;
		if (input->state == SOURCE_ENDED)
			return error__first(queue__check_tail(&unpacker->unpacked, input),
					    queue__check_tail(&unpacker->stored, input));
		TRY(input->read(input, queue__room(&unpacker->stored), STEP, &size));
		unpacker->stored.bytes.count += size;
	}
}

void unpacker__free(struct unpacker *unpacker)
{
	buffer__free(&unpacker->stored.bytes);
	buffer__free(&unpacker->unpacked.bytes);
	ZSTD_freeDStream(TAKE(unpacker->zstd));
}
