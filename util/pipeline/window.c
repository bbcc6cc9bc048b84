#include "util/pipeline/window.h"

void window__gather(const struct window *window, size_t slice, keyed_vector *records)
{
	const u64 *ends = window->slice_ends.items;

	records->count = 0;
	for_each_item(run, &window->runs) {
		size_t first = slice ? keyed__count_up_to(run->records, run->count, ends[slice - 1]) : 0;
		size_t count = keyed__count_up_to(run->records + first, run->count - first, ends[slice]);

		if (count)
			vector__append(records, run->records + first, count);
	}
}
