#include "util/pipeline/census.h"

#include "util/event/counts.h"

struct census {
	struct sink sink;
	struct event_census *by_event;
};

static struct error *count_slice(struct sink *sink, struct slice *slice)
{
	size_t size = slice->events->count * sizeof(struct event_census);

	buffer__fill(slice->output, 0, size);
	struct event_census *by_event = (void *)slice->output->items;

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample;

		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (event) {
			for (struct count_walk walk = counts__start(slice->events, event, &sample);
			     counts__next(&walk);)
				by_event[walk.event->logical->index].nr_samples++;
		} else if (record__type(item->pointer) == PERF_RECORD_LOST_SAMPLES) {
			struct cursor body = record__body(item->pointer);
			struct event_census *census =
				&by_event[event_list__of_record(slice->events, item->pointer)->logical->index];

			if (record__misc(item->pointer) & MISC_LOST_SAMPLES_SKIPPED)
				census->nr_skipped_ticks += cursor__u64(&body);
			else
				census->nr_lost += cursor__u64(&body);
		}
	}
	return NULL;
}

static struct error *add_up(struct sink *sink, const struct buffer *outputs, size_t nr_outputs)
{
	struct event_census *totals = CONTAINER_OF(sink, struct census, sink)->by_event;

	for (const struct buffer *output = outputs; output < outputs + nr_outputs; output++) {
		const struct event_census *part = (const void *)output->items;

		for (size_t i = 0; i < output->count / sizeof(*part); i++) {
			totals[i].nr_samples += part[i].nr_samples;
			totals[i].nr_lost += part[i].nr_lost;
			totals[i].nr_skipped_ticks += part[i].nr_skipped_ticks;
		}
	}
	return NULL;
}

struct error *census__take(struct analysis *analysis, struct event_census **by_event)
{
	struct census census = { .sink = { .process = count_slice, .commit = add_up } };

	*by_event = census.by_event = NEW_ARRAY(struct event_census, analysis->recording->events.count);
	return analysis__run(analysis, &census.sink);
}
