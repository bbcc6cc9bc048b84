#include "util/capture/capture.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/capture/attributes.h"
#include "util/capture/sizing.h"
#include "util/capture/spillers.h"
#include "util/capture/synthesize.h"
#include "util/object/kallsyms.h"
#include "util/sys/kernel-files.h"

/* A file must be opened while the process that maps it lives, and one new file tends to be followed by more. */
#define MIN_POLL_TIMEOUT_NS (2 * NSEC_PER_MSEC)
#define MAX_POLL_TIMEOUT_NS (50 * NSEC_PER_MSEC)
/* For a while after another process than the command maps a new file, as in a loop that builds and runs a program. */
#define ACTIVE_POLL_TIMEOUT_NS (10 * NSEC_PER_MSEC)
#define ACTIVE_PERIOD_NS (2 * NSEC_PER_SEC)

#define MAX_BYTES_OF_ALL_SPILLS ((size_t)256 << 20)

/* In a child pid namespace, the kernel gives every task outside it the ids of the idle task. */
#define PID_0_NAME_IN_NAMESPACE "[idle+external]"

enum {
	WATCH_OTHER = SESSION_NR_WATCHED,
	WATCH_WATCHDOG,
	WATCH_FIRST_RING
};

size_t capture__get_cpu_index(const struct capture *capture, s32 cpu)
{
	return PARTITION_POINT(capture->cpus.count, at, capture->cpus.items[at].number < cpu);
}

static void group_by_cpu(struct capture *capture)
{
	const id_set *online = &capture->session.target.online;
	size_t nr_used = 0;

	for (size_t i = 0; i < online->count; i++)
		vector__push(&capture->cpus, (struct capture_cpu){ .number = online->items[i] });
	for_each_item(counter, &capture->session.counters) {
		struct capture_cpu *cpu = &capture->cpus.items[capture__get_cpu_index(capture, counter->cpu)];
		struct ring *ring =
			capture__uses_callchain_ring(capture, counter->event) ? &cpu->callchain_ring : &cpu->ring;

		vector__push(&ring->fds, counter->fd);
	}
	for_each_item(cpu, &capture->cpus) {
		if (cpu->ring.fds.count)
			capture->cpus.items[nr_used++] = *cpu;
	}
	capture->cpus.count = nr_used;
	for_each_item(cpu, &capture->cpus) {
		vector__push(&capture->rings, &cpu->ring);
		if (cpu->callchain_ring.fds.count)
			vector__push(&capture->rings, &cpu->callchain_ring);
	}
}

/* Returns 0, or an errno value with nothing mapped. */
static int map_rings_of(struct capture *capture, struct ring_sizes sizes)
{
	size_t page_size = (size_t)getpagesize();
	int code = 0;

	for_each_item(cpu, &capture->cpus) {
		if (!code)
			code = ring__map(&cpu->ring, cpu->ring.fds.items[0], sizes.main / page_size);
		if (!code && cpu->callchain_ring.fds.count)
			code = ring__map(&cpu->callchain_ring, cpu->callchain_ring.fds.items[0],
					 sizes.callchain / page_size);
	}
	for_each_item(ring, &capture->rings) {
		if (code)
			ring__unmap(*ring);
	}
	return code;
}

static struct error *make_map_error(int code, size_t nr_pages)
{
	struct error *error = error__system(code, "cannot map ring buffers of %zu pages", nr_pages);

	if (code == EPERM && nr_pages > 1)
		return error__advise(error, "Use a smaller -m, or raise 'ulimit -l'.");
	if (code == EPERM)
		return error__advise(error, "Raise 'ulimit -l'.");
	return nr_pages > 1 ? error__advise(error, "Use a smaller -m.") : error;
}

/* Updates `sizes` to those that the rings got. */
static struct error *map_rings(struct capture *capture, bool may_shrink, struct ring_sizes *sizes)
{
	int code;

