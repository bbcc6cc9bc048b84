#include "util/capture/losses.h"

#include "util/capture/sizing.h"

static void add_record(const struct counter *counter, u16 cause, u64 nr_samples, struct buffer *out)
{
	if (!nr_samples)
		return;

	size_t start = record__begin(out, PERF_RECORD_LOST_SAMPLES, cause);

	buffer__add_u64(out, nr_samples);
	event__add_trailer(counter->event, counter->id, 0, out);
	record__end(out, start);
}

/*
 * Some kernels add the periods that a late timer skips to an event's count of lost samples, but write no LOST record
 * for them. So they are the part of the counts that LOST records do not explain, unless the ring is still full.
 */
void losses__add_records(const struct capture *capture, struct buffer *out)
{
	const counter_list *counters = &capture->session.counters;
	AUTO_FREE u64 *nr_lost_by_counter = NEW_ARRAY(u64, counters->count);
	AUTO_FREE s64 *nr_unexplained_by_cpu = NEW_ARRAY(s64, capture->cpus.count);

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->items[i];

		/* What a callchain ring drops is replaced by backup samples. */
		if (!capture__uses_callchain_ring(capture, counter->event))
			nr_lost_by_counter[i] = counter__read(counter).nr_lost;
		nr_unexplained_by_cpu[capture__get_cpu_index(capture, counter->cpu)] += (s64)nr_lost_by_counter[i];
	}
	for (size_t i = 0; i < capture->cpus.count; i++) {
		const struct ring *ring = &capture->cpus.items[i].ring;

		if (ring__may_have_unreported_loss(ring))
			nr_unexplained_by_cpu[i] = 0;
		else
			nr_unexplained_by_cpu[i] -= (s64)ring->nr_reported_lost;
	}
	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->items[i];
		s64 *nr_unexplained = &nr_unexplained_by_cpu[capture__get_cpu_index(capture, counter->cpu)];
		u64 nr_skipped = 0;

		if (event__is_clock(counter->event) && *nr_unexplained > 0)
			nr_skipped = MIN(nr_lost_by_counter[i], (u64)*nr_unexplained);
		*nr_unexplained -= (s64)nr_skipped;
		add_record(counter, MISC_LOST_SAMPLES_OVERFLOW, nr_lost_by_counter[i] - nr_skipped, out);
		add_record(counter, MISC_LOST_SAMPLES_SKIPPED, nr_skipped, out);
	}
}

void losses__add_counts(const struct capture *capture, struct record_counts *counts)
{
	AUTO_BUFFER(records);

	losses__add_records(capture, &records);
	for_each_record(record, &records)
		record_counts__add(counts, record);
}

static bool can_double_rings(const struct capture *capture)
{
	const struct capture_cpu *cpu = &capture->cpus.items[0];
	u64 doubled_bytes = 2 * ((u64)cpu->ring.size + cpu->callchain_ring.size) + (u64)getpagesize();

	return doubled_bytes * capture->cpus.count <= sizing__get_lockable_bytes(capture->session.target.online.count);
}

static enum ring_remedy choose_ring_remedy(const struct capture *capture)
{
	if (capture->has_overflowed_queue)
		return RING_REMEDY_NONE;
	if (!can_double_rings(capture))
		return capture->has_ring_size_option ? RING_REMEDY_LOCK_LIMIT : RING_REMEDY_LOCK_LIMIT_ALONE;
	return capture->has_ring_size_option ? RING_REMEDY_OPTION : RING_REMEDY_RECORD;
}

void losses__report(const struct capture *capture, const struct record_counts *counts)
{
	enum ring_remedy remedy = record_counts__lost(counts) ? choose_ring_remedy(capture) : RING_REMEDY_NONE;

	loss_report__post(counts, &capture->recording.events, remedy);
}
