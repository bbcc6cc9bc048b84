#include "util/capture/drainers.h"
#include "util/base/thread.h"
#include "util/event/stackless-sample.h"
#include "util/sys/topology.h"
#include <semaphore.h>

struct drainer {
	struct drainers *all;
	const struct numa_node *node;
	VECTOR(struct capture_cpu *) cpus;
	struct buffer records;
	struct ring_summary summary;
	pthread_t thread;
	bool has_thread;
	sem_t go, done;
};

struct drainers {
	struct capture *capture;
	numa_node_list nodes;
	struct drainer *items; /* the last is for the CPUs that the caller drains itself */
	size_t count;
	bool is_ending, are_several, drops_stacks;
};

/* The kernel tells a task's events of a hit before it tells a CPU's. */
static bool is_replaced(struct capture_cpu *cpu, const struct event *event, const struct sample *sample)
{
	bool is_second = cpu->replaced_tid && cpu->replaced_tid == sample->tid && !event->replaced && event->index == 0;

	cpu->replaced_tid = event->replaced ? sample->tid : 0;
	return is_second;
}

static void copy_record(struct drainer *drainer, struct capture_cpu *cpu, const u8 *record, struct buffer *out)
{
	const struct capture *capture = drainer->all->capture;
	const struct event *event = capture->unwinds && record__type(record) == PERF_RECORD_SAMPLE
					    ? event_list__of_sample(&capture->recording.events, record)
					    : NULL;
	struct sample sample;
	bool is_sample = event && sample__parse(event, record, &sample);

	if (is_sample && is_replaced(cpu, event, &sample))
		drainer->summary.counts.by_type[PERF_RECORD_SAMPLE]--;
	else if (is_sample && sample.stack_size && drainer->all->drops_stacks)
		stackless_sample__add_stripped(event, &sample, record, out);
	else if (is_sample && sample.stack)
		sample__add_compact(&sample, record, out);
	else
		buffer__add(out, record, record__size(record));
}

static void drain_main_ring(struct drainer *drainer, struct capture_cpu *cpu, struct buffer *out)
{
	struct capture *capture = drainer->all->capture;
	struct ring_contents contents = capture__peek(capture, &cpu->ring);

	if (capture->unwinds) {
		for (struct ring_walk walk = ring__walk(&cpu->ring, &contents); ring__next(&walk);)
			copy_record(drainer, cpu, walk.record, out);
	} else {
		for (size_t i = 0; i < ARRAY_SIZE(contents.parts); i++)
			buffer__add(out, contents.parts[i].iov_base, contents.parts[i].iov_len);
	}
	capture__consume(capture, &cpu->ring, &contents, &drainer->summary);
}

static u64 get_sample_time(const struct capture *capture, const u8 *record)
{
	return load_u64(record + capture->recording.events.common_time_offset);
}

/* Copies only the samples. The main ring has the backup events' THROTTLE records. */
static void drain_callchain_ring(struct drainer *drainer, struct capture_cpu *cpu, struct buffer *out)
{
	struct ring *ring = &cpu->callchain_ring;
	struct ring_contents contents = ring__peek(ring);

	for (struct ring_walk walk = ring__walk(ring, &contents); ring__next(&walk);) {
		if (record__type(walk.record) == PERF_RECORD_LOST)
			overflow_intervals__add_overflow(&cpu->callchain_overflows);
		if (record__type(walk.record) != PERF_RECORD_SAMPLE)
			continue;
		overflow_intervals__add_sample(&cpu->callchain_overflows,
					       get_sample_time(drainer->all->capture, walk.record));
		copy_record(drainer, cpu, walk.record, out);
	}
	if (ring__was_full_after(ring, &contents))
		overflow_intervals__add_overflow(&cpu->callchain_overflows);
	ring__consume(ring, &contents);
}

