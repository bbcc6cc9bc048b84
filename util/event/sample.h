/* Decodes a sample in place, by the layout that was computed for its event. */
#pragma once

#include "util/event/event.h"

#define SAMPLE_NR_WEIGHTS 3
/* Newer than the oldest headers that prof builds with. */
#define SAMPLE_BRANCH_COUNTERS (UINT64_C(1) << 19)

struct sample {
	u64 ip, time, addr, period;
	s32 pid, tid, cpu; /* -1 if not recorded */
	u8 cpumode;

	/* These point into the record. */
	const u8 *counters; /* the values of PERF_SAMPLE_READ */
	const u8 *callchain;
	const u8 *raw;
	const u8 *branches;
	const u8 *user_state, *user_state_end; /* the fields of PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER */
	const u8 *stack;
	u32 nr_callchain, raw_size, nr_branches, stack_size;
	bool was_unwound; /* so the call chain is not the record's */

	u64 weights[SAMPLE_NR_WEIGHTS];
	u64 cgroup, physical_address;
};

/* Fields that sample__parse leaves to a call, because most recordings have none of them. */
#define SAMPLE_RARE_FIELDS                                                                                             \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_TYPE |         \
	 PERF_SAMPLE_CGROUP | PERF_SAMPLE_PHYS_ADDR)

const u8 *sample__skip_counters(const struct event *event, struct cursor *rest);
void sample__parse_rare_fields(const struct event *event, struct cursor *rest, struct sample *sample);

/*
 * False if the record is too short for its fields. Calls get copies, so that the sample can stay in registers and the
 * fields that a sink does not use cost nothing.
 */
static ALWAYS_INLINE bool sample__parse(const struct event *event, const u8 *record, struct sample *sample)
{
	const struct sample_layout *layout = &event->layout;

	if (UNLIKELY(record__size(record) < layout->end))
		return false;
	struct cursor rest = { .at = record + layout->end, .end = record + record__size(record) };

	sample->ip = layout->ip ? load_u64(record + layout->ip) : 0;
	sample->time = layout->time ? load_u64(record + layout->time) : 0;
	sample->addr = layout->addr ? load_u64(record + layout->addr) : 0;
	sample->period = layout->period ? load_u64(record + layout->period) : event->attr.sample_period;
	sample->pid = layout->tid ? (s32)load_u32(record + layout->tid) : -1;
	sample->tid = layout->tid ? (s32)load_u32(record + layout->tid + sizeof(u32)) : -1;
	sample->cpu = layout->cpu ? (s32)load_u32(record + layout->cpu) : -1;
	sample->cpumode = record__cpumode(record);
	sample->counters = sample->callchain = sample->raw = sample->branches = NULL;
	sample->user_state = sample->user_state_end = sample->stack = NULL;
	sample->nr_callchain = sample->raw_size = sample->nr_branches = sample->stack_size = 0;
	sample->was_unwound = false;
	sample->weights[0] = sample->weights[1] = sample->weights[2] = sample->cgroup = sample->physical_address = 0;

	if (UNLIKELY(event__has(event, PERF_SAMPLE_READ))) {
		struct cursor spilled = rest;

		sample->counters = sample__skip_counters(event, &spilled);
		rest = spilled;
	}
	if (event__has(event, PERF_SAMPLE_CALLCHAIN)) {
		u64 count = cursor__u64(&rest);

		sample->callchain = cursor__array(&rest, count, sizeof(u64));
		sample->nr_callchain = (u32)count;
	}
	if (event__has(event, PERF_SAMPLE_RAW)) {
		sample->raw_size = cursor__u32(&rest);
		sample->raw = cursor__bytes(&rest, sample->raw_size);
	}
	if (UNLIKELY(event__has(event, SAMPLE_RARE_FIELDS))) {
		struct cursor spilled = rest;
		struct sample whole = *sample;

		sample__parse_rare_fields(event, &spilled, &whole);
		*sample = whole;
		return !spilled.overrun;
	}
	return !rest.overrun;
}

/* The pid, tid, time and cpu from the end of a record that is not a sample. */
void sample__parse_trailer(const struct event *event, const u8 *record, struct sample *sample);

/* Copies a sample that has a stack, less the room which the kernel kept for it and did not fill. */
void sample__add_compact(const struct sample *sample, const u8 *record, struct buffer *out);
/* Copies it with the call chain of `unwound`, and with neither its registers nor its stack. */
void sample__add_unwound(const struct sample *sample, const struct sample *unwound, const u8 *record,
			 struct buffer *out);
/* The error for a record that sample__parse refused. */
MUST_CHECK struct error *sample__damage(const struct event *event, const u8 *record);
