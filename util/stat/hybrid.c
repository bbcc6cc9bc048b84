#include "util/stat/hybrid.h"

#include "util/event/logical-event.h"

/* Returns whether the supported instances of the logical event of `event` count on some, but not all, of `cpus`. */
static bool is_partial(const struct event_list *events, const struct event *event, const id_set *cpus)
{
	AUTO_FREE id_set covered_cpus = { 0 };
	bool has_gap = false;

	for_each_item(instance, events) {
		if ((*instance)->logical != event->logical || (*instance)->request.is_unsupported)
			continue;
		for_each_item(cpu, &(*instance)->request.cpus)
			id_set__add(&covered_cpus, *cpu);
	}
	for_each_item(cpu, cpus)
		has_gap |= !id_set__has(&covered_cpus, *cpu);
	return covered_cpus.count && has_gap;
}

/*
 * The times of a hardware event cannot tell multiplexing from running on another core type. A software event is never
 * multiplexed, so one that is bound to each CPU of `event` runs exactly while the task is on those CPUs.
 */
static const struct event *get_residency_event(struct event_list *events, const struct event *event)
{
	const id_set *cpus = &event->request.cpus;
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .read_format = event->attr.read_format,
					      .inherit = event->attr.inherit,
					      .enable_on_exec = event->leader->attr.enable_on_exec,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };

	for_each_item(item, events) {
		const struct event *existing = (*item)->request.residency;

		if (existing && existing->request.cpus.items[0] == cpus->items[0] &&
		    existing->attr.inherit == attr.inherit)
			return existing;
	}

	struct event *residency = event_list__add(events, &attr, "dummy");

	residency->request.is_internal = residency->request.is_opened_per_cpu = true;
	vector__append(&residency->request.cpus, cpus->items, cpus->count);
	return residency;
}

bool hybrid__prepare_counting(struct event_list *events, const struct target *target)
{
	size_t nr_events = events->count;

	event_list__link_instances(events);
	for (size_t i = 0; i < nr_events; i++) {
		struct event *event = events->items[i];
		struct event_request *request = &event->request;

		if (!request->cpus.count || request->is_uncore || request->is_internal)
			continue;
		request->is_partial = is_partial(events, event, &target->cpus);
		if (request->is_partial && !request->is_unsupported && target->kind != TARGET_CPUS)
			request->residency = get_residency_event(events, event);
	}
	return events->count > nr_events;
}
