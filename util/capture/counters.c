#include "util/capture/counters.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/capture/fallback.h"
#include "util/capture/probes.h"
#include "util/capture/refusal.h"
#include "util/event/logical-event.h"
#include "util/sys/cgroups.h"
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#define MAX_ATTACH_ATTEMPTS 20

struct opening {
	counter_list *counters;
	struct event_list *events;
	const struct target *target;
	const struct capture_settings *settings;
	bool *is_settled;		   /* by event: one descriptor is open, so the attributes must stay */
	const struct event *absent_cycles; /* to be replaced by cpu-clock before the next attempt */
	bool has_probed, must_start_again, lost_kernel;
};

/* Where a group is being opened. */
struct site {
	s32 tid, cpu;
	int cgroup_fd, leader_fd;
};

/* Gives up one thing that `code` may be about. False if there is nothing left to give up. */
static bool concede(struct opening *opening, struct event *event, int code)
{
	struct perf_event_attr *attr = &event->attr;

	if (probe__means_refusal(code) && event__has(event, PERF_SAMPLE_PHYS_ADDR) &&
	    !opening->settings->wants_physical_addresses) {
		attr->sample_type &= ~(u64)PERF_SAMPLE_PHYS_ADDR;
	} else if (probe__means_refusal(code)) {
		if (!fallback__exclude_kernel(event))
			return false;
		opening->lost_kernel = true;
	} else if (attr->precise_ip && event->request.takes_any_precision) {
		attr->precise_ip--;
	} else {
		return false;
	}
	return true;
}

/* Returns a descriptor, or minus an errno value. */
static int open_at(struct event *event, const struct site *site)
{
	/* Newer kernels refuse an unprivileged user's call chains otherwise. */
	event->attr.exclude_callchain_kernel = event->attr.exclude_kernel && event__has(event, PERF_SAMPLE_CALLCHAIN);

	struct perf_event_attr attr = event__get_open_attr(event);

	/* A member starts with its leader. One that has been left without must start by itself. */
	attr.disabled = site->leader_fd < 0;
	attr.enable_on_exec = attr.disabled && event->leader->attr.enable_on_exec;
	return probe__open(&attr, site->cgroup_fd < 0 ? site->tid : site->cgroup_fd, site->cpu, site->leader_fd,
			   site->cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
}

static struct error *keep(struct opening *opening, struct event *event, const struct site *site, int fd)
{
	opening->is_settled[event->index] = true;
	vector__push(opening->counters,
		     (struct counter){ .fd = fd, .cpu = site->cpu, .tid = site->tid, .event = event });
	if (ioctl(fd, PERF_EVENT_IOC_ID, &vector__last(opening->counters)->id))
		return error__system(errno, "cannot identify the event %s", event->name);
	if (event->request.filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->request.filter))
		return error__usage(
			"the kernel refuses the filter '%s' on %s. The fields are in /sys/kernel/tracing/events/%s/format.",
			event->request.filter, event->name, event->request.tracepoint);
	return NULL;
}

/* As open_at(). AMD's IBS and most uncore PMUs reject exclude_guest, and Apple's PMU requires it. */
static int open_with_either_guest_flag(struct event *event, const struct site *site)
{
	int fd = open_at(event, site);

	if (fd >= 0 || !fallback__can_toggle_exclude_guest(event, -fd))
		return fd;
	event->attr.exclude_guest = !event->attr.exclude_guest;

	int retried_fd = open_at(event, site);

	if (retried_fd != -EINVAL && retried_fd != -EOPNOTSUPP)
		return retried_fd;
	event->attr.exclude_guest = !event->attr.exclude_guest;
	return fd;
}

/* In counting: returns whether `code` means that the machine lacks `event`, and not that its group is at fault. */
static bool is_unsupported(const struct event *event, const struct site *site, int code)
{
	struct perf_event_attr attr = event__get_open_attr(event);

	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return false;
	if (code == EINVAL)
		return site->leader_fd < 0 || !probe__can_open(&attr, site->tid, site->cpu);
	return probe__means_absence(code);
}

