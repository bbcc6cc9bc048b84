#include "util/stat/counts.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"
#include "util/sys/topology.h"

#define PART_BITS 20

/* The growth of one event on one task, over all its descriptors, or else on one CPU. */
struct target_reading {
	struct target_key {
		u32 event_index;
		s32 target; /* a tid, or -1 - cpu */
	} key;
	u64 value, time_enabled, time_running;
	u64 logical_time_running; /* only in the reading of a first instance: the sum over all instances */
	u32 place_index, nr_counters;
};

typedef TABLE(struct target_reading) target_reading_table;

static u64 read_part(s32 cpu, const char *name)
{
	s32 number = topology__read_cpu_number(cpu, name);

	return (u64)MAX(number, 0) & ((1 << PART_BITS) - 1);
}

static struct stat_place place_in_package(enum stat_grouping grouping, s32 cpu)
{
	u64 socket = read_part(cpu, "physical_package_id"),
	    die = grouping == STAT_BY_SOCKET ? 0 : read_part(cpu, "die_id");
	u64 core = grouping == STAT_BY_CORE ? read_part(cpu, "core_id") : 0;
	AUTO_BUFFER(label);

	buffer__format(&label, "S%" PRIu64, socket);
	if (grouping != STAT_BY_SOCKET)
		buffer__format(&label, "-D%" PRIu64, die);
	if (grouping == STAT_BY_CORE)
		buffer__format(&label, "-C%" PRIu64, core);
	return (struct stat_place){ (socket << PART_BITS | die) << PART_BITS | core,
				    memory__copy_string(buffer__text(&label)) };
}

static struct stat_place place_of(enum stat_grouping grouping, const numa_node_list *nodes, s32 id)
{
	struct task_status task = { .name = "unknown" };
	u32 node = 0;

	switch (grouping) {
	case STAT_TOGETHER:
		return (struct stat_place){ 0, memory__copy_string("") };
	case STAT_BY_CPU:
		return (struct stat_place){ (u64)id, memory__format("CPU%d", id) };
	case STAT_BY_THREAD:
		error__free(procfs__read_task(id, &task));
		return (struct stat_place){ (u64)id, memory__format("%s-%d", task.name, id) };
	case STAT_BY_NODE:
		for_each_item(item, nodes)
			node = id_set__has(&item->cpus, id) ? item->id : node;
		return (struct stat_place){ node, memory__format("N%u", node) };
	default:
		return place_in_package(grouping, id);
	}
}

static size_t find_place(const struct stat_counts *counts, u64 key)
{
	return PARTITION_POINT(counts->places.count, at, counts->places.items[at].key < key);
}

static s32 id_of(const struct stat_counts *counts, const struct counter *counter)
{
	return counts->grouping == STAT_TOGETHER ? 0 : counts->grouping == STAT_BY_THREAD ? counter->tid : counter->cpu;
}

/* The cells of the rows are followed by those of the instances. */
static size_t get_cell_count(const struct stat_counts *counts)
{
	return 2 * counts->events->count * counts->places.count;
}

void stat_counts__begin_run(struct stat_counts *counts, const counter_list *counters)
{
	CLEANUP(topology__free_nodes) numa_node_list nodes = { 0 };
	AUTO_VECTOR(u64) keys = { 0 };
	AUTO_FREE id_set ids = { 0 };

	if (counts->grouping == STAT_BY_NODE)
		topology__list_nodes(&nodes);
	for_each_item(counter, counters)
		id_set__add(&ids, id_of(counts, counter));
	if (counts->grouping == STAT_TOGETHER || !ids.count)
		id_set__add(&ids, 0);
	for_each_item(id, &ids) {
		struct stat_place place = place_of(counts->grouping, &nodes, *id);
		size_t at = find_place(counts, place.key);

		vector__push(&keys, place.key);
		if (!counts->cells && (at == counts->places.count || counts->places.items[at].key != place.key))
			vector__splice(&counts->places, at, 0, &place, 1);
		else
			free(place.label);
		if (!counts->cells)
			vector__at(&counts->places, at)->nr_cpus++;
	}
	counts->cells = counts->cells ? counts->cells : NEW_ARRAY(struct stat_cell, get_cell_count(counts));
	free(counts->places_of_counters);
	free(counts->last_readings);
	counts->places_of_counters = NEW_ARRAY(u32, counters->count);
	counts->last_readings = NEW_ARRAY(struct counter_reading, counters->count);
	for (size_t i = 0; i < counters->count; i++) {
		s32 id = id_of(counts, &counters->items[i]);

		counts->places_of_counters[i] = (u32)MIN(
			find_place(counts, *vector__at(&keys, PARTITION_POINT(ids.count, at, ids.items[at] < id))),
			counts->places.count - 1);
	}
}

const struct event *stat_counts__row_of(const struct stat_counts *counts, const struct event *event)
{
	if (event->request.is_partial)
		return event;
	return counts->merges_core_types || text__equal(event->logical->name, event->name) ? event->logical : event;
}

static struct counter_reading take_growth(const struct counter *counter, struct counter_reading *last)
{
	struct counter_reading now = counter__read(counter), before = *last;

	if (now.time_enabled < before.time_enabled)
		return (struct counter_reading){ 0 };
	*last = now;
	return (struct counter_reading){ now.value - before.value, now.time_enabled - before.time_enabled,
					 now.time_running - before.time_running };
}

