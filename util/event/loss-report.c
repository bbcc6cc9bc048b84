#include "util/event/loss-report.h"

#include "util/base/notice.h"
#include "util/base/text.h"

/* A virtual machine skips a few ticks at any rate, whenever the host deschedules its CPU. */
#define MIN_REPORTED_SKIPPED_PERCENT 1

static double get_percent(u64 nr_missing, u64 nr_others)
{
	return 100.0 * (double)nr_missing / ((double)nr_missing + (double)nr_others);
}

/* The scheduler analyses need every hit of their tracepoints. */
static bool can_lower_rate(const struct event_list *events)
{
	for_each_item(event, events) {
		if (!event__is_dummy(*event) && !text__starts_with((*event)->name, "sched:"))
			return true;
	}
	return false;
}

static bool has_clock_event(const struct event_list *events)
{
	for_each_item(event, events) {
		if (event__is_clock(*event))
			return true;
	}
	return false;
}

static void add_overflow_advice(const struct event_list *events, enum ring_remedy remedy, struct buffer *out)
{
	static const char *const ring_advice[] = {
		[RING_REMEDY_OPTION] = "Use larger ring buffers (-m)",
		[RING_REMEDY_LOCK_LIMIT] = "Raise 'ulimit -l' and use larger ring buffers (-m)",
		[RING_REMEDY_LOCK_LIMIT_ALONE] = "Raise 'ulimit -l' for larger ring buffers",
		[RING_REMEDY_RECORD] =
			"Record to a file with 'prof sched record', which has -m for larger ring buffers",
	};

	if (remedy != RING_REMEDY_NONE)
		buffer__format(out, " %s%s.", ring_advice[remedy], can_lower_rate(events) ? ", or a lower rate" : "");
	else
		buffer__format(out, " The analysis did not keep up.%s",
			       can_lower_rate(events) ? " Use a lower rate." : "");
}

static void post_overflows(u64 nr_lost, u64 nr_kept, const struct event_list *events, enum ring_remedy remedy)
{
	AUTO_BUFFER(advice);

	add_overflow_advice(events, remedy, &advice);
	notice__post(NOTICE_LOSS, "lost %" PRIu64 " samples (%.2f%%) to full ring buffers, and kept %" PRIu64 ".%.*s",
		     nr_lost, get_percent(nr_lost, nr_kept), nr_kept, (int)advice.count, advice.items);
}

/* Another recorder's totals may exceed its LOST records, and do not say why. */
static void post_unattributed(u64 nr_lost, u64 nr_kept, const struct event_list *events)
{
	notice__post(NOTICE_LOSS,
		     "lost %" PRIu64 " samples (%.2f%%) and kept %" PRIu64
		     ". The recording does not give the cause: %s, or a ring buffer was full at the end.%s",
		     nr_lost, get_percent(nr_lost, nr_kept), nr_kept,
		     has_clock_event(events) ? "the kernel skipped timer ticks" : "the kernel or the PMU dropped them",
		     can_lower_rate(events) ? " Use a lower rate." : "");
}

void loss_report__post(const struct record_counts *counts, const struct event_list *events, enum ring_remedy remedy)
{
	u64 nr_kept = counts->by_type[PERF_RECORD_SAMPLE], nr_throttles = counts->by_type[PERF_RECORD_THROTTLE];
	u64 nr_lost = record_counts__lost(counts),
	    nr_overflowed = MAX(counts->lost_records, counts->overflowed_samples);
	double skipped_percent = counts->skipped_ticks ? get_percent(counts->skipped_ticks, nr_kept + nr_lost) : 0;

	if (nr_overflowed)
		post_overflows(nr_overflowed, nr_kept, events, remedy);
	if (nr_lost > nr_overflowed)
		post_unattributed(nr_lost - nr_overflowed, nr_kept, events);
	if (skipped_percent >= MIN_REPORTED_SKIPPED_PERCENT)
		notice__post(
			NOTICE_LOSS,
			"the kernel skipped %" PRIu64
			" timer ticks (%.2f%%), because the timer interrupt came more than a period late. A lower rate skips fewer.",
			counts->skipped_ticks, skipped_percent);
	if (nr_throttles)
		notice__post(NOTICE_LOSS,
			     "the kernel throttled sampling %" PRIu64
			     " time%s, so fewer samples were taken than asked for.%s",
			     nr_throttles, nr_throttles == 1 ? "" : "s",
			     can_lower_rate(events) ? " A lower rate avoids that." : "");
}