	while ((code = map_rings_of(capture, *sizes))) {
		if (!may_shrink || (code != EPERM && code != ENOMEM) || !sizing__shrink_rings(sizes))
			return make_map_error(code, sizes->main / (size_t)getpagesize());
	}
	for_each_item(ring, &capture->rings) {
		for (size_t i = 1; i < (*ring)->fds.count; i++) {
			if (ioctl((*ring)->fds.items[i], PERF_EVENT_IOC_SET_OUTPUT, (*ring)->fds.items[0]))
				return error__system(errno, "cannot send several events to one ring buffer");
		}
	}
	return NULL;
}

static void close_events(struct capture *capture)
{
	for_each_item(ring, &capture->rings) {
		ring_spill__free((*ring)->spill);
		ring__unmap(*ring);
		vector__free(&(*ring)->fds);
	}
	for_each_item(cpu, &capture->cpus)
		vector__free(&cpu->callchain_overflows.intervals);
	vector__free(&capture->rings);
	vector__free(&capture->cpus);
	counters__close(&capture->session.counters);
}

/* Also adds the backup events, if the reader cannot preempt the workload. -m means one ring of exactly that size. */
static struct ring_sizes plan_rings(struct capture *capture, const struct capture_settings *settings)
{
	struct event_list *events = &capture->recording.events;
	bool can_preempt = watchdog__can_preempt(capture->watchdog);

	if (settings->ring_pages)
		return (struct ring_sizes){ .main = (size_t)settings->ring_pages * (size_t)getpagesize() };
	if (!can_preempt && backup_events__are_supported(events))
		backup_events__add(&capture->backups, events);
	sizing__fit_events(events, &settings->call_graph, (struct ring_sizes){ .main = SIZE_MAX });

	size_t nr_cpus = capture->session.target.online.count;
	struct ring_sizes sizes = sizing__choose_rings(events, nr_cpus, can_preempt, capture__has_backups(capture));

	/* A mapping that fails halfway takes tens of milliseconds to undo. */
	sizing__limit_rings(&sizes, nr_cpus, sizing__get_lockable_bytes(nr_cpus));
	return sizes;
}

static void finish_rings(struct capture *capture, struct ring_sizes sizes)
{
	struct event_list *events = &capture->recording.events;

	for_each_item(cpu, &capture->cpus) {
		cpu->ring.max_record_size = sizing__get_max_record_size(events, sizes.main, !sizes.callchain);
		cpu->callchain_ring.max_record_size = sizing__get_max_record_size(events, sizes.callchain, true);
	}
	for_each_item(ring, &capture->rings)
		watchdog__add_ring(capture->watchdog, *ring);
}

static void add_spills(struct capture *capture)
{
	for_each_item(cpu, &capture->cpus)
		cpu->ring.spill = ring_spill__new(&cpu->ring, MAX_BYTES_OF_ALL_SPILLS / capture->cpus.count);
	capture->spillers = spillers__new(capture->rings.items, capture->rings.count);
}

/* How much may be locked shows only by trying, and what a sample copies cannot change once its event is open. */
static struct error *open_events(struct capture *capture, const struct capture_settings *settings)
{
	struct event_list *events = &capture->recording.events;
	struct ring_sizes sizes = plan_rings(capture, settings);

	sizing__fit_events(events, &settings->call_graph, sizes);
	do {
		close_events(capture);
		TRY(counters__open(&capture->session.counters, events, &capture->session.target, settings));
		if (!capture->session.counters.count)
			return error__new("none of the events counts on the chosen CPUs");
		group_by_cpu(capture);
		TRY(map_rings(capture, !settings->ring_pages, &sizes));
	} while (sizing__fit_events(events, &settings->call_graph, sizes));
	backup_events__detach(&capture->backups, events);
	for_each_item(counter, &capture->session.counters)
		event_list__add_id(events, backup_events__get_primary(&capture->backups, counter->event), counter->id);
	finish_rings(capture, sizes);
	if (!settings->ring_pages && !watchdog__can_preempt(capture->watchdog))
		add_spills(capture);
	if (!settings->ring_pages && sizes.main + sizes.callchain < SMALL_RING_BYTES)
		notice__post(NOTICE_INFO, "little memory may be locked, so each ring buffer has %zu pages",
			     sizes.main / (size_t)getpagesize());
	sizing__explain(events, &settings->call_graph, sizes);
	return NULL;
}