static struct target_reading *get_reading(target_reading_table *readings, const struct event *event, s32 target)
{
	struct target_key key = { .event_index = event->index, .target = target };

	return table__intern(readings, &key);
}

static void collect_readings(struct stat_counts *counts, const counter_list *counters, target_reading_table *readings)
{
	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->items[i];
		struct counter_reading growth = take_growth(counter, &counts->last_readings[i]);
		bool is_task = counter->tid != ANY_TASK;
		s32 target = is_task ? counter->tid : -1 - counter->cpu;
		struct target_reading *reading = get_reading(readings, counter->event, target);

		reading->value += growth.value;
		/* Each descriptor of a task is enabled whenever the task runs, on whichever CPU. */
		reading->time_enabled = MAX(reading->time_enabled, growth.time_enabled);
		reading->time_running += growth.time_running;
		reading->place_index = counts->places_of_counters[i];
		reading->nr_counters++;
		get_reading(readings, is_task ? counter->event->logical : counter->event, target)
			->logical_time_running += growth.time_running;
	}
}

static u64 scale_time(u64 time, u64 numerator, u64 denominator)
{
	if (time == denominator)
		return numerator;
	return (u64)((double)time * (double)numerator / (double)denominator);
}

/*
 * Returns the time for which `event` would have run without multiplexing. A task's counter is also enabled while the
 * task is on another core type, and that time must not scale the count up.
 */
static u64 get_eligible_time(const target_reading_table *readings, const struct event *event,
			     const struct target_reading *reading)
{
	struct target_key key = reading->key;

	if (key.target < 0)
		return reading->time_enabled;
	key.event_index = event->request.residency ? event->request.residency->index : event->logical->index;

	const struct target_reading *reference = table__find(readings, &key);

	if (!reference)
		return reading->time_enabled;
	if (event->request.residency && reference->time_enabled)
		return scale_time(reading->time_enabled, reference->time_running, reference->time_enabled);
	if (!event->request.residency && reference->logical_time_running &&
	    reference->logical_time_running <= reading->time_enabled)
		return scale_time(reading->time_running, reading->time_enabled, reference->logical_time_running);
	return reference->logical_time_running ? reading->time_running : reading->time_enabled;
}

/* One run's sum for one cell. */
struct cell_sum {
	double value;
	u64 time_enabled, time_running;
	u32 nr_counters;
	bool is_counted;
};

static void add_reading(const struct stat_counts *counts, const target_reading_table *readings,
			const struct target_reading *reading, struct cell_sum *sums)
{
	const struct event *event = counts->events->items[reading->key.event_index];
	u64 eligible_time = MAX(get_eligible_time(readings, event, reading), reading->time_running);
	double value = (double)reading->value * (event->request.scale > 0 ? event->request.scale : 1);
	const struct stat_cell *cells[] = { stat_counts__cell(counts, stat_counts__row_of(counts, event),
							      reading->place_index),
					    stat_counts__get_instance_cell(counts, event, reading->place_index) };

	if (!counts->is_unscaled && reading->time_running)
		value *= (double)eligible_time / (double)reading->time_running;
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		struct cell_sum *sum = &sums[cells[i] - counts->cells];

		sum->value += value;
		sum->time_enabled += eligible_time;
		sum->time_running += reading->time_running;
		sum->nr_counters += reading->nr_counters;
		/* If the task ran only on other core types, the count is known to be 0. */
		sum->is_counted |= reading->time_running || (reading->time_enabled && !eligible_time);
	}
}

static void add_times(struct stat_counts *counts, struct stat_times times)
{
	spread__add(&counts->elapsed, (double)times.elapsed);
	spread__add(&counts->user_time, (double)times.user);
	spread__add(&counts->system_time, (double)times.system);
	for_each_item(event, counts->events) {
		enum tool_event tool = (*event)->request.tool;
		struct stat_cell *cell = stat_counts__cell(counts, *event, 0);

		if (!tool)
			continue;
		spread__add(&cell->value, (double)(tool == TOOL_DURATION    ? times.elapsed
						   : tool == TOOL_USER_TIME ? times.user
									    : times.system));
		cell->time_enabled = cell->time_running += times.elapsed;
		cell->nr_counters = 1;
	}
}

void stat_counts__read(struct stat_counts *counts, const counter_list *counters, struct stat_times times)
{
	AUTO_FREE struct cell_sum *sums = NEW_ARRAY(struct cell_sum, get_cell_count(counts));
	target_reading_table readings = { 0 };

	collect_readings(counts, counters, &readings);
	for_each_item(reading, &readings)
		add_reading(counts, &readings, reading, sums);
	table__free(&readings);
	for (size_t i = 0; i < get_cell_count(counts); i++) {
		if (sums[i].is_counted)
			spread__add(&counts->cells[i].value, sums[i].value);
		counts->cells[i].time_enabled += sums[i].time_enabled;
		counts->cells[i].time_running += sums[i].time_running;
		counts->cells[i].nr_counters = sums[i].nr_counters;
	}
	add_times(counts, times);
}

void stat_counts__clear(struct stat_counts *counts)
{
	memset(counts->cells, 0, get_cell_count(counts) * sizeof(*counts->cells));
	counts->elapsed = counts->user_time = counts->system_time = (struct spread){ 0 };
}

void stat_counts__free(struct stat_counts *counts)
{
	for_each_item(place, &counts->places)
		free(place->label);
	vector__free(&counts->places);
	free(counts->cells);
	free(counts->places_of_counters);
	free(counts->last_readings);
}
