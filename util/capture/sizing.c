#include "util/capture/sizing.h"

#include <sys/resource.h>

#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/capture/refusal.h"
#include "util/capture/ring.h"
#include "util/sys/kernel-files.h"

#define FAST_RING_BYTES ((size_t)2 << 20)
#define TRACE_RING_BYTES ((size_t)4 << 20)
/* For a reader that cannot preempt. 4 MB hold 20 s of samples without stacks at the default rate. */
#define STARVED_RING_BYTES ((size_t)4 << 20)
#define STARVED_TRACE_RING_BYTES ((size_t)32 << 20)
#define MAX_RECORD_BYTES_WITHOUT_STACK ((size_t)4 << 10)
#define FAST_FREQUENCY 10000

#define USUAL_STACK_BYTES ((u64)32 << 10)
#define STACK_STEP 512
#define MAX_STACK_RING_BYTES ((size_t)32 << 20)
#define MAX_BYTES_OF_ALL_RINGS ((size_t)1 << 30)
#define MAX_STACK_BYTES_A_SECOND ((u64)512 << 20) /* on one CPU, beyond which copying would distort the profile */
/* A ring should outlast a reader that is kept off the CPU for this many milliseconds. */
#define GOOD_SLACK 64
#define LEAST_SLACK 16

/* Returns the samples with stacks per second on `cpu`. It is a guess for events that do not count time. */
static u64 get_stack_rate_on_cpu(const struct event_list *events, s32 cpu)
{
	u64 rate = 0, guess = 0;

	for_each_item(event, events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (!event__has(*event, PERF_SAMPLE_STACK_USER) || !id_set__selects(&(*event)->request.cpus, cpu))
			continue;
		if (attr->freq)
			rate += MIN(attr->sample_freq, UINT32_MAX);
		else if (event__is_clock(*event))
			rate += NSEC_PER_SEC / MAX(attr->sample_period, 10 * NSEC_PER_USEC) + 1;
		else
			guess = FAST_FREQUENCY;
	}
	return rate + guess;
}

/* The highest rate on any CPU. On a hybrid CPU, each core type has only its own instance of an event. */
static u64 stack_rate(const struct event_list *events)
{
	u64 rate = get_stack_rate_on_cpu(events, 0);

	for_each_item(event, events) {
		const id_set *cpus = &(*event)->request.cpus;

		if (cpus->count)
			rate = MAX(rate, get_stack_rate_on_cpu(events, cpus->items[0]));
	}
	return rate;
}

static u32 stack_bytes(const struct event_list *events)
{
	u32 bytes = 0;

	for_each_item(event, events)
		bytes = MAX(bytes, (*event)->attr.sample_stack_user);
	return bytes;
}

/* Doubles `bytes` until it reaches `target_bytes`, or the limit for one ring or for all of them. */
static size_t grow_ring(size_t bytes, u64 target_bytes, size_t nr_cpus)
{
	while (bytes < target_bytes && bytes * 2 <= MIN(MAX_STACK_RING_BYTES, MAX_BYTES_OF_ALL_RINGS / nr_cpus))
		bytes *= 2;
	return bytes;
}

struct ring_sizes sizing__choose_rings(const struct event_list *events, size_t nr_cpus, bool can_preempt,
				       bool has_backups)
{
	u64 for_stacks = stack_rate(events) * stack_bytes(events) * GOOD_SLACK / 1000;
	size_t bytes = SMALL_RING_BYTES, starved_bytes = STARVED_RING_BYTES;

	for_each_item(event, events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (attr->type == PERF_TYPE_TRACEPOINT) {
			bytes = TRACE_RING_BYTES;
			starved_bytes = STARVED_TRACE_RING_BYTES;
		} else if (!event__is_dummy(*event) && (!attr->freq || attr->sample_freq > FAST_FREQUENCY)) {
			bytes = MAX(bytes, FAST_RING_BYTES);
		}
	}
	if (!can_preempt)
		bytes = grow_ring(bytes, starved_bytes, nr_cpus);
	if (has_backups)
		return (struct ring_sizes){ .main = bytes, .callchain = grow_ring(bytes, for_stacks, nr_cpus) };
	return (struct ring_sizes){ .main = grow_ring(bytes, for_stacks, nr_cpus) };
}

