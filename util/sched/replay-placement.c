#include "util/sched/replay-placement.h"

#include <sys/resource.h>

void placement_limits__init(struct placement_limits *limits, bool follows_cpus)
{
	*limits = (struct placement_limits){ .base_nice = getpriority(PRIO_PROCESS, 0),
					     .may_use_batch = follows_cpus && sched_getscheduler(0) == SCHED_OTHER };
	limits->follows_cpus = follows_cpus && !sched_getaffinity(0, sizeof(limits->allowed), &limits->allowed);
}

static bool is_allowed(const struct placement_limits *limits, s32 cpu)
{
	return cpu >= 0 && cpu < CPU_SETSIZE && CPU_ISSET((size_t)cpu, &limits->allowed);
}

cpu_set_t placement_limits__get_affinity(const struct placement_limits *limits, s32 cpu)
{
	cpu_set_t affinity;

	if (!is_allowed(limits, cpu))
		return limits->allowed;
	CPU_ZERO(&affinity);
	CPU_SET((size_t)cpu, &affinity);
	return affinity;
}

void placement__pin(struct placement *placement, pid_t tid, s32 cpu)
{
	if (!placement->limits->follows_cpus || cpu == NO_CPU || cpu == placement->pinned_cpu)
		return;

	cpu_set_t affinity = placement_limits__get_affinity(placement->limits, cpu);

	sched_setaffinity(tid, sizeof(affinity), &affinity);
	placement->pinned_cpu = cpu;
}

void placement__follow_step(struct placement *placement, const struct step *step)
{
	if (!placement->limits->follows_cpus || step->cpu == NO_CPU || step->cpu == placement->pinned_cpu)
		return;

	s32 current_cpu = sched_getcpu();

	if (step->is_long_stay || current_cpu == step->cpu || !is_allowed(placement->limits, current_cpu)) {
		placement__pin(placement, 0, step->cpu);
		return;
	}

	cpu_set_t affinity = placement_limits__get_affinity(placement->limits, step->cpu);

	CPU_SET((size_t)current_cpu, &affinity);
	sched_setaffinity(0, sizeof(affinity), &affinity);
	placement->pinned_cpu = NO_CPU;
}

/* A SCHED_BATCH thread differs from a normal one only in that it never preempts. */
void placement__set_nonpreempting(struct placement *placement, bool is_nonpreempting)
{
	if (!placement->limits->may_use_batch || placement->is_batch == is_nonpreempting)
		return;
	sched_setscheduler(0, is_nonpreempting ? SCHED_BATCH : SCHED_OTHER, &(struct sched_param){ 0 });
	placement->is_batch = is_nonpreempting;
}

/* On Linux, PRIO_PROCESS names a single thread, and setpriority clamps the value. */
void placement__set_nice(struct placement *placement, int nice)
{
	if (nice != placement->nice && !setpriority(PRIO_PROCESS, 0, placement->limits->base_nice + nice))
		placement->nice = nice;
}
