#include "util/capture/ring-spill.h"

#include <pthread.h>

/* A spiller waits for a CPU before each chunk, so it is as large as can be copied within a default time slice. */
#define CHUNK_BYTES ((size_t)512 << 10)

/* Consecutive bytes of the ring. It may end inside a record. */
struct spill_chunk {
	struct spill_chunk *next;
	size_t size;
	u8 bytes[];
};

struct ring_spill {
	struct ring *ring;
	size_t max_bytes;
	_Atomic size_t nr_chunk_bytes;

	pthread_mutex_t lock; /* for the list of chunks, and for moving the ring's tail */
	struct spill_chunk *first_chunk, **end_of_list;

	/* Used only by the reader. */
	struct buffer joined; /* the chunks that it has taken */
	u64 joined_start;     /* the ring position of their first byte */
};

struct ring_spill *ring_spill__new(struct ring *ring, size_t max_bytes)
{
	struct ring_spill *spill = NEW(struct ring_spill);

	spill->ring = ring;
	spill->max_bytes = max_bytes;
	spill->end_of_list = &spill->first_chunk;
	return spill;
}

static struct spill_chunk *copy_chunk(const struct ring_contents *contents)
{
	size_t size = MIN(contents->size, CHUNK_BYTES), first_size = MIN(size, contents->parts[0].iov_len);
	struct spill_chunk *chunk = memory__resize(NULL, sizeof(*chunk) + size, 1);

	chunk->next = NULL;
	chunk->size = size;
	memcpy(chunk->bytes, contents->parts[0].iov_base, first_size);
	memcpy(chunk->bytes + first_size, contents->parts[1].iov_base, size - first_size);
	return chunk;
}

/* The kernel overwrites only what is before the tail, so the copy is intact if the tail has not moved. */
static void move_chunk(struct ring_spill *spill, const struct ring_contents *contents)
{
	AUTO_FREE struct spill_chunk *chunk = copy_chunk(contents);
	u64 tail = contents->head - contents->size;

	pthread_mutex_lock(&spill->lock);
	if (ring__get_tail(spill->ring) == tail) {
		ring__consume(spill->ring, &(struct ring_contents){ .head = tail + chunk->size, .size = chunk->size });
		spill->nr_chunk_bytes += chunk->size;
		*spill->end_of_list = chunk;
		spill->end_of_list = &TAKE(chunk)->next;
	}
	pthread_mutex_unlock(&spill->lock);
}

bool ring_spill__move_chunk(struct ring_spill *spill)
{
	struct ring_contents contents = ring__peek(spill->ring);

	if (!contents.size || spill->nr_chunk_bytes >= spill->max_bytes)
		return false;
	move_chunk(spill, &contents);
	return true;
}

static void join_chunks(struct ring_spill *spill)
{
	pthread_mutex_lock(&spill->lock);

	struct spill_chunk *next = TAKE(spill->first_chunk);

	spill->end_of_list = &spill->first_chunk;
	pthread_mutex_unlock(&spill->lock);
	while (next) {
		AUTO_FREE struct spill_chunk *chunk = next;

		buffer__add(&spill->joined, chunk->bytes, chunk->size);
		spill->nr_chunk_bytes -= chunk->size;
		next = chunk->next;
	}
}

struct ring_contents ring_spill__peek(struct ring_spill *spill)
{
	struct ring_contents unread = ring__peek(spill->ring);
	u64 head = unread.head; /* the end of a record */

	for (; unread.head - unread.size < head; unread = ring__peek(spill->ring))
		move_chunk(spill, &unread);
	join_chunks(spill);

	size_t size = (size_t)(head - spill->joined_start);

	return (struct ring_contents){ .parts = { { .iov_base = spill->joined.items, .iov_len = size } },
				       .head = head,
				       .size = size };
}

void ring_spill__consume(struct ring_spill *spill, const struct ring_contents *contents)
{
	if (contents->size)
		vector__drop_front(&spill->joined, contents->size);
	spill->joined_start = contents->head;
}

void ring_spill__free(struct ring_spill *spill)
{
	if (!spill)
		return;
	while (spill->first_chunk) {
		AUTO_FREE struct spill_chunk *chunk = spill->first_chunk;

		spill->first_chunk = chunk->next;
	}
	buffer__free(&spill->joined);
	free(spill);
}
