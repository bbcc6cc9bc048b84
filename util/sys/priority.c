#include "util/sys/priority.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/base/clock.h"
#include "util/sys/kernel-files.h"

#define FLAG_RESET_ON_FORK 1
#define RT_PRIORITY_HIGHEST 99
/*
 * Under EEVDF, a waking thread with a shorter slice preempts the running one. This is below the default of 700 us and
 * up, and long enough to read the rings once.
 */
#define SHORT_SLICE_NS (500 * NSEC_PER_USEC)

/* struct sched_attr of sched_setattr(2), which glibc declares only from 2.41. */
struct kernel_sched_attr {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 rt_priority;
	u64 runtime, deadline, period;
};

struct thread_priority priority__get_thread(s32 tid)
{
	struct kernel_sched_attr attr = { 0 };

	syscall(SYS_sched_getattr, tid, &attr, sizeof(attr), 0);
	return (struct thread_priority){ .policy = attr.policy,
					 .nice = attr.nice,
					 .rt_priority = attr.rt_priority,
					 .slice_ns = attr.runtime,
					 .reset_on_fork = attr.flags & FLAG_RESET_ON_FORK };
}

bool priority__set_thread(s32 tid, const struct thread_priority *priority)
{
	struct kernel_sched_attr attr = { .size = sizeof(attr),
					  .policy = priority->policy,
					  .flags = priority->reset_on_fork ? FLAG_RESET_ON_FORK : 0,
					  .nice = priority->nice,
					  .rt_priority = priority->rt_priority,
					  .runtime = priority->slice_ns };

	if (!syscall(SYS_sched_setattr, tid, &attr, 0))
		return true;
	attr.flags = FLAG_RESET_ON_FORK;
	return !priority->reset_on_fork && !syscall(SYS_sched_setattr, tid, &attr, 0);
}

bool priority__is_realtime(const struct thread_priority *priority)
{
	return priority->policy == SCHED_FIFO || priority->policy == SCHED_RR;
}

static u32 get_soft_limit(__rlimit_resource_t resource, u32 max)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	return (u32)MIN(limit.rlim_cur, max);
}

bool priority__lower_nice(s32 tid, s32 current_nice)
{
	/* Without CAP_SYS_NICE, RLIMIT_NICE of 1 to 40 permits nice values down to 19 to -20. */
	s32 permitted_nice = 20 - (s32)get_soft_limit(RLIMIT_NICE, 40);

	if (current_nice > NICE_HIGHEST && !setpriority(PRIO_PROCESS, (id_t)tid, NICE_HIGHEST))
		return true;
	return current_nice > permitted_nice && !setpriority(PRIO_PROCESS, (id_t)tid, permitted_nice);
}

void priority__raise_self(void)
{
	struct thread_priority priority = priority__get_thread(0);

	if (priority__is_realtime(&priority))
		return;
	priority__lower_nice(0, priority.nice);
	priority__set_thread(0, &(struct thread_priority){ .policy = SCHED_OTHER,
							   .nice = priority__get_thread(0).nice,
							   .slice_ns = SHORT_SLICE_NS,
							   .reset_on_fork = true });
}

u32 priority__get_realtime_limit(void)
{
	return get_soft_limit(RLIMIT_RTPRIO, RT_PRIORITY_HIGHEST);
}

u32 priority__make_self_realtime(void)
{
	struct thread_priority priority = { .policy = SCHED_FIFO,
					    .nice = priority__get_thread(0).nice,
					    .rt_priority = RT_PRIORITY_HIGHEST,
					    .reset_on_fork = true };

	if (priority__set_thread(0, &priority))
		return priority.rt_priority;
	priority.rt_priority = priority__get_realtime_limit();
	return priority__set_thread(0, &priority) ? priority.rt_priority : 0;
}

void priority__list_own_threads(id_set *tids)
{
	AUTO_FREE id_set listed = { 0 };

	error__free(procfs__list_threads(getpid(), &listed));
	/* A /proc of another pid namespace lists another process's threads. */
	for_each_item(tid, &listed) {
		if (!tgkill(getpid(), *tid, 0))
			id_set__add(tids, *tid);
	}
}

u32 priority__get_runnable_per_cpu(void)
{
	AUTO_BUFFER(contents);
	cpu_set_t cpus;

	if (!error__succeeded(procfs__load(&contents, "loadavg")))
		return 0;

	/* The fourth field is RUNNABLE/TOTAL. */
	const char *field = contents.items;
	long nr_cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&cpus);

	for (int i = 0; i < 3; i++) {
		field += strcspn(field, " ");
		field += strspn(field, " ");
	}
	return (u32)(strtoul(field, NULL, 10) / (unsigned long)nr_cpus);
}
