#include "util/pipeline/scanner.h"

#include "util/event/sample.h"
#include "util/machine/machine.h"

#define BLOCKS_AHEAD 16

void scanner__init(struct scanner *scanner, struct source *source, const struct event_list *events,
		   enum scan_order order, struct pool *pool)
{
	*scanner = (struct scanner){ .source = source, .events = events, .order = order, .pool = pool };
}

static size_t time_offset(const struct scanner *scanner)
{
	return scanner->order == SCAN_BY_TIME ? scanner->events->common_time_offset : 0;
}

static u64 time_of(const struct scanner *scanner, const u8 *record)
{
	struct sample trailer;

	if (scanner->order != SCAN_BY_TIME)
		return scanner->newest + 1;
	if (record__type(record) != PERF_RECORD_SAMPLE) {
		const struct event *event = event_list__of_record(scanner->events, record);

		if (!event->attr.sample_id_all)
			return scanner->newest;
		sample__parse_trailer(event, record, &trailer);
		/* Some tools give the records that they make up a time of -1. */
		return trailer.time > LATEST_TIME ? 0 : trailer.time;
	}
	const struct event *event = event_list__of_sample(scanner->events, record);

	if (!event || record__size(record) < event->layout.end)
		return scanner->newest;
	return MIN(load_u64(record + event->layout.time), LATEST_TIME);
}

/* Handles any record but a plain sample. Returns whether it is one for the sink, and if so its time. */
static bool scan_uncommon(struct scanner *scanner, const u8 *record, u64 *time)
{
	u32 type = record__type(record);

	record_counts__add(&scanner->counts, record);
	scanner->has_packed_records |= record__is_compressed(record) && record__size(record) > RECORD_HEADER_SIZE;
	if (type == RECORD_FINISHED_ROUND) {
		scanner->watermark = scanner->newest_at_last_round;
		scanner->newest_at_last_round = scanner->newest;
	} else if (type == RECORD_BUILD_ID || type == RECORD_EVENT_UPDATE) {
		vector__push(&scanner->sideband, (struct keyed){ .key = 0, .pointer = record });
	}
	if (type >= RECORD_FIRST_TOOL_TYPE && !(type == RECORD_FINISHED_ROUND && scanner->order == SCAN_WITH_ROUNDS)) {
		scanner->to_skip = record__payload_size(record);
		return false;
	}
	*time = time_of(scanner, record);
	if (machine__is_changed_by(type))
		vector__push(&scanner->sideband, (struct keyed){ .key = *time, .pointer = record });
	return true;
}

static const u8 *skip_payload(struct scanner *scanner, const u8 *at, const u8 *end)
{
	size_t size = (size_t)MIN(scanner->to_skip, (u64)(end - at));

	scanner->to_skip -= size;
	return at + size;
}

static void add_to_runs(struct scanner *scanner, struct block *block, const struct keyed *records, size_t count)
{
	struct run *last = scanner->runs.count ? vector__last(&scanner->runs) : NULL;
	size_t nr_made_up = keyed__count_up_to(records, count, 0);

	if (last && last->records + last->count == records && records[-1].key <= records[0].key)
		last->count += count;
	else
		vector__push(&scanner->runs, (struct run){ .records = records, .count = count });
	if (nr_made_up < count)
		block->oldest = MIN(block->oldest, records[nr_made_up].key);
	block->newest = MAX(block->newest, records[count - 1].key);
	scanner->newest = MAX(scanner->newest, block->newest);
}

static void take_listing(struct scanner *scanner, struct block *block, const struct listing *listing)
{
	for (size_t i = listing->first_piece; i < listing->end_of_pieces; i++) {
		const struct piece *piece = &block->pieces.items[i];
		struct keyed *first = &block->records.items[piece->first];

		scanner->counts.by_type[PERF_RECORD_SAMPLE] += piece->is_plain ? piece->count : 0;
		if (piece->is_plain || scan_uncommon(scanner, first->pointer, &first->key))
			add_to_runs(scanner, block, first, piece->count);
	}
}

/* Returns where the first record that is not whole begins. */
static const u8 *scan(struct scanner *scanner, struct block *block, const u8 *at)
{
	const u8 *end = block->bytes + block->size, *guessed = block->guess.start;

	vector__reserve(&block->records, block->records.count + (size_t)(end - at) / RECORD_HEADER_SIZE);
	for (const u8 *before = NULL; at != before;) {
		before = at = skip_payload(scanner, at, end);

		struct listing listing = at == guessed ? block->guess
						       : block__list(block, at, guessed && at < guessed ? guessed : end,
								     time_offset(scanner));

		take_listing(scanner, block, &listing);
		at = listing.end;
	}
	return at;
}

