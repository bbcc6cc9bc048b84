#include "util/sched/coverage.h"

#include "util/base/clock.h"
#include "util/base/text.h"

/* A system-wide trace has a few discontinuities too, where the kernel drops a switch without a LOST record. */
#define MAX_SWITCHES_PER_DISCONTINUITY 4

/* A CPU with runnable tasks has a tick or a switch more often than this. */
#define MAX_INTERVAL_WITH_CONTROL (20 * NSEC_PER_MSEC)

/* No record marks the times at which --control disables and enables the events. */
static bool has_control_option(const struct recording *recording)
{
	struct cursor words = recording__feature(recording, FEATURE_CMDLINE);

	for (u32 nr_left = cursor__u32(&words); nr_left && cursor__left(&words); nr_left--) {
		const char *word = data__read_string(&words);

		if (text__equal(word, "--"))
			break;
		if (text__equal(word, "--control") || text__starts_with(word, "--control="))
			return true;
	}
	return false;
}

static u32 read_online_cpu_count(const struct recording *recording)
{
	struct cursor counts = recording__feature(recording, FEATURE_NRCPUS);

	cursor__u32(&counts); /* the configured CPUs */
	return cursor__u32(&counts);
}

/*
 * An event has an id for each CPU and target. A system-wide recording takes its side-band records from a dummy event,
 * which is opened on every online CPU.
 */
void trace_coverage__init(struct trace_coverage *coverage, const struct recording *recording)
{
	const struct event *switches = sched_decoder__switch_event(recording);
	size_t nr_ids_for_all_cpus = read_online_cpu_count(recording);

	*coverage = (struct trace_coverage){ .inherits_events = switches->attr.inherit,
					     .has_per_task_attributes = switches->attr.enable_on_exec,
					     .nr_event_ids = switches->ids.count };
	for_each_item(item, &recording->events) {
		const struct event *event = *item;
		enum sched_kind kind = sched_decoder__get_kind(event);

		if (event__is_dummy(event))
			nr_ids_for_all_cpus = MAX(nr_ids_for_all_cpus, event->ids.count);
		else if (event->attr.task)
			coverage->has_per_task_attributes = true;
		if (kind != SCHED_NOTHING)
			coverage->nr_event_ids = MIN(coverage->nr_event_ids, event->ids.count);
		if (kind == SCHED_MIGRATION)
			coverage->has_migration_events = true;
	}
	coverage->max_event_interval = has_control_option(recording) ? MAX_INTERVAL_WITH_CONTROL : UINT64_MAX;
	coverage->lacks_tasks = coverage->has_per_task_attributes;
	coverage->lacks_cpus = coverage->nr_event_ids < nr_ids_for_all_cpus;
}

/* With more CPUs than ids, each event follows a thread on every CPU, as after `perf record --per-thread`. */
void trace_coverage__add_cpu(struct trace_coverage *coverage)
{
	if (++coverage->nr_cpus_seen > coverage->nr_event_ids)
		coverage->lacks_cpus = false;
}

void trace_coverage__add_switch(struct trace_coverage *coverage, const struct sched_event *event, bool is_continuous)
{
	coverage->nr_switches++;
	if (!is_continuous) {
		coverage->nr_discontinuities++;
		coverage->last_discontinuity_time = event->time;
	}
	if (event->other_tid == IDLE_TID)
		coverage->is_system_wide = true;

	bool is_fragmented = coverage->nr_discontinuities * MAX_SWITCHES_PER_DISCONTINUITY > coverage->nr_switches;

	coverage->lacks_tasks = !coverage->is_system_wide && (coverage->has_per_task_attributes || is_fragmented);
}

const char *trace_coverage__describe(const struct trace_coverage *coverage)
{
	if (coverage->lacks_tasks && coverage->lacks_cpus)
		return "selected tasks and CPUs";
	return coverage->lacks_tasks ? "selected tasks" : "selected CPUs";
}