static void mark_unsupported(struct opening *opening, struct event *event)
{
	struct event_request *group = &event->leader->request;

	event->request.is_unsupported = true;
	/* Without a hardware member, a core type's copy of a group would count on the other core types too. */
	if (event->leader->nr_members > 1 && event->request.is_on_each_core_type && !group->is_opened_per_cpu)
		group->is_opened_per_cpu = opening->must_start_again = true;
}

/* Handles an errno `code` that no change to the attributes of `event` avoids. */
static struct error *handle_open_failure(struct opening *opening, struct event *event, const struct site *site,
					 int code)
{
	bool is_counting = opening->settings->is_counting;

	if (is_counting && !opening->is_settled[event->index] && is_unsupported(event, site, code)) {
		mark_unsupported(opening, event);
		return NULL;
	}
	if (!is_counting && fallback__needs_cpu_clock(opening->events, event, code, site->tid, site->cpu)) {
		opening->absent_cycles = event;
		opening->must_start_again = true;
		return NULL;
	}
	return refusal__explain(&(struct refusal){ .event = event,
						   .tid = site->tid,
						   .cpu = site->cpu,
						   .code = code,
						   .is_counting = is_counting,
						   .is_in_group = site->leader_fd >= 0 });
}

static struct error *open_counter(struct opening *opening, struct event *event, struct site *site)
{
	bool is_settled = opening->is_settled[event->index];
	int fd;

	while ((fd = is_settled ? open_at(event, site) : open_with_either_guest_flag(event, site)) < 0) {
		int code = -fd;

		/* Some of a user's tasks may not be looked at even by that user. */
		if (code == ESRCH ||
		    (code == EACCES && opening->target->is_by_owner && (is_settled || event->attr.exclude_kernel)))
			return NULL;
		if (code == EINVAL && !opening->has_probed) {
			opening->has_probed = true;
			opening->must_start_again = probe__drop_new_attributes(opening->events);
		}
		if (opening->must_start_again)
			return NULL;
		if (code == EINVAL && site->leader_fd >= 0 && event->request.is_weak)
			site->leader_fd = -1;
		else if (is_settled || !concede(opening, event, code))
			return handle_open_failure(opening, event, site, code);
	}
	site->leader_fd = site->leader_fd < 0 ? fd : site->leader_fd;
	return keep(opening, event, site, fd);
}

static bool is_opened(const struct event *event)
{
	return !event->request.tool && !event->request.is_unsupported;
}

static void choose_cpus(const struct opening *opening, const struct event *leader, id_set *cpus)
{
	const struct target *target = opening->target;

	if (opening->settings->is_counting && target->kind != TARGET_CPUS && !leader->request.is_uncore &&
	    !leader->request.is_opened_per_cpu) {
		id_set__add(cpus, ANY_CPU);
		return;
	}
	for_each_item(cpu, leader->attr.task && event__is_dummy(leader) ? &target->online : &target->cpus) {
		bool suits_all = true;

		for (u32 i = 0; i < leader->nr_members; i++)
			suits_all &= id_set__selects(&opening->events->items[leader->index + i]->request.cpus, *cpu);
		if (suits_all)
			id_set__add(cpus, *cpu);
	}
}

static struct error *open_group(struct opening *opening, const struct event *leader)
{
	const struct target *target = opening->target;
	const id_set *tids = leader->request.is_uncore ? &(id_set){ .items = (s32[]){ ANY_TASK }, .count = 1 }
			     : target->kind == TARGET_COMMAND || leader->replaced ? &target->command
										  : &target->threads;
	struct event **members = opening->events->items + leader->index;
	AUTO_FREE id_set cpus = { 0 };
	AUTO_CLOSE int cgroup_fd = -1;

