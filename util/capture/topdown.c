#include "util/capture/topdown.h"

#include "util/base/text.h"

/* From arch/x86/include/asm/perf_event.h: the event select is 0, and the umask picks the counter or field. */
#define EVENT_SELECT_MASK 0xff
#define EVENT_AND_UMASK_MASK 0xffff
#define SLOTS_CONFIG 0x0400
#define MIN_METRIC_CONFIG 0x8000
#define MAX_METRIC_CONFIG 0x8700

void topdown__mark_metric_event(struct event *event, const struct pmu *pmu)
{
	u64 config = event->attr.config & EVENT_AND_UMASK_MASK;

	if (event->attr.type != PERF_TYPE_RAW || (config & EVENT_SELECT_MASK) || config < MIN_METRIC_CONFIG ||
	    config > MAX_METRIC_CONFIG)
		return;

	AUTO_FREE char *slots_terms = pmu__read(pmu, "events", "slots", "");

	event->request.needs_slots_leader = slots_terms != NULL;
}

static bool is_slots(const struct event *event)
{
	return event->attr.type == PERF_TYPE_RAW && event->attr.config == SLOTS_CONFIG;
}

/* The leader's filters apply to the metric fields, so only events with equal ones can share it. */
static bool has_same_filters(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user && a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_host == b->attr.exclude_host && a->attr.pinned == b->attr.pinned &&
	       a->attr.exclusive == b->attr.exclusive &&
	       a->request.forbids_inheritance == b->request.forbids_inheritance &&
	       text__equal(a->request.cgroup ? a->request.cgroup : "", b->request.cgroup ? b->request.cgroup : "");
}

static struct event *add_internal_slots(struct event_list *events, const struct event *metric)
{
	struct event *slots = event_list__add(events, &metric->attr, "slots");
	struct event_request *request = &slots->request;

	slots->attr.config = SLOTS_CONFIG;
	request->is_internal = true;
	request->forbids_inheritance = metric->leader->request.forbids_inheritance;
	request->modifiers = memory__copy_string(metric->request.modifiers);
	if (metric->request.cgroup)
		request->cgroup = memory__copy_string(metric->request.cgroup);
	vector__append(&request->cpus, metric->request.cpus.items, metric->request.cpus.count);
	return slots;
}

/* Only a leader may be pinned or exclusive. */
static void clear_leader_flags(struct event *member)
{
	member->attr.pinned = member->attr.exclusive = 0;
}

/* For a group that the user wrote: makes its own slots event the leader, or a new one. */
static void replace_leader(struct event_list *events, const struct event *metric)
{
	struct event *old_leader = metric->leader, *slots = NULL;
	u32 start = old_leader->index, nr_members = old_leader->nr_members;

	for (u32 i = start; i < start + nr_members && !slots; i++) {
		if (is_slots(events->items[i]))
			slots = events->items[i];
	}
	if (!slots) {
		slots = add_internal_slots(events, metric);
		nr_members++;
	}
	event_list__move(events, slots, start);
	for (u32 i = start; i < start + nr_members; i++)
		events->items[i]->leader = slots;
	slots->nr_members = nr_members;
	slots->group_name = TAKE(old_leader->group_name);
	slots->attr.pinned = old_leader->attr.pinned;
	slots->attr.exclusive = old_leader->attr.exclusive;
	old_leader->nr_members = 1;
	clear_leader_flags(old_leader);
}

/* There is one slots counter, so separate groups would be multiplexed. A group holds each field at most once. */
static bool can_join(const struct event_list *events, const struct event *leader, const struct event *metric)
{
	if (!is_slots(leader) || leader->leader != leader || leader->group_name || !has_same_filters(leader, metric))
		return false;
	for (u32 i = 1; i < leader->nr_members; i++) {
		if (events->items[leader->index + i]->attr.config == metric->attr.config)
			return false;
	}
	return true;
}

/* For a `metric` that the user wrote outside any group. */
static void join_slots_group(struct event_list *events, struct event *metric)
{
	struct event *slots = NULL;

	for_each_item(event, events) {
		if (!slots && can_join(events, *event, metric))
			slots = *event;
	}
	if (!slots) {
		slots = add_internal_slots(events, metric);
		event_list__move(events, slots, metric->index);
	}

	u32 end = slots->index + slots->nr_members;

	event_list__move(events, metric, metric->index < slots->index ? end - 1 : end);
	metric->leader = slots;
	slots->nr_members++;
	clear_leader_flags(metric);
}

static struct event *find_metric_without_slots(const struct event_list *events)
{
	for_each_item(event, events) {
		if ((*event)->request.needs_slots_leader && !is_slots((*event)->leader))
			return *event;
	}
	return NULL;
}

void topdown__group_events(struct event_list *events)
{
	for (struct event *metric; (metric = find_metric_without_slots(events));) {
		if (metric->leader->group_name)
			replace_leader(events, metric);
		else
			join_slots_group(events, metric);
	}
}
