#include "util/capture/backup-events.h"

#include "util/event/stackless-sample.h"

#define END_TIME_UNKNOWN UINT64_MAX

static bool uses_hardware_counter(const struct event *event)
{
	u32 type = event->attr.type;

	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

/* A breakpoint or another PMU's event may need a resource of which there is only one. */
static bool supports_backup(const struct event *event)
{
	if (event->leader->nr_members > 1 || event->replaced ||
	    event__has(event, PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK))
		return false;
	return uses_hardware_counter(event) || event->attr.type == PERF_TYPE_SOFTWARE ||
	       event->attr.type == PERF_TYPE_TRACEPOINT;
}

bool backup_events__are_supported(const struct event_list *events)
{
	u32 nr_hardware_counters = 0;

	for_each_item(event, events) {
		if (event__has(*event, PERF_SAMPLE_CALLCHAIN) && !supports_backup(*event))
			return false;
		nr_hardware_counters +=
			uses_hardware_counter(*event) && (*event)->request.first_twin == (*event)->index;
	}
	/* Twice as many counters might have to be multiplexed. */
	return nr_hardware_counters <= 1 && event_list__any_has(events, PERF_SAMPLE_CALLCHAIN);
}

static void copy_sideband_attributes(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	to->mmap = from->mmap;
	to->mmap2 = from->mmap2;
	to->mmap_data = from->mmap_data;
	to->build_id = from->build_id;
	to->comm = from->comm;
	to->comm_exec = from->comm_exec;
	to->task = from->task;
	to->ksymbol = from->ksymbol;
	to->cgroup = from->cgroup;
	to->context_switch = from->context_switch;
	to->inherit_stat = from->inherit_stat;
}

static char *copy_optional_string(const char *string)
{
	return string ? memory__copy_string(string) : NULL;
}

static void add_backup(struct event_list *events, struct event *primary)
{
	struct event *backup = event_list__add(events, &primary->attr, primary->name);

	backup->attr.sample_type &= ~(u64)SAMPLE_STACK_FIELDS;
	backup->attr.sample_regs_user = backup->attr.sample_stack_user = 0;
	backup->attr.sample_max_stack = 0;
	backup->attr.exclude_callchain_user = 0;
	/* AMD's IBS serves one precise event at a time. */
	backup->attr.precise_ip = 0;
	backup->request.primary = primary;
	backup->request.modifiers = copy_optional_string(primary->request.modifiers);
	backup->request.tracepoint = copy_optional_string(primary->request.tracepoint);
	backup->request.filter = copy_optional_string(primary->request.filter);
	backup->request.cgroup = copy_optional_string(primary->request.cgroup);
	for_each_item(cpu, &primary->request.cpus)
		id_set__add(&backup->request.cpus, *cpu);
	copy_sideband_attributes(&primary->attr, &(struct perf_event_attr){ 0 });
}

void backup_events__add(struct backup_events *backups, struct event_list *events)
{
	for_each_item(event, events) {
		if (event__has(*event, PERF_SAMPLE_CALLCHAIN))
			vector__push(&backups->primaries, *event);
	}
	for_each_item(primary, &backups->primaries)
		add_backup(events, *primary);
}

void backup_events__detach(struct backup_events *backups, struct event_list *events)
{
	/* The fallback to cpu-clock may have removed some events together with their backups. */
	backups->primaries.count = 0;
	for_each_item(event, events) {
		struct event *primary = (*event)->request.primary;

		if (!primary)
			continue;
		copy_sideband_attributes(&primary->attr, &(*event)->attr);
		vector__push(&backups->primaries, primary);
		vector__push(&backups->events, *event);
	}
	events->count -= backups->events.count;
}

struct event *backup_events__get_primary(const struct backup_events *backups, struct event *event)
{
	for (size_t i = 0; i < backups->events.count; i++) {
		if (backups->events.items[i] == event)
			return backups->primaries.items[i];
	}
	return event;
}

void backup_events__free(struct backup_events *backups)
{
	event_list__free(&backups->events);
	vector__free(&backups->primaries);
}

static bool is_overflowing(const struct overflow_intervals *overflows)
{
	return overflows->intervals.count && vector__last(&overflows->intervals)->end_time == END_TIME_UNKNOWN;
}

void overflow_intervals__add_sample(struct overflow_intervals *overflows, u64 time)
{
	if (is_overflowing(overflows))
		vector__last(&overflows->intervals)->end_time = time;
	overflows->last_sample_time = time;
}

void overflow_intervals__add_overflow(struct overflow_intervals *overflows)
{
	struct overflow_interval interval = { .start_time = overflows->last_sample_time, .end_time = END_TIME_UNKNOWN };

	if (!is_overflowing(overflows))
		vector__push(&overflows->intervals, interval);
}

bool overflow_intervals__select_backup(struct overflow_intervals *overflows, u64 time)
{
	u64 half_period = (time - overflows->last_backup_time) / 2;

	overflows->last_backup_time = time;
	while (overflows->intervals.count && overflows->intervals.items[0].end_time <= time)
		vector__drop_front(&overflows->intervals, 1);
	if (!overflows->intervals.count)
		return false;

	const struct overflow_interval *interval = &overflows->intervals.items[0];

	/* Within half a period of either end, it duplicates the primary sample there. Either may be written first. */
	return time > interval->start_time + half_period && time < interval->end_time - half_period;
}
