#include "util/capture/fallback.h"

#include <errno.h>

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/capture/event-terms.h"
#include "util/capture/probes.h"
#include "util/event/logical-event.h"

static bool lacks_extended_type(u32 pmu_type, s32 cpu)
{
	struct perf_event_attr plain = {
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .exclude_kernel = 1, .exclude_hv = 1
	};
	struct perf_event_attr extended = plain;

	extended.config |= (u64)pmu_type << PERF_PMU_TYPE_SHIFT;
	return !probe__can_open(&extended, 0, cpu) && probe__can_open(&plain, 0, cpu);
}

void fallback__detect_extended_types(struct event_list *events, const id_set *online_cpus)
{
	AUTO_FREE id_set probed_types = { 0 };
	AUTO_FREE id_set unsupported_types = { 0 };

	for_each_item(item, events) {
		struct event *event = *item;
		struct event_request *request = &event->request;
		s32 type = (s32)event_attr__get_extended_type(&event->attr);

		if (!type || !request->cpus.count)
			continue;
		if (!id_set__has(&probed_types, type) && lacks_extended_type((u32)type, request->cpus.items[0]))
			id_set__add(&unsupported_types, type);
		id_set__add(&probed_types, type);
		if (!id_set__has(&unsupported_types, type))
			continue;
		request->lacks_extended_type = true;
		/* The kernel then picks the PMU by the CPU. With cpu -1 it would always pick the first one. */
		for_each_item(cpu, online_cpus)
			event->leader->request.is_opened_per_cpu |= !id_set__has(&request->cpus, *cpu);
	}
}

bool fallback__can_toggle_exclude_guest(const struct event *event, int code)
{
	const struct perf_event_attr *attr = &event->attr;

	if ((code != EINVAL && code != EOPNOTSUPP) || !event_attr__is_hardware(attr) ||
	    event_request__has_modifier(&event->request, "GH"))
		return false;
	/* The default event gives up precision first. On AMD it would otherwise be IBS, which samples guests too. */
	return !(attr->precise_ip && attr->exclude_guest && event->request.takes_any_precision &&
		 !event_request__has_modifier(&event->request, "P"));
}

static void add_user_modifier(struct event *event)
{
	const char *tail = event->name + strlen(event->name);

	while (tail > event->name && !strchr(":/", tail[-1]))
		tail--;

	AUTO_FREE char *name = memory__format("%s%su", event->name,
					      tail > event->name && event_modifiers__are_letters(tail) ? "" : ":");

	event__rename(event, name);
}

bool fallback__exclude_kernel(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->exclude_kernel || attr->exclude_user || attr->type == PERF_TYPE_TRACEPOINT ||
	    event->request.is_uncore || event_request__has_modifier(&event->request, "kh"))
		return false;
	attr->exclude_kernel = attr->exclude_hv = 1;
	event->request.lacks_kernel_permission = true;
	add_user_modifier(event);
	return true;
}

/* Returns whether the group of `event` stays complete if its copies for the other core types are removed. */
static bool is_only_hardware_member(const struct event_list *events, const struct event *event)
{
	for (u32 i = 0; i < event->leader->nr_members; i++) {
		const struct event *member = events->items[event->leader->index + i];

		if (member != event && event_attr__is_hardware(&member->attr))
			return false;
	}
	return true;
}

bool fallback__needs_cpu_clock(const struct event_list *events, const struct event *event, int code, s32 tid, s32 cpu)
{
	struct perf_event_attr attr = event__get_open_attr(event);

	if (!probe__means_absence(code) || attr.type != PERF_TYPE_HARDWARE ||
	    (attr.config & PERF_HW_EVENT_MASK) != PERF_COUNT_HW_CPU_CYCLES || attr.branch_sample_type ||
	    attr.exclude_host || event->request.primary)
		return false;
	if (event_attr__get_extended_type(&event->attr) &&
	    !(event->request.is_on_each_core_type && is_only_hardware_member(events, event)))
		return false;
	/* If only a modifier is unsupported, the error must say so. */
	attr.precise_ip = attr.exclude_idle = attr.exclude_user = attr.pinned = attr.exclusive = 0;
	return !probe__can_open(&attr, tid, cpu);
}

/* Returns the backup event of `primary`, or NULL. It comes later in the list. */
static struct event *find_backup(const struct event_list *events, const struct event *primary)
{
	for_each_item(event, events) {
		if ((*event)->request.primary == primary)
			return *event;
	}
	return NULL;
}

/* Removes the groups that hold the other instances of `first`. */
static void remove_other_instances(struct event_list *events, const struct event *first)
{
	for (u32 index = first->index + 1; index < events->count; index++) {
		const struct event *other = events->items[index];

		if (other->request.first_twin != first->index)
			continue;

		const struct event *backup = find_backup(events, other);

		if (backup)
			event_list__remove(events, backup->index, 1);
		index = other->leader->index;
		event_list__remove(events, index, other->leader->nr_members);
		index--;
	}
}

/* Keeps the terms and modifiers of the name, except for p. */
static void rename_to_cpu_clock(struct event *event)
{
	AUTO_FREE char *logical_name = event_name__strip_pmu(event->name);
	const char *suffix = logical_name + strcspn(logical_name, ":/"), *last_slash = strrchr(suffix, '/');
	AUTO_BUFFER(name);

	buffer__add_text(&name, "cpu-clock");
	for (const char *letter = suffix; *letter; letter++) {
		if (*letter != 'p' || (last_slash && letter < last_slash))
			buffer__add_char(&name, *letter);
	}
	name.count -= *vector__last(&name) == ':';
	event__rename(event, buffer__text(&name));
}

static void convert_to_cpu_clock(struct event_list *events, struct event *event)
{
	for (u32 i = 0; i < event->leader->nr_members; i++)
		vector__free(&events->items[event->leader->index + i]->request.cpus);
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	rename_to_cpu_clock(event);
}

void fallback__use_cpu_clock(struct event_list *events, const struct event *event, bool is_default_event)
{
	struct event *first = events->items[event->request.first_twin], *backup = find_backup(events, first);
	bool loses_precision = event_request__has_modifier(&first->request, "p");

	if (first->request.is_on_each_core_type)
		remove_other_instances(events, first);
	convert_to_cpu_clock(events, first);
	if (backup)
		convert_to_cpu_clock(events, backup);
	if (!is_default_event)
		notice__post(NOTICE_WARNING, "this machine cannot count cycles, so cpu-clock is sampled instead%s",
			     loses_precision ? ", without the modifier p" : "");
}