static struct block *take_block(struct scanner *scanner)
{
	struct block *block = scanner->free_blocks ? scanner->free_blocks : block__new();

	scanner->free_blocks = block->next;
	block->size = block->records.count = block->pieces.count = 0;
	block->guess.start = NULL;
	block->oldest = UINT64_MAX;
	block->newest = 0;
	return block;
}

size_t scanner__plan_fetch(struct scanner *scanner)
{
	if (!scanner__uses_pool(scanner))
		return 0;

	u64 size = scanner->source->total_size,
	    nr_skipped = scanner->ahead.count ? 0 : MIN(scanner->to_skip, size - scanner->nr_bytes);

	scanner->to_skip -= nr_skipped;
	scanner->nr_bytes += nr_skipped;
	scanner->first_to_fetch = scanner->ahead.count;
	/* The last block is one that is not full. */
	while (scanner->ahead.count < BLOCKS_AHEAD && scanner->state == SOURCE_FLOWING &&
	       scanner->ahead.count * BLOCK_SIZE <= size - scanner->nr_bytes)
		vector__push(&scanner->ahead, take_block(scanner));
	return scanner->ahead.count - scanner->first_to_fetch;
}

void scanner__fetch(void *context, size_t task, u32 worker)
{
	const struct scanner *scanner = context;
	struct block *block = scanner->ahead.items[scanner->first_to_fetch + task];
	u64 position = scanner->nr_bytes + (scanner->first_to_fetch + task) * BLOCK_SIZE;

	block->size = (size_t)MIN(BLOCK_SIZE, scanner->source->total_size - position);
	block->error = scanner->source->read_at(scanner->source, position, block->bytes, block->size);
	if (!block->error)
		block__guess(block, time_offset(scanner));
}

/* Makes the next block the first of those held. */
static struct error *hold_next_block(struct scanner *scanner)
{
	struct source *source = scanner->source;

	if (source->read_at && !scanner->ahead.count)
		pool__run(scanner->pool, scanner__plan_fetch(scanner), scanner__fetch, scanner);

	struct block *block = source->read_at ? scanner->ahead.items[0] : take_block(scanner);

	if (source->read_at) {
		vector__drop_front(&scanner->ahead, 1);
		scanner->state = block->size < BLOCK_SIZE ? SOURCE_ENDED : SOURCE_FLOWING;
	} else {
		block->error = source->read(source, block->bytes, BLOCK_SIZE, &block->size);
		scanner->state = source->state;
	}
	block->next = scanner->held;
	scanner->held = block;
	return TAKE(block->error);
}

struct error *scanner__read_block(struct scanner *scanner)
{
	TRY(hold_next_block(scanner));

	struct block *block = scanner->held;
	u8 *start = (u8 *)block + offsetof(struct block, bytes) - scanner->partial.count;

	if (scanner->partial.count)
		memcpy(start, scanner->partial.items, scanner->partial.count);
	scanner->nr_bytes += block->size;

	const u8 *rest = scan(scanner, block, start);
	size_t nr_left = (size_t)(block->bytes + block->size - rest);

	if (nr_left >= RECORD_HEADER_SIZE && record__size(rest) < RECORD_HEADER_SIZE)
		return error__new("it is damaged at offset %" PRIu64 ": a record there has a size of %u",
				  scanner->source->start_offset + scanner->nr_bytes - nr_left, record__size(rest));
	scanner->partial.count = 0;
	buffer__add(&scanner->partial, rest, nr_left);
	if (scanner->state == SOURCE_ENDED)
		TRY(source__check_tail(scanner->source, rest, nr_left));
	if (scanner->has_packed_records)
		return error__new("it is damaged: it has compressed records, and its header does not say so");
	/* Without times there is nothing to wait for. */
	if (scanner->order != SCAN_BY_TIME)
		scanner->watermark = scanner->newest;
	return NULL;
}

void scanner__recycle(struct scanner *scanner, struct block *blocks)
{
	for (struct block *next; blocks; blocks = next) {
		next = blocks->next;
		blocks->next = scanner->free_blocks;
		scanner->free_blocks = blocks;
	}
}

void scanner__trim(struct scanner *scanner)
{
	for (struct block *block = TAKE(scanner->free_blocks), *next; block; block = next) {
		next = block->next;
		block__free(block);
	}
}

void scanner__free(struct scanner *scanner)
{
	scanner__recycle(scanner, scanner->held);
	for_each_item(block, &scanner->ahead)
		block__free(*block);
	vector__free(&scanner->ahead);
	scanner__trim(scanner);
	vector__free(&scanner->runs);
	vector__free(&scanner->sideband);
	buffer__free(&scanner->partial);
}
