// Fills a ring with records of random sizes, from each offset at which one can start, and reads them back.
#include <stdio.h>

#include "util/capture/ring.h"

#define SIZE 4096

static bool survives(struct ring *ring, u64 start)
{
	AUTO_BUFFER(written);
	AUTO_BUFFER(walked);
	AUTO_BUFFER(copied);

	for (u64 chance = start; written.count < SIZE;) {
		chance = chance * 6364136223846793005 + 1442695040888963407;

		size_t size = MIN(8 + (chance >> 59) * 8, SIZE - written.count);

		buffer__add(&written, &(struct perf_event_header){ .type = (u32)chance, .size = (u16)size }, 8);
		buffer__fill(&written, (char)(chance >> 40), size - 8);
	}
	for (size_t i = 0; i < SIZE; i++)
		ring->data[(start + i) % SIZE] = (u8)written.items[i];
	ring->control->data_tail = start;
	ring->control->data_head = start + SIZE;

	struct ring_contents contents = ring__peek(ring);

	for (struct ring_walk walk = ring__walk(ring, &contents); ring__next(&walk);)
		buffer__add(&walked, walk.record, record__size(walk.record));
	for (size_t i = 0; i < 2; i++)
		buffer__add(&copied, contents.parts[i].iov_base, contents.parts[i].iov_len);
	ring__consume(ring, &contents);
	return walked.count == SIZE && copied.count == SIZE && !memcmp(walked.items, written.items, SIZE) &&
	       !memcmp(copied.items, written.items, SIZE) && !ring__peek(ring).size;
}

int main(void)
{
	static struct perf_event_mmap_page control;
	static u8 data[SIZE];
	struct ring ring = { .control = &control, .data = data, .size = SIZE };
	int count = 0;

	// The positions also pass 2^32.
	for (u64 start = (UINT64_C(1) << 32) - SIZE; start < UINT64_C(1) << 32; start += 8)
		count += survives(&ring, start);
	buffer__free(&ring.joined);
	return printf("%d offsets\n", count) < 0;
}