struct error *capture__open(const struct capture_settings *settings, struct capture **result)
{
	CLEANUP(capture__cleanup) struct capture *capture = NEW(struct capture);
	struct recording *recording = &capture->recording;
	struct build_id kernel = kallsyms__running_build_id();

	recording->name = "the ring buffers";
	TRY(session__open(&capture->session, settings));
	TRY(attributes__build(settings, &capture->session.target, &recording->events));
	TRY(session__prepare(&capture->session, settings));
	capture->has_ring_size_option = !settings->lacks_ring_size_option;
	capture->watchdog = watchdog__new();
	TRY(open_events(capture, settings));
	capture->unwinds =
		!settings->call_graph.is_kept_raw && event_list__any_has(&recording->events, PERF_SAMPLE_STACK_USER);
	if (event_list__any_has(&recording->events, PERF_SAMPLE_BRANCH_STACK))
		recording__add_feature(recording, FEATURE_BRANCH_STACK);
	capture->files = settings->wants_files || capture->unwinds ? live_files__new(&recording->events) : NULL;
	capture->poll_timeout_ns = capture->files ? MIN_POLL_TIMEOUT_NS : CAPTURE_FLUSH_INTERVAL;
	if (kernel.size)
		recording__describe_kernel(recording, &kernel);
	*result = TAKE(capture);
	return NULL;
}

struct error *capture__start(struct capture *capture, struct buffer *initial)
{
	const struct event *first = capture->recording.events.items[0];
	struct target *target = &capture->session.target;
	const struct perf_event_attr *sideband = &first->attr;
	bool sees_kernel = false, sees_any_code = false;

	for_each_item(event, &capture->recording.events) {
		sees_kernel |= !(*event)->attr.exclude_kernel;
		/* The scheduler's own addresses are in the kernel proper, wherever that ends. */
		sees_any_code |= event__has(*event, PERF_SAMPLE_CALLCHAIN) ||
				 !(event__is_dummy(*event) || text__starts_with((*event)->name, "sched:"));
		sideband = (*event)->attr.task ? &(*event)->attr : sideband;
	}
	synthesize__kernel(first, sees_kernel, !sees_any_code, initial);
	if (sees_kernel)
		capture->module_watch = module_watch__start(first, initial);
	/* Side-band first, so that no change falls between what /proc shows and what the kernel reports. */
	TRY(session__start_sideband(&capture->session));
	if (target->kind == TARGET_CPUS)
		TRY(procfs__list_processes(&target->processes));
	if (target->kind == TARGET_CPUS && procfs__is_in_child_pid_namespace())
		synthesize__name(first, 0, 0, PID_0_NAME_IN_NAMESPACE, initial);
	if (target->kind == TARGET_COMMAND)
		synthesize__name(first, capture->session.workload.pid, capture->session.workload.pid, WORKLOAD_NAME,
				 initial);
	if (sideband->cgroup)
		synthesize__cgroups(first, initial);
	synthesize__processes(first, &target->processes, sideband, initial);
	capture->tracks_files = capture->files && sees_any_code;
	if (capture->tracks_files)
		live_files__add_existing(capture->files, initial, target->kind == TARGET_CPUS);
	return session__start(&capture->session);
}

/* The samples that are still in the rings are newer than `summary.last_time`, so the mappings apply to all of them. */
void capture__add_new_modules(struct capture *capture, struct buffer *out)
{
	module_watch__poll(capture->module_watch, capture->recording.events.items[0], capture->summary.last_time, out);
}