bool sizing__shrink_rings(struct ring_sizes *sizes)
{
	size_t *larger = sizes->callchain > sizes->main ? &sizes->callchain : &sizes->main;

	if (*larger <= (size_t)getpagesize())
		return false;
	*larger /= 2;
	return true;
}

/* The kernel allows kernel.perf_event_mlock_kb for each online CPU, and RLIMIT_MEMLOCK on top of that. */
u64 sizing__get_lockable_bytes(size_t nr_online_cpus)
{
	struct rlimit limit = { 0 };
	s64 mlock_kb = 0;

	if (!refusal__is_memlock_enforced() || !error__succeeded(sysctl__read_kernel("perf_event_mlock_kb", &mlock_kb)))
		return UINT64_MAX;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return ((u64)mlock_kb << 10) * nr_online_cpus + limit.rlim_cur;
}

void sizing__limit_rings(struct ring_sizes *sizes, size_t nr_cpus, u64 max_bytes)
{
	u64 control_bytes = (u64)getpagesize() * (sizes->callchain ? 2 : 1);

	while ((control_bytes + sizes->main + sizes->callchain) * nr_cpus > max_bytes && sizing__shrink_rings(sizes))
		continue;
}

static size_t get_stack_ring_bytes(struct ring_sizes sizes)
{
	return sizes.callchain ? sizes.callchain : sizes.main;
}

static u32 choose_stack_bytes(u64 rate, struct ring_sizes sizes)
{
	/* With backup events an overflow loses no sample, and the callchain ring has half of the memory. */
	u64 slack_ms = sizes.callchain ? LEAST_SLACK / 2 : LEAST_SLACK;
	u64 min_nr_samples = MAX(rate * slack_ms / 1000, UINT64_C(2) * RING_WAKEUPS_PER_CYCLE);
	u64 bytes = MIN(USUAL_STACK_BYTES, MAX_STACK_BYTES_A_SECOND / MAX(rate, 1));

	bytes = MIN(bytes, get_stack_ring_bytes(sizes) / min_nr_samples);
	return (u32)MAX(bytes / STACK_STEP, 1) * STACK_STEP;
}

bool sizing__fit_events(struct event_list *events, const struct call_graph_settings *settings, struct ring_sizes sizes)
{
	u32 bytes = settings->stack_bytes ? settings->stack_bytes : choose_stack_bytes(stack_rate(events), sizes);
	bool has_changed = false;

	for_each_item(event, events) {
		struct perf_event_attr *attr = &(*event)->attr;
		size_t ring_bytes =
			event__has(*event, PERF_SAMPLE_CALLCHAIN) ? get_stack_ring_bytes(sizes) : sizes.main;
		u32 watermark = (u32)MIN(ring_bytes / RING_WAKEUPS_PER_CYCLE, UINT32_MAX);

		has_changed |= attr->wakeup_watermark != watermark;
		attr->watermark = 1;
		attr->wakeup_watermark = watermark;
		if (event__has(*event, PERF_SAMPLE_STACK_USER))
			attr->sample_stack_user = (*event)->request.stack_bytes ? (*event)->request.stack_bytes : bytes;
	}
	return has_changed;
}

size_t sizing__get_max_record_size(const struct event_list *events, size_t ring_bytes, bool has_stack_dumps)
{
	return MIN(MAX_RECORD_BYTES_WITHOUT_STACK, ring_bytes / RING_WAKEUPS_PER_CYCLE) +
	       (has_stack_dumps ? stack_bytes(events) : 0);
}

void sizing__explain(const struct event_list *events, const struct call_graph_settings *settings,
		     struct ring_sizes sizes)
{
	u32 bytes = stack_bytes(events);

	if (bytes && bytes < USUAL_STACK_BYTES && !settings->stack_bytes)
		notice__post(
			NOTICE_INFO,
			"at this rate and with rings of %zu KB, each sample copies %u bytes of stack, so deep stacks may be cut",
			get_stack_ring_bytes(sizes) >> 10, bytes);
}
