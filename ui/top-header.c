#include "ui/top-header.h"

#include "util/base/clock.h"
#include "util/capture/losses.h"

#define RULE_WIDTH 79

void top_header__start(struct top_header *header, const struct capture *capture)
{
	*header = (struct top_header){ .capture = capture, .now.time = clock__now() };
}

void top_header__measure(struct top_header *header, const struct record_counts *counts)
{
	struct record_counts totals = *counts;

	losses__add_counts(header->capture, &totals);

	/* The counters are read while the kernel adds to them, so the split between the causes can shift back. */
	struct top_measure measure = { .time = clock__now(),
				       .nr_lost = record_counts__lost(counts),
				       .nr_throttles = counts->by_type[PERF_RECORD_THROTTLE],
				       .nr_skipped_ticks = MAX(totals.skipped_ticks, header->now.nr_skipped_ticks) };

	for_each_item(counter, &header->capture->session.counters)
		measure.time_running += counter->event->logical->index == 0 ? counter__read(counter).time_running : 0;
	header->before = header->now;
	header->now = measure;
}

static double ratio(u64 part, u64 whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void add_ids(const char *label, const id_set *ids, struct buffer *out)
{
	buffer__add_text(out, label);
	for_each_item(id, ids)
		buffer__format(out, "%s%d", id == ids->items ? "" : ",", *id);
}

static void add_target(const struct target *target, struct buffer *out)
{
	if (target->kind == TARGET_CPUS)
		buffer__add_text(out, "all");
	else if (target->is_by_owner)
		buffer__format(out, "%zu processes", target->processes.count);
	else
		add_ids(target->kind == TARGET_THREADS ? "target_tid: " : "target_pid: ",
			target->kind == TARGET_PROCESSES ? &target->processes
			: target->kind == TARGET_COMMAND ? &target->command
							 : &target->threads,
			out);
	if (target->cpus.count < target->online.count)
		add_ids(target->cpus.count > 1 ? ", CPUs: " : ", CPU: ", &target->cpus, out);
	else if (target->kind == TARGET_CPUS)
		buffer__format(out, ", %zu CPU%s", target->cpus.count, target->cpus.count > 1 ? "s" : "");
}

void top_header__add_brief(const struct top_header *header, struct buffer *out)
{
	const struct top_measure *before = &header->before, *now = &header->now;
	const struct fold_counts *samples = &header->samples;

	buffer__format(out,
		       "%7.0f irqs/sec  kernel:%4.1f%%  idle:%4.1f%%  lost: %" PRIu64 "/%" PRIu64
		       "  throttled: %" PRIu64 "  skipped: %" PRIu64,
		       ratio(samples->all, now->time - before->time) * NSEC_PER_SEC,
		       100 * ratio(samples->kernel, samples->all - samples->idle),
		       100 * ratio(samples->idle, samples->all), now->nr_lost - before->nr_lost, now->nr_lost,
		       now->nr_throttles - before->nr_throttles, now->nr_skipped_ticks - before->nr_skipped_ticks);
}

void top_header__add(const struct top_header *header, struct buffer *out)
{
	const struct event *event = header->capture->recording.events.items[0]->logical;
	const struct top_measure *before = &header->before, *now = &header->now;
	const struct fold_counts *samples = &header->samples;

	buffer__add_text(out, "   PerfTop: ");
	top_header__add_brief(header, out);
	buffer__format(out, "  reached: %.0fHz [%llu%s %s],  (",
		       ratio(samples->of_first_event, now->time_running - before->time_running) * NSEC_PER_SEC,
		       event->attr.sample_period, event->attr.freq ? "Hz" : "", event->name);
	add_target(&header->capture->session.target, out);
	buffer__add_text(out, ")\n");
	buffer__fill(out, '-', RULE_WIDTH);
	buffer__add_text(out, "\n\n");
}