	if (leader->request.cgroup)
		TRY(cgroups__open(leader->request.cgroup, &cgroup_fd));
	choose_cpus(opening, leader, &cpus);
	for_each_item(cpu, &cpus) {
		for_each_item(tid, tids) {
			struct site site = { .tid = *tid, .cpu = *cpu, .cgroup_fd = cgroup_fd, .leader_fd = -1 };

			for (u32 i = 0; i < leader->nr_members && !opening->must_start_again; i++)
				TRY(is_opened(members[i]) ? open_counter(opening, members[i], &site) : NULL);
		}
	}
	if (cpus.count && is_opened(leader) && !opening->is_settled[leader->index] && !opening->must_start_again)
		return error__new(target->is_by_owner ? "there is no task of that user's that you may attach to"
						      : "the tasks to attach to have already exited");
	return NULL;
}

static struct error *open_all(struct opening *opening)
{
	do {
		counters__close(opening->counters);
		if (opening->absent_cycles)
			fallback__use_cpu_clock(opening->events, TAKE(opening->absent_cycles),
						!opening->settings->events);
		opening->must_start_again = false;
		for_each_item(event, opening->events)
			TRY((*event)->leader == *event ? open_group(opening, *event) : NULL);
	} while (opening->must_start_again &&
		 memset(opening->is_settled, false, opening->events->count * sizeof(bool)));
	return NULL;
}

/*
 * Nothing shows whether a thread that was born meanwhile has inherited the counters. So if there is one, they are
 * opened afresh, while the processes can create no more.
 */
static struct error *attach(struct opening *opening, struct target *target)
{
	for (int attempt = 0; attempt < MAX_ATTACH_ATTEMPTS; attempt++) {
		TRY(open_all(opening));
		if (opening->settings->forbids_inheritance || !target__hold_if_growing(target))
			return NULL;
	}
	notice__post(
		NOTICE_WARNING,
		"the process creates threads faster than prof can attach, and may not be traced to hold it, so some may be missed.%s",
		geteuid() ? " Run as root." : "");
	return NULL;
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct error *counters__open(counter_list *counters, struct event_list *events, struct target *target,
			     const struct capture_settings *settings)
{
	AUTO_FREE bool *is_settled = NEW_ARRAY(bool, events->count);
	struct opening opening = {
		.counters = counters, .events = events, .target = target, .settings = settings, .is_settled = is_settled
	};

	raise_descriptor_limit();
	fallback__detect_extended_types(events, &target->online);
	TRY(attach(&opening, target));
	/* In counting, each name now ends in ":u", and scripts read stderr. */
	if (opening.lost_kernel && !settings->is_counting)
		notice__post(NOTICE_INFO, "sampling user space only. To see the kernel too, %s.",
			     refusal__get_privilege_advice());
	return NULL;
}

void counters__close(counter_list *counters)
{
	for_each_item(counter, counters)
		close(counter->fd);
	vector__free(counters);
}

struct error *counter__enable(const struct counter *counter)
{
	if (ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0))
		return error__system(errno, "cannot start the event %s", counter->event->name);
	return NULL;
}

void counter__disable(const struct counter *counter)
{
	ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct counter_reading counter__read(const struct counter *counter)
{
	u64 format = counter->event->attr.read_format;
	size_t capacity = (3 + (size_t)3 * counter->event->leader->nr_members) * sizeof(u64);
	AUTO_FREE u8 *bytes = NEW_ARRAY(u8, capacity);
	ssize_t size = read(counter->fd, bytes, capacity);
	struct cursor cursor = cursor__over(bytes, (size_t)MAX(size, 0));
	struct counter_reading reading = { .value = cursor__u64(&cursor) };

	reading.time_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? cursor__u64(&cursor) : 0;
	reading.time_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? cursor__u64(&cursor) : 0;
	while (cursor__left(&cursor) && !cursor.overrun) {
		u64 value = format & PERF_FORMAT_GROUP ? cursor__u64(&cursor) : reading.value,
		    id = cursor__u64(&cursor);
		u64 nr_lost = format & PERF_FORMAT_LOST ? cursor__u64(&cursor) : 0;

		reading.value = id == counter->id ? value : reading.value;
		reading.nr_lost = id == counter->id ? nr_lost : reading.nr_lost;
	}
	return reading;
}
