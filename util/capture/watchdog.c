#include "util/capture/watchdog.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "util/base/clock.h"
#include "util/base/thread.h"
#include "util/sys/priority.h"

#define POLL_TIMEOUT_MS 1000
#define MAX_POLL_EVENTS 64
#define CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define BOOST_DURATION_NS NSEC_PER_SEC
/* Below this load, a thread at prof's own priority gets enough CPU time for the analysis. */
#define OVERLOAD_RUNNABLE_PER_CPU 8
/* A reader that uses more of a CPU is limited by its own work, and would starve that CPU as a real-time thread. */
#define MAX_REALTIME_CPU_PERCENT 50
#define RT_PRIORITY_LOWEST 1

struct ring_reader {
	s32 tid;
	clockid_t cpu_clock;
	u64 cpu_time, measured_at;
	bool is_cpu_bound;
	struct thread_priority normal_priority;
	u32 boost_priority; /* the real-time priority that it has been given, or 0 */
};

struct watchdog {
	struct thread_priority initial_priority;
	u32 rt_priority; /* of the watchdog thread; 0 if real-time scheduling is refused */
	pthread_t thread;
	bool has_thread;
	sem_t started;
	int epoll_fd, stop_fd, wakeup_fd;
	_Atomic u64 overloaded_until;

	/* Used only by the watchdog thread while it runs. */
	u64 late_until, checked_at;

	pthread_mutex_t lock; /* for the fields below */
	bool are_others_boosted;
	VECTOR(struct ring_reader) readers;
};

static void boost_thread(s32 tid, const struct thread_priority *initial)
{
	/* The nice value first, so that a real-time reader does not pass through a starved state. */
	priority__lower_nice(tid, getpriority(PRIO_PROCESS, (id_t)tid));

	struct thread_priority priority = *initial;

	priority.policy = SCHED_OTHER;
	priority.nice = getpriority(PRIO_PROCESS, (id_t)tid);
	priority__set_thread(tid, &priority);
}

/* Leaves alone the readers, and threads that have called priority__raise_self(). Both have `reset_on_fork`. */
static void set_others_boosted(struct watchdog *watchdog, bool is_boosted)
{
	const struct thread_priority *initial = &watchdog->initial_priority;
	AUTO_FREE id_set tids = { 0 };

	if (watchdog->are_others_boosted == is_boosted || priority__is_realtime(initial))
		return;
	watchdog->are_others_boosted = is_boosted;
	priority__list_own_threads(&tids);
	for_each_item(tid, &tids) {
		if (priority__get_thread(*tid).reset_on_fork)
			continue;
		if (is_boosted)
			boost_thread(*tid, initial);
		else
			priority__set_thread(*tid, initial);
	}
}

static void measure_cpu_usage(struct ring_reader *reader, u64 now)
{
	if (now < reader->measured_at + CHECK_INTERVAL_NS)
		return;

	u64 cpu_time = clock__read(reader->cpu_clock);

	reader->is_cpu_bound =
		(cpu_time - reader->cpu_time) * 100 > (now - reader->measured_at) * MAX_REALTIME_CPU_PERCENT;
	reader->cpu_time = cpu_time;
	reader->measured_at = now;
}

/* `rt_priority` is 0 for the reader's normal priority. */
static void set_reader_priority(struct ring_reader *reader, u32 rt_priority)
{
	struct thread_priority priority = reader->normal_priority;

	if (reader->is_cpu_bound || rt_priority <= priority.rt_priority)
		rt_priority = 0;
	if (rt_priority == reader->boost_priority)
		return;
	if (rt_priority) {
		priority.policy = SCHED_FIFO;
		priority.rt_priority = rt_priority;
		priority.slice_ns = 0;
		priority.reset_on_fork = true;
	}
	if (priority__set_thread(reader->tid, &priority))
		reader->boost_priority = rt_priority;
}

/* A late reader may be waiting behind a real-time workload, so it gets the highest priority. */
static void update_priorities(struct watchdog *watchdog, u64 now)
{
	if (now >= watchdog->checked_at + CHECK_INTERVAL_NS) {
		watchdog->checked_at = now;
		if (priority__get_runnable_per_cpu() >= OVERLOAD_RUNNABLE_PER_CPU)
			watchdog->overloaded_until = now + BOOST_DURATION_NS;
	}

	bool is_late = now < watchdog->late_until, is_overloaded = now < watchdog->overloaded_until;
	u32 rt_priority = 0;

	if (is_late)
		rt_priority = watchdog->rt_priority;
	else if (is_overloaded)
		rt_priority = MIN(RT_PRIORITY_LOWEST, watchdog->rt_priority);
	pthread_mutex_lock(&watchdog->lock);
	for_each_item(reader, &watchdog->readers) {
		measure_cpu_usage(reader, now);
		set_reader_priority(reader, rt_priority);
	}
	set_others_boosted(watchdog, is_late || is_overloaded);
	pthread_mutex_unlock(&watchdog->lock);
}

