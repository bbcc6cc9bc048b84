#include "util/capture/spillers.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "util/base/thread.h"
#include "util/sys/priority.h"

#define MAX_THREADS 63
#define CHECK_INTERVAL_MS 500
#define BUSY_CHECK_INTERVAL_MS 1
#define STACK_BYTES ((size_t)1 << 20)

/* The threads form a binary tree, in which thread N starts and joins threads 2N + 1 and 2N + 2. */
struct spiller {
	struct spillers *spillers;
	pthread_t thread;
	bool has_thread;
};

struct spillers {
	struct ring *const *rings;
	size_t nr_rings;
	int stop_fd;
	struct spiller threads[MAX_THREADS];
};

static void *run_spiller(void *argument);

static void start_spiller(struct spillers *spillers, size_t index)
{
	struct spiller *spiller = &spillers->threads[index];
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	spiller->spillers = spillers;
	spiller->has_thread = !thread__start(&spiller->thread, &attributes, run_spiller, spiller);
	pthread_attr_destroy(&attributes);
}

static void join_spiller(struct spillers *spillers, size_t index)
{
	if (spillers->threads[index].has_thread)
		pthread_join(spillers->threads[index].thread, NULL);
}

/* Returns the fullest ring that has a spill and is over its watermark, or NULL. */
static const struct ring *find_fullest_ring(const struct spillers *spillers)
{
	const struct ring *fullest = NULL;
	size_t max_unread_size = 0;

	for (size_t i = 0; i < spillers->nr_rings; i++) {
		const struct ring *ring = spillers->rings[i];
		size_t unread_size = ring->spill ? ring__get_unread_size(ring) : 0;

		if (unread_size > MAX(max_unread_size, ring->size / RING_WAKEUPS_PER_CYCLE)) {
			max_unread_size = unread_size;
			fullest = ring;
		}
	}
	return fullest;
}

/* It sleeps after each chunk, so that it does not use up a time slice while it holds a lock. */
static void *run_spiller(void *argument)
{
	struct spiller *spiller = argument;
	struct spillers *spillers = spiller->spillers;
	size_t first_child = 2 * (size_t)(spiller - spillers->threads) + 1, next_child = first_child;
	size_t end_of_children = MIN(first_child + 2, MAX_THREADS);
	bool has_moved;

	pthread_setname_np(pthread_self(), "prof-spiller");
	priority__raise_self();
	do {
		const struct ring *ring = find_fullest_ring(spillers);

		if (ring && ring__is_reader_late(ring) && next_child < end_of_children)
			start_spiller(spillers, next_child++);
		has_moved = ring && ring_spill__move_chunk(ring->spill);
	} while (poll(&(struct pollfd){ .fd = spillers->stop_fd, .events = POLLIN }, 1,
		      has_moved ? BUSY_CHECK_INTERVAL_MS : CHECK_INTERVAL_MS) <= 0);
	for (size_t child = first_child; child < next_child; child++)
		join_spiller(spillers, child);
	return NULL;
}

struct spillers *spillers__new(struct ring *const *rings, size_t nr_rings)
{
	struct spillers *spillers = NEW(struct spillers);

	spillers->rings = rings;
	spillers->nr_rings = nr_rings;
	spillers->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (spillers->stop_fd >= 0)
		start_spiller(spillers, 0);
	return spillers;
}

void spillers__free(struct spillers *spillers)
{
	if (!spillers)
		return;
	eventfd_write(spillers->stop_fd, 1);
	join_spiller(spillers, 0);
	cleanup__close(&spillers->stop_fd);
	free(spillers);
}
