/* One CPU's ring buffer, read in place. */
#pragma once

#include <sys/uio.h>

#include "util/event/record.h"

/* The kernel wakes the reader each time that it has written this fraction of a ring. */
#define RING_WAKEUPS_PER_CYCLE 4

struct ring {
	struct perf_event_mmap_page *control; /* NULL until mapped */
	u8 *data;
	size_t size;
	struct buffer joined;  /* the record that wraps */
	struct buffer patched; /* see ring__patch() */

	struct ring_spill *spill;     /* or NULL */
	VECTOR(int) fds;	      /* of the counters that write to it */
	size_t nr_hung_up;	      /* counters whose tasks have all exited */
	size_t max_record_size;	      /* with less room than this, the ring counts as full */
	_Atomic u64 nr_reported_lost; /* the sum over the LOST records that have been consumed */
	_Atomic u64 head_when_full;   /* data_head when the ring was last seen full, or 0 */
};

/* The whole records that a ring holds: two parts if they wrap. */
struct ring_contents {
	struct iovec parts[2];
	u64 head;
	size_t size;
};

struct ring_walk {
	const u8 *record; /* in one piece; valid until the next step */
	size_t offset;	  /* of `record` in the contents */

	/* Private. */
	struct ring *ring;
	struct iovec parts[2];
	size_t next_offset;
};

/* Returns 0 or an errno value. `nr_pages` is a power of two. */
int ring__map(struct ring *ring, int fd, size_t nr_pages);
void ring__unmap(struct ring *ring);

struct ring_contents ring__peek(const struct ring *ring);
/* Overwrites `size` bytes at `offset` of `contents`. Only the kernel can write to a ring, so `contents` becomes a copy.
 */
void ring__patch(struct ring *ring, struct ring_contents *contents, size_t offset, const void *bytes, size_t size);
struct ring_walk ring__walk(struct ring *ring, const struct ring_contents *contents);
bool ring__next(struct ring_walk *walk);
/* Any thread may call these four. */
u64 ring__get_tail(const struct ring *ring);
size_t ring__get_unread_size(const struct ring *ring);
/* Whether so much is unread that the reader has missed a wakeup. */
bool ring__is_reader_late(const struct ring *ring);
/* Whether the kernel may have dropped records for which no LOST record has been consumed yet. */
bool ring__may_have_unreported_loss(const struct ring *ring);
/* Whether the kernel may have dropped records right after `contents`, which have not been consumed yet. */
bool ring__was_full_after(const struct ring *ring, const struct ring_contents *contents);
/* Gives the space back to the kernel. */
void ring__consume(struct ring *ring, const struct ring_contents *contents);
