#include "util/capture/ring.h"

#include <errno.h>
#include <sys/mman.h>

int ring__map(struct ring *ring, int fd, size_t nr_pages)
{
	size_t page_size = (size_t)getpagesize();
	void *memory = mmap(NULL, (nr_pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return errno;
	ring->control = memory;
	ring->data = (u8 *)memory + page_size;
	ring->size = nr_pages * page_size;
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->size + (size_t)getpagesize());
	ring->control = NULL;
	buffer__free(&ring->joined);
	buffer__free(&ring->patched);
}

static size_t offset_of(const struct ring *ring, u64 position)
{
	return (size_t)position & (ring->size - 1);
}

struct ring_contents ring__peek(const struct ring *ring)
{
	u64 tail = ring__get_tail(ring), head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

	/* Where another thread moves the tail, the one that was read may be more than a ring behind by now. */
	while (head - tail > ring->size) {
		tail = ring__get_tail(ring);
		head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	}

	size_t size = (size_t)(head - tail), start = offset_of(ring, tail), first = MIN(size, ring->size - start);

	return (struct ring_contents){
		.parts = { { .iov_base = ring->data + start, .iov_len = first },
			   { .iov_base = ring->data, .iov_len = size - first } },
		.head = head,
		.size = size,
	};
}

void ring__patch(struct ring *ring, struct ring_contents *contents, size_t offset, const void *bytes, size_t size)
{
	if (contents->parts[0].iov_base != ring->patched.items) {
		ring->patched.count = 0;
		for (size_t i = 0; i < ARRAY_SIZE(contents->parts); i++)
			buffer__add(&ring->patched, contents->parts[i].iov_base, contents->parts[i].iov_len);
		contents->parts[0] = (struct iovec){ .iov_base = ring->patched.items, .iov_len = ring->patched.count };
		contents->parts[1].iov_len = 0;
	}
	memcpy(ring->patched.items + offset, bytes, size);
}

struct ring_walk ring__walk(struct ring *ring, const struct ring_contents *contents)
{
	return (struct ring_walk){ .ring = ring, .parts = { contents->parts[0], contents->parts[1] } };
}

bool ring__next(struct ring_walk *walk)
{
	const u8 *first = walk->parts[0].iov_base, *second = walk->parts[1].iov_base;
	size_t offset = walk->next_offset, first_size = walk->parts[0].iov_len;

	if (offset >= first_size + walk->parts[1].iov_len)
		return false;
	walk->offset = offset;
	walk->record = offset < first_size ? first + offset : second + (offset - first_size);
	/* Records are aligned, so no header wraps. */
	walk->next_offset += MAX(record__size(walk->record), RECORD_HEADER_SIZE);
	if (UNLIKELY(offset < first_size && walk->next_offset > first_size)) {
		struct buffer *joined = &walk->ring->joined;

		joined->count = 0;
		buffer__add(joined, walk->record, first_size - offset);
		buffer__add(joined, second, walk->next_offset - first_size);
		walk->record = (const u8 *)joined->items;
	}
	return true;
}

static u64 load_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
}

u64 ring__get_tail(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_tail, __ATOMIC_SEQ_CST);
}

static bool is_full_at(const struct ring *ring, u64 unread_size)
{
	return unread_size && unread_size + ring->max_record_size > ring->size;
}

size_t ring__get_unread_size(const struct ring *ring)
{
	u64 tail = ring__get_tail(ring);

	return (size_t)(load_head(ring) - tail);
}

bool ring__is_reader_late(const struct ring *ring)
{
	return ring__get_unread_size(ring) > ring->size / RING_WAKEUPS_PER_CYCLE * 3 / 2;
}

bool ring__may_have_unreported_loss(const struct ring *ring)
{
	u64 head_when_full = ring->head_when_full;

	return is_full_at(ring, ring__get_unread_size(ring)) ||
	       (head_when_full && ring__get_tail(ring) <= head_when_full);
}

bool ring__was_full_after(const struct ring *ring, const struct ring_contents *contents)
{
	return is_full_at(ring, contents->size) || (contents->head && contents->head == ring->head_when_full);
}

void ring__consume(struct ring *ring, const struct ring_contents *contents)
{
	__atomic_store_n(&ring->control->data_tail, contents->head, __ATOMIC_SEQ_CST);

	/* The ring may have filled up since ring__peek(). */
	u64 head = load_head(ring);

	if (is_full_at(ring, head - (contents->head - contents->size)))
		ring->head_when_full = head;
}