static void watch(struct capture *capture, int fd)
{
	vector__push(&capture->watched, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static u64 get_max_poll_timeout(const struct capture *capture)
{
	u64 new_file_time = capture->new_file_time;

	return clock__now() - new_file_time < ACTIVE_PERIOD_NS ? ACTIVE_POLL_TIMEOUT_NS : MAX_POLL_TIMEOUT_NS;
}

bool capture__wait(struct capture *capture, int other_fd)
{
	u64 poll_timeout_ns = capture->poll_timeout_ns;
	bool has_tasks = false;

	vector__at(&capture->watched, SESSION_NR_WATCHED);
	capture->watched.count = SESSION_NR_WATCHED;
	watch(capture, other_fd);
	watch(capture, watchdog__get_wakeup_fd(capture->watchdog));
	/* Any counter of a ring is woken for it, so one whose tasks still live stands for all. */
	for_each_item(item, &capture->rings) {
		const struct ring *ring = *item;

		watch(capture, ring->nr_hung_up < ring->fds.count ? ring->fds.items[ring->nr_hung_up] : -1);
	}
	session__wait(&capture->session, capture->watched.items, capture->watched.count,
		      capture->must_stop ? 0 : poll_timeout_ns);
	capture->nr_wakeups++;
	if (capture->files)
		capture->poll_timeout_ns = MIN(2 * poll_timeout_ns, get_max_poll_timeout(capture));

	const struct pollfd *results = capture->watched.items;
	eventfd_t nr_wakeups;

	if (results[WATCH_WATCHDOG].revents)
		eventfd_read(results[WATCH_WATCHDOG].fd, &nr_wakeups);
	for (size_t i = 0; i < capture->rings.count; i++) {
		struct ring *ring = capture->rings.items[i];

		ring->nr_hung_up += (results[WATCH_FIRST_RING + i].revents & (POLLHUP | POLLERR)) != 0;
		has_tasks |= ring->nr_hung_up < ring->fds.count;
	}
	/* A command's events hang up a moment before its status can be had. */
	capture->session.is_over |=
		capture->must_stop || (!has_tasks && capture->session.target.kind != TARGET_COMMAND);
	return results[WATCH_OTHER].revents;
}

void ring_summary__move(struct ring_summary *summary, struct ring_summary *more)
{
	record_counts__merge(&summary->counts, &more->counts);
	if (more->first_time && (!summary->first_time || more->first_time < summary->first_time))
		summary->first_time = more->first_time;
	summary->last_time = MAX(summary->last_time, more->last_time);
	*more = (struct ring_summary){ 0 };
}

static void track_sample(struct capture *capture, const u8 *record, s32 *previous_pid)
{
	const struct event *event = event_list__of_sample(&capture->recording.events, record);
	s32 pid = event && event->layout.tid ? (s32)load_u32(record + event->layout.tid) : 0;

	if (pid != *previous_pid)
		live_files__add_sampled_process(capture->files, pid);
	*previous_pid = pid;
}

struct ring_contents capture__peek(struct capture *capture, struct ring *ring)
{
	struct ring_contents contents = ring->spill ? ring_spill__peek(ring->spill) : ring__peek(ring);
	s32 previous_pid = 0;

	for (struct ring_walk walk = ring__walk(ring, &contents); capture->tracks_files && ring__next(&walk);) {
		if (record__type(walk.record) == PERF_RECORD_SAMPLE) {
			track_sample(capture, walk.record, &previous_pid);
			continue;
		}

		struct live_files_update update = live_files__add_record(capture->files, walk.record);

		if (update.is_new)
			capture->poll_timeout_ns = MIN_POLL_TIMEOUT_NS;
		if (update.is_new && update.pid != capture->session.workload.pid)
			capture->new_file_time = clock__now();
		if (update.generation)
			ring__patch(ring, &contents, walk.offset + MMAP2_GENERATION_OFFSET, &update.generation,
				    sizeof(update.generation));
	}
	return contents;
}

void capture__consume(struct capture *capture, struct ring *ring, const struct ring_contents *contents,
		      struct ring_summary *summary)
{
	u64 nr_lost_before = summary->counts.lost_records;

	for (struct ring_walk walk = ring__walk(ring, contents); ring__next(&walk);)
		ring_summary__add(summary, &capture->recording.events, walk.record);
	ring->nr_reported_lost += summary->counts.lost_records - nr_lost_before;
	if (ring->spill)
		ring_spill__consume(ring->spill, contents);
	else
		ring__consume(ring, contents);
}

void capture__free(struct capture *capture)
{
	if (!capture)
		return;
	spillers__free(capture->spillers);
	watchdog__free(capture->watchdog);
	module_watch__free(capture->module_watch);
	close_events(capture);
	backup_events__free(&capture->backups);
	vector__free(&capture->watched);
	live_files__free(capture->files);
	session__close(&capture->session);
	recording__free(&capture->recording);
	free(capture);
}
