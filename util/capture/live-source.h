/*
 * A capture's rings as a source. It pauses at a deadline or on input, and ends when the capture is over. A thread of
 * its own empties the rings, so sampling does not wait for the analysis or the screen.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "util/capture/drainers.h"
#include "util/event/source.h"

struct live_source {
	struct source source;
	u64 deadline; /* on the monotonic clock */
	int input_fd; /* or -1 */
	bool has_input;

	/* Private. */
	struct capture *capture;
	struct drainers *drainers;
	struct buffer served;
	size_t nr_served;
	enum source_state state_when_served;
	pthread_t thread;
	bool has_thread;
	sem_t thread_ready, capture_started;
	int ready_fd;	/* an eventfd: the queue has a batch, or a flush is done */
	int request_fd; /* an eventfd: one of the following two has been set */
	_Atomic bool is_stop_requested, is_flush_requested;
	_Atomic bool has_ended;
	pthread_mutex_t lock; /* for `queue` */
	struct buffer queue;
};

/* Describes this machine in the capture's recording, as if that had been read from a file. */
MUST_CHECK struct error *live_source__init(struct live_source *live, struct capture *capture);
MUST_CHECK struct error *live_source__start(struct live_source *live);
/* Hands the capture back to the caller. */
void live_source__stop(struct live_source *live);
/* A zeroed one may be freed. */
void live_source__free(struct live_source *live);
