#include "util/capture/live-source.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "util/base/clock.h"
#include "util/base/thread.h"
#include "util/data/host.h"

#define BATCH_BYTES ((size_t)1 << 20)
/* Past this the analysis needs more CPU time. */
#define BACKLOG_BYTES ((size_t)64 << 20)
/* Past this, samples are queued without their stack dumps. */
#define MAX_STACK_QUEUE_BYTES ((size_t)384 << 20)
/* Past this the rings are left to overflow, which the kernel counts. */
#define MAX_QUEUE_BYTES ((size_t)512 << 20)

static void drain(struct live_source *live)
{
	size_t size_before = live->queue.count;

	if (size_before >= BACKLOG_BYTES)
		watchdog__report_backlog(live->capture->watchdog);
	if (size_before >= MAX_QUEUE_BYTES && !live->capture->session.is_over) {
		live->capture->has_overflowed_queue = true;
		return;
	}
	capture__add_new_modules(live->capture, &live->queue);
	drainers__run(live->drainers, size_before >= MAX_STACK_QUEUE_BYTES, &live->queue);
	if (live->queue.count > size_before)
		record__end(&live->queue, record__begin(&live->queue, RECORD_FINISHED_ROUND, 0));
}

static void wait_and_drain(struct live_source *live)
{
	struct capture *capture = live->capture;
	eventfd_t count;

	if (capture__wait(capture, live->request_fd))
		eventfd_read(live->request_fd, &count);
	if (capture->session.is_over)
		session__stop(&capture->session);

	bool is_flush = live->is_flush_requested;

	pthread_mutex_lock(&live->lock);
	drain(live);
	/* A pause releases everything, so also fetch the side-band that one ring got while another was being read. */
	if (is_flush) {
		drain(live);
		live->is_flush_requested = false;
	}
	live->has_ended = capture->session.is_over;

	bool has_batch = live->queue.count >= BATCH_BYTES;

	pthread_mutex_unlock(&live->lock);
	if (has_batch || is_flush || live->has_ended)
		eventfd_write(live->ready_fd, 1);
}

/* Only this thread reads the rings, so that it never waits for a thread of lower priority to finish doing so. */
static void *keep_draining(void *argument)
{
	struct live_source *live = argument;

	pthread_setname_np(pthread_self(), "prof-reader");
	watchdog__add_reader(live->capture->watchdog);
	sem_post(&live->thread_ready);
	thread__wait(&live->capture_started);
	while (!live->is_stop_requested && !live->has_ended)
		wait_and_drain(live);
	watchdog__remove_reader(live->capture->watchdog);
	return NULL;
}

/* Returns once the queue has every record that was in the rings at the time of the call. */
static void flush_rings(struct live_source *live)
{
	eventfd_t count;

	live->is_flush_requested = true;
	eventfd_write(live->request_fd, 1);
	while (live->is_flush_requested && !live->has_ended) {
		poll(&(struct pollfd){ .fd = live->ready_fd, .events = POLLIN }, 1, -1);
		eventfd_read(live->ready_fd, &count);
	}
}

static void take_queue(struct live_source *live)
{
	struct pollfd watched[] = { { .fd = live->ready_fd, .events = POLLIN },
				    { .fd = live->input_fd, .events = POLLIN } };
	u64 now = clock__now();
	struct timespec timeout =
		clock__timespec(MIN(live->deadline - MIN(now, live->deadline), CAPTURE_FLUSH_INTERVAL));
	struct buffer spare = live->served;
	eventfd_t count;

	ppoll(watched, ARRAY_SIZE(watched), &timeout, NULL);
	eventfd_read(live->ready_fd, &count);
	live->has_input = watched[1].revents;
	live->state_when_served = live->has_input || clock__now() >= live->deadline ? SOURCE_PAUSED : SOURCE_FLOWING;
	if (live->state_when_served == SOURCE_PAUSED)
		flush_rings(live);
	pthread_mutex_lock(&live->lock);
	if (live->has_ended)
		live->state_when_served = SOURCE_ENDED;
	live->served = live->queue;
	live->queue = spare;
	live->queue.count = live->nr_served = 0;
	pthread_mutex_unlock(&live->lock);
}

static struct error *read_rings(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct live_source *live = CONTAINER_OF(source, struct live_source, source);

	if (live->nr_served == live->served.count)
		take_queue(live);
	*size = MIN(capacity, live->served.count - live->nr_served);
	if (*size)
		memcpy(bytes, live->served.items + live->nr_served, *size);
	live->nr_served += *size;
	source->state = live->nr_served == live->served.count ? live->state_when_served : SOURCE_FLOWING;
	return NULL;
}

struct error *live_source__init(struct live_source *live, struct capture *capture)
{
	*live = (struct live_source){ .source = { .read = read_rings, .is_live = true },
				      .input_fd = -1,
				      .capture = capture,
				      .drainers = drainers__new(capture),
				      .ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				      .request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	thread__init_inheriting_mutex(&live->lock);
	sem_init(&live->thread_ready, false, 0);
	sem_init(&live->capture_started, false, 0);
	if (live->ready_fd < 0 || live->request_fd < 0)
		return error__system(errno, "cannot start reading the ring buffers");
	host__describe(&capture->recording, (char *[]){ NULL });
	TRY(host__describe_tracepoints(&capture->recording));
	recording__describe_events(&capture->recording, 1);
	return recording__interpret(&capture->recording);
}

/* Once the events are on, the reader must already run at its own priority, and the caller must not be starved. */
struct error *live_source__start(struct live_source *live)
{
	int code = thread__start(&live->thread, NULL, keep_draining, live);

	if (code)
		return error__system(code, "cannot start a thread to read the ring buffers");
	live->has_thread = true;
	thread__wait(&live->thread_ready);
	watchdog__add_reader(live->capture->watchdog);

	struct error *error = capture__start(live->capture, &live->queue);

	live->is_stop_requested = error != NULL;
	sem_post(&live->capture_started);
	watchdog__remove_reader(live->capture->watchdog);
	return error;
}

void live_source__stop(struct live_source *live)
{
	if (!live->has_thread)
		return;
	live->is_stop_requested = true;
	eventfd_write(live->request_fd, 1);
	pthread_join(live->thread, NULL);
	live->has_thread = false;
}

void live_source__free(struct live_source *live)
{
	if (!live->capture)
		return;
	live_source__stop(live);
	drainers__free(live->drainers);
	cleanup__close(&live->ready_fd);
	cleanup__close(&live->request_fd);
	buffer__free(&live->served);
	buffer__free(&live->queue);
}