static void *run_watchdog(void *argument)
{
	struct watchdog *watchdog = argument;
	struct epoll_event events[MAX_POLL_EVENTS];

	pthread_setname_np(pthread_self(), "prof-watchdog");
	priority__raise_self();
	watchdog->rt_priority = priority__make_self_realtime();
	update_priorities(watchdog, clock__now());
	sem_post(&watchdog->started);
	for (;;) {
		int nr_events = epoll_wait(watchdog->epoll_fd, events, MAX_POLL_EVENTS, POLL_TIMEOUT_MS);
		u64 now = clock__now();

		for (int i = 0; i < nr_events; i++) {
			if (!events[i].data.ptr)
				return NULL;
			if (ring__is_reader_late(events[i].data.ptr))
				watchdog->late_until = now + BOOST_DURATION_NS;
		}
		update_priorities(watchdog, now);
		if (nr_events > 0)
			eventfd_write(watchdog->wakeup_fd, 1);
	}
}

/* Edge-triggered, because an event whose tasks have exited reports EPOLLHUP from then on. */
static bool add_descriptor(struct watchdog *watchdog, int fd, struct ring *ring)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.ptr = ring };

	return !epoll_ctl(watchdog->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

/* For a process that cannot lower its nice value, perhaps because that is already the lowest. */
static bool is_privileged(const struct thread_priority *initial)
{
	return initial->nice == NICE_HIGHEST || priority__get_realtime_limit() > 0;
}

static void start_thread(struct watchdog *watchdog)
{
	watchdog->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	watchdog->stop_fd = eventfd(0, EFD_CLOEXEC);
	watchdog->wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sem_init(&watchdog->started, false, 0);
	watchdog->has_thread = watchdog->wakeup_fd >= 0 && add_descriptor(watchdog, watchdog->stop_fd, NULL) &&
			       !thread__start(&watchdog->thread, NULL, run_watchdog, watchdog);
	if (watchdog->has_thread)
		thread__wait(&watchdog->started);
}

struct watchdog *watchdog__new(void)
{
	struct watchdog *watchdog = NEW(struct watchdog);
	struct thread_priority *initial = &watchdog->initial_priority;

	*initial = priority__get_thread(0);
	watchdog->epoll_fd = watchdog->stop_fd = watchdog->wakeup_fd = -1;
	thread__init_inheriting_mutex(&watchdog->lock);

	/* The new thread inherits the lower nice value, so that it starts promptly on an overloaded machine. */
	bool is_nice_lowered = priority__lower_nice(0, initial->nice);

	if (is_nice_lowered || is_privileged(initial))
		start_thread(watchdog);
	if (is_nice_lowered && !watchdog->overloaded_until)
		priority__set_thread(0, initial);
	return watchdog;
}

void watchdog__free(struct watchdog *watchdog)
{
	if (!watchdog)
		return;
	if (watchdog->has_thread) {
		eventfd_write(watchdog->stop_fd, 1);
		pthread_join(watchdog->thread, NULL);
	}
	set_others_boosted(watchdog, false);
	cleanup__close(&watchdog->epoll_fd);
	cleanup__close(&watchdog->stop_fd);
	cleanup__close(&watchdog->wakeup_fd);
	vector__free(&watchdog->readers);
	free(watchdog);
}

bool watchdog__can_preempt(const struct watchdog *watchdog)
{
	return watchdog->rt_priority > watchdog->initial_priority.rt_priority;
}

void watchdog__add_ring(struct watchdog *watchdog, struct ring *ring)
{
	/* The kernel wakes every event of a ring, so one descriptor is enough. */
	if (watchdog->has_thread)
		add_descriptor(watchdog, ring->fds.items[0], ring);
}

int watchdog__get_wakeup_fd(const struct watchdog *watchdog)
{
	return watchdog->has_thread ? watchdog->wakeup_fd : -1;
}

void watchdog__add_reader(struct watchdog *watchdog)
{
	struct thread_priority priority = watchdog->initial_priority;

	pthread_mutex_lock(&watchdog->lock);
	/* A reader that the watchdog can always rescue has no need to delay the workload the rest of the time. */
	priority.reset_on_fork = true;
	if (watchdog__can_preempt(watchdog))
		priority__set_thread(0, &priority);
	else
		priority__raise_self();

	struct ring_reader reader = { .tid = gettid(),
				      .cpu_time = clock__read(CLOCK_THREAD_CPUTIME_ID),
				      .measured_at = clock__now(),
				      .normal_priority = priority__get_thread(0) };

	pthread_getcpuclockid(pthread_self(), &reader.cpu_clock);
	if (clock__now() < watchdog->overloaded_until)
		set_reader_priority(&reader, MIN(RT_PRIORITY_LOWEST, watchdog->rt_priority));
	vector__push(&watchdog->readers, reader);
	pthread_mutex_unlock(&watchdog->lock);
}

void watchdog__remove_reader(struct watchdog *watchdog)
{
	size_t nr_kept = 0;
	s32 tid = gettid();

	pthread_mutex_lock(&watchdog->lock);
	for_each_item(reader, &watchdog->readers) {
		if (reader->tid != tid)
			watchdog->readers.items[nr_kept++] = *reader;
	}
	watchdog->readers.count = nr_kept;
	if (watchdog->are_others_boosted)
		boost_thread(0, &watchdog->initial_priority);
	else
		priority__set_thread(0, &watchdog->initial_priority);
	pthread_mutex_unlock(&watchdog->lock);
}

void watchdog__report_backlog(struct watchdog *watchdog)
{
	watchdog->overloaded_until = clock__now() + BOOST_DURATION_NS;
}