static void drain_both_rings(struct drainer *drainer, struct capture_cpu *cpu, struct buffer *out)
{
	struct capture *capture = drainer->all->capture;
	const struct event_list *events = &capture->recording.events;
	/* Taken first, so that the callchain ring shows every overflow that these backup samples fall in. */
	struct ring_contents contents = capture__peek(capture, &cpu->ring);
	size_t start = out->count;

	drain_callchain_ring(drainer, cpu, out);
	for (struct ring_walk walk = ring__walk(&cpu->ring, &contents); ring__next(&walk);) {
		bool is_sample = record__type(walk.record) == PERF_RECORD_SAMPLE;
		const struct event *event = is_sample ? event_list__of_sample(events, walk.record) : NULL;

		if (!event || !capture__uses_callchain_ring(capture, event))
			buffer__add(out, walk.record, record__size(walk.record));
		else if (overflow_intervals__select_backup(&cpu->callchain_overflows,
							   get_sample_time(capture, walk.record)))
			stackless_sample__add_expanded(event, walk.record, out);
	}
	/* The summary is of the records that are kept. */
	capture__consume(capture, &cpu->ring, &contents, &(struct ring_summary){ 0 });
	for (size_t offset = start; offset < out->count; offset += record__size((const u8 *)out->items + offset))
		ring_summary__add(&drainer->summary, events, (const u8 *)out->items + offset);
}

static void drain(struct drainer *drainer, struct buffer *out)
{
	for_each_item(cpu, &drainer->cpus) {
		if ((*cpu)->callchain_ring.control)
			drain_both_rings(drainer, *cpu, out);
		else
			drain_main_ring(drainer, *cpu, out);
	}
}

static void *serve(void *argument)
{
	struct drainer *drainer = argument;
	AUTO_FREE char *name = memory__format("prof-node%u", drainer->node->id);

	pthread_setname_np(pthread_self(), name);
	watchdog__add_reader(drainer->all->capture->watchdog);
	numa_node__move_in(drainer->node);
	for (thread__wait(&drainer->go); !drainer->all->is_ending; thread__wait(&drainer->go)) {
		drainer->records.count = 0;
		drain(drainer, &drainer->records);
		sem_post(&drainer->done);
	}
	watchdog__remove_reader(drainer->all->capture->watchdog);
	return NULL;
}

struct drainers *drainers__new(struct capture *capture)
{
	struct drainers *drainers = NEW(struct drainers);

	drainers->capture = capture;
	topology__list_nodes(&drainers->nodes);
	drainers->count = drainers->nodes.count + 1;
	drainers->items = NEW_ARRAY(struct drainer, drainers->count);
	for_each_item(cpu, &capture->cpus) {
		size_t index = 0;

		while (index < drainers->nodes.count && !id_set__has(&drainers->nodes.items[index].cpus, cpu->number))
			index++;
		vector__push(&drainers->items[index].cpus, cpu);
	}
	for (size_t i = 0; i < drainers->count; i++) {
		struct drainer *drainer = &drainers->items[i];

		drainer->all = drainers;
		if (i == drainers->nodes.count || !drainer->cpus.count || drainer->cpus.count == capture->cpus.count)
			continue;
		drainer->node = &drainers->nodes.items[i];
		sem_init(&drainer->go, false, 0);
		sem_init(&drainer->done, false, 0);
		drainer->has_thread = !thread__start(&drainer->thread, NULL, serve, drainer);
		drainers->are_several |= drainer->has_thread;
	}
	return drainers;
}

bool drainers__are_several(const struct drainers *drainers)
{
	return drainers->are_several;
}

void drainers__run(struct drainers *drainers, bool drops_stacks, struct buffer *out)
{
	drainers->drops_stacks = drops_stacks;
	for (struct drainer *drainer = drainers->items; drainer < drainers->items + drainers->count; drainer++) {
		if (drainer->has_thread)
			sem_post(&drainer->go);
	}
	for (struct drainer *drainer = drainers->items; drainer < drainers->items + drainers->count; drainer++) {
		if (drainer->has_thread) {
			thread__wait(&drainer->done);
			buffer__add(out, drainer->records.items, drainer->records.count);
		} else {
			drain(drainer, out);
		}
		ring_summary__move(&drainers->capture->summary, &drainer->summary);
	}
}

void drainers__free(struct drainers *drainers)
{
	if (!drainers)
		return;
	drainers->is_ending = true;
	for (struct drainer *drainer = drainers->items; drainer < drainers->items + drainers->count; drainer++) {
		if (drainer->has_thread) {
			sem_post(&drainer->go);
			pthread_join(drainer->thread, NULL);
		}
		vector__free(&drainer->cpus);
		buffer__free(&drainer->records);
	}
	topology__free_nodes(&drainers->nodes);
	free(drainers->items);
	free(drainers);
}
