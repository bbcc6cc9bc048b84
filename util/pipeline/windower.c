#include "util/pipeline/windower.h"

/* Enough work to be worth waking the workers for, and little enough to stay in the cache. */
#define WINDOW_BYTES ((u64)2 << 20)
/* To hold this much is cheaper than to read the file twice. */
#define BYTES_WITHOUT_ROUNDS ((u64)32 << 20)
#define PROBES_A_SLICE 4

static size_t count_released(const struct scanner *scanner, u64 watermark)
{
	size_t count = 0;

	for_each_item(run, &scanner->runs)
		count += keyed__count_up_to(run->records, run->count, watermark);
	return count;
}

/* Reads until there is a window's worth, and returns the time up to which records are released. */
static u64 read_enough(struct windower *windower)
{
	struct scanner *scanner = &windower->scanner;
	u64 goal = scanner->nr_bytes + WINDOW_BYTES, watermark = scanner->watermark;

	do {
		windower->error = scanner__read_block(scanner);
		if (scanner->nr_bytes >= BYTES_WITHOUT_ROUNDS && scanner->order == SCAN_BY_TIME &&
		    scanner->counts.by_type[RECORD_FINISHED_ROUND] < 2)
			lookahead__advise(&windower->lookahead, scanner);
		windower->is_flushing = windower->error || scanner->state != SOURCE_FLOWING;
	} while (!windower->is_flushing && (scanner->nr_bytes < goal || scanner->watermark == watermark));
	return windower->is_flushing ? UINT64_MAX : scanner->watermark;
}

/* Cuts the released records into slices of about equal size, by the times of a regular sample of them. */
static void plan_slices(struct windower *windower, u64 watermark)
{
	size_t even_share = count_released(&windower->scanner, watermark) / WINDOW_MAX_SLICES + PROBES_A_SLICE;
	size_t stride = MIN(MAX(even_share, windower->min_slice_records), windower->max_slice_records) / PROBES_A_SLICE,
	       at = stride;

	windower->probes.count = 0;
	for_each_item(run, &windower->scanner.runs) {
		size_t count = keyed__count_up_to(run->records, run->count, watermark);

		for (; at < count; at += stride)
			vector__push(&windower->probes, run->records[at]);
		at -= count;
	}
	keyed__sort(&windower->probes, &windower->scratch);
	for (size_t i = PROBES_A_SLICE - 1; i + PROBES_A_SLICE <= windower->probes.count; i += PROBES_A_SLICE)
		vector__push(&windower->slice_ends, windower->probes.items[i].key);
	vector__push(&windower->slice_ends, watermark);
	keyed__sort(&windower->scanner.sideband, &windower->scratch);
}

static void hand_on(struct scanner *scanner, u64 end, struct window *window)
{
	size_t nr_sideband = keyed__count_up_to(scanner->sideband.items, scanner->sideband.count, end), nr_kept = 0;

	vector__append(&window->sideband, scanner->sideband.items, nr_sideband);
	vector__drop_front(&scanner->sideband, nr_sideband);
	for_each_item(run, &scanner->runs) {
		size_t count = keyed__count_up_to(run->records, run->count, end);

		if (count)
			vector__push(&window->runs, (struct run){ .records = run->records, .count = count });
		if (count < run->count)
			scanner->runs.items[nr_kept++] =
				(struct run){ .records = run->records + count, .count = run->count - count };
	}
	scanner->runs.count = nr_kept;
	for (struct block **link = &scanner->held, *block; (block = *link);) {
		if (block->newest > end) {
			link = &block->next;
			continue;
		}
		*link = block->next;
		block->next = window->spent;
		window->spent = block;
	}
}

bool windower__next(struct windower *windower, struct window *window)
{
	if (!windower->slice_ends.count)
		plan_slices(windower, read_enough(windower));
	size_t nr_slices = MIN(windower->slice_ends.count, WINDOW_MAX_SLICES);

	vector__append(&window->slice_ends, windower->slice_ends.items, nr_slices);
	vector__drop_front(&windower->slice_ends, nr_slices);
	hand_on(&windower->scanner, *vector__last(&window->slice_ends), window);
	return windower->is_flushing && !windower->slice_ends.count;
}

void windower__recycle(struct windower *windower, struct window *window)
{
	scanner__recycle(&windower->scanner, TAKE(window->spent));
	window->runs.count = window->slice_ends.count = window->sideband.count = 0;
}

void windower__free(struct windower *windower)
{
	scanner__free(&windower->scanner);
	error__free(windower->error);
	vector__free(&windower->slice_ends);
	vector__free(&windower->probes);
	vector__free(&windower->lookahead.steps);
	vector__free(&windower->scratch);
}
