#include "util/pipeline/block.h"

#include "util/event/record.h"

#define RECORDS_TO_CONVINCE 4
#define LEAST_UNLIKELY_TYPE 128

struct block *block__new(void)
{
	/* Not zeroed: pages that are never used cost nothing. */
	struct block *block = memory__resize(NULL, 1, sizeof(*block));

	memset(block, 0, offsetof(struct block, headroom));
	vector__reserve(&block->records, BLOCK_SIZE / RECORD_HEADER_SIZE * 3 / 2);
	return block;
}

void block__free(struct block *block)
{
	error__free(block->error);
	vector__free(&block->records);
	vector__free(&block->pieces);
	free(block);
}

static ALWAYS_INLINE bool is_whole(const u8 *record, const u8 *end)
{
	return (size_t)(end - record) >= RECORD_HEADER_SIZE && record__size(record) >= RECORD_HEADER_SIZE &&
	       record__size(record) <= (size_t)(end - record);
}

struct listing block__list(struct block *block, const u8 *start, const u8 *stop, size_t time_offset)
{
	struct listing listing = { .start = start, .first_piece = block->pieces.count };
	size_t plain_size = time_offset ? time_offset + sizeof(u64) : SIZE_MAX;
	const u8 *at = start, *end = block->bytes + block->size;
	struct keyed *records = block->records.items;
	u32 count = (u32)block->records.count;

	while (at < stop && is_whole(at, end)) {
		struct piece piece = { .first = count };

		for (u64 last = 0; at < stop && is_whole(at, end) && record__type(at) == PERF_RECORD_SAMPLE &&
				   record__size(at) >= plain_size;
		     at += record__size(at)) {
			u64 time = MIN(load_u64(at + time_offset), LATEST_TIME);

			if (UNLIKELY(time < last))
				break;
			records[count++] = (struct keyed){ .key = last = time, .pointer = at };
		}
		piece.is_plain = count > piece.first;
		if (!piece.is_plain) {
			records[count++] = (struct keyed){ .pointer = at };
			stop = record__payload_size(at) ? at : stop;
			at += record__size(at);
		}
		piece.count = count - piece.first;
		vector__push(&block->pieces, piece);
	}
	block->records.count = count;
	listing.end = at;
	listing.end_of_pieces = block->pieces.count;
	return listing;
}

static bool begins_records(const u8 *at, const u8 *end)
{
	for (int i = 0; i < RECORDS_TO_CONVINCE; i++, at += record__size(at)) {
		if (!is_whole(at, end) || !record__type(at) || record__type(at) >= LEAST_UNLIKELY_TYPE)
			return false;
	}
	return true;
}

void block__guess(struct block *block, size_t time_offset)
{
	const u8 *end = block->bytes + block->size;

	for (size_t at = 0; at < MIN(block->size, sizeof(block->headroom)); at += sizeof(u32)) {
		if (begins_records(block->bytes + at, end)) {
			block->guess = block__list(block, block->bytes + at, end, time_offset);
			return;
		}
	}
}
