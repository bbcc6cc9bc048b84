#include "util/event/sample.h"

const u8 *sample__skip_counters(const struct event *event, struct cursor *rest)
{
	u64 format = event->attr.read_format;
	const u8 *start = rest->at;
	u64 nr_counters = format & PERF_FORMAT_GROUP ? cursor__u64(rest) : 1;
	size_t words_each = 1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	cursor__array(rest, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
		      sizeof(u64));
	cursor__array(rest, nr_counters, words_each * sizeof(u64));
	return start;
}

static void skip_words(const struct event *event, u64 fields, struct cursor *rest)
{
	cursor__array(rest, count_bits(event->attr.sample_type & fields), sizeof(u64));
}

static void skip_registers(u64 mask, struct cursor *rest)
{
	if (cursor__u64(rest) != PERF_SAMPLE_REGS_ABI_NONE)
		cursor__array(rest, count_bits(mask), sizeof(u64));
}

static void parse_branches(const struct event *event, struct cursor *rest, struct sample *sample)
{
	u64 count = cursor__u64(rest);

	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor__u64(rest);
	sample->branches = cursor__array(rest, count, sizeof(struct perf_branch_entry));
	sample->nr_branches = (u32)count;
	if (event->attr.branch_sample_type & SAMPLE_BRANCH_COUNTERS)
		cursor__array(rest, count, sizeof(u64));
}

static void parse_weights(const struct event *event, struct cursor *rest, struct sample *sample)
{
	u64 weight = cursor__u64(rest);

	if (event__has(event, PERF_SAMPLE_WEIGHT)) {
		sample->weights[0] = weight;
		return;
	}
	sample->weights[0] = (u32)weight;
	sample->weights[1] = (u16)(weight >> 32);
	sample->weights[2] = weight >> 48;
}

void sample__parse_rare_fields(const struct event *event, struct cursor *rest, struct sample *sample)
{
	if (event__has(event, PERF_SAMPLE_BRANCH_STACK))
		parse_branches(event, rest, sample);
	const u8 *user_state = rest->at;

	if (event__has(event, PERF_SAMPLE_REGS_USER))
		skip_registers(event->attr.sample_regs_user, rest);
	if (event__has(event, PERF_SAMPLE_STACK_USER)) {
		u64 room = cursor__u64(rest);

		sample->stack = cursor__bytes(rest, room);

		u64 filled = room ? cursor__u64(rest) : 0;

		sample->stack_size = (u32)MIN(filled, room);
	}
	if (event__has(event, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) {
		sample->user_state = user_state;
		sample->user_state_end = rest->at;
	}
	if (event__has(event, PERF_SAMPLE_WEIGHT_TYPE))
		parse_weights(event, rest, sample);
	skip_words(event, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION, rest);
	if (event__has(event, PERF_SAMPLE_REGS_INTR))
		skip_registers(event->attr.sample_regs_intr, rest);
	if (event__has(event, PERF_SAMPLE_PHYS_ADDR))
		sample->physical_address = cursor__u64(rest);
	if (event__has(event, PERF_SAMPLE_CGROUP))
		sample->cgroup = cursor__u64(rest);
}

void sample__parse_trailer(const struct event *event, const u8 *record, struct sample *sample)
{
	size_t size = event__trailer_size(event);

	*sample = (struct sample){ .pid = -1, .tid = -1, .cpu = -1, .cpumode = record__cpumode(record) };
	if (!size || record__size(record) < RECORD_HEADER_SIZE + size)
		return;
	struct cursor trailer = cursor__over(record + record__size(record) - size, size);

	if (event__has(event, PERF_SAMPLE_TID)) {
		sample->pid = (s32)cursor__u32(&trailer);
		sample->tid = (s32)cursor__u32(&trailer);
	}
	if (event__has(event, PERF_SAMPLE_TIME))
		sample->time = cursor__u64(&trailer);
	skip_words(event, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID, &trailer);
	if (event__has(event, PERF_SAMPLE_CPU))
		sample->cpu = (s32)cursor__u32(&trailer);
}

static void add_between(const u8 *start, const u8 *end, struct buffer *out)
{
	buffer__add(out, start, (size_t)(end - start));
}

void sample__add_compact(const struct sample *sample, const u8 *record, struct buffer *out)
{
	size_t start = out->count, size = sample->stack_size / sizeof(u64) * sizeof(u64);

	add_between(record, sample->stack - sizeof(u64), out);
	buffer__add_u64(out, size);
	buffer__add(out, sample->stack, size);
	if (size)
		buffer__add_u64(out, size);
	add_between(sample->user_state_end, record + record__size(record), out);
	record__end(out, start);
}

void sample__add_unwound(const struct sample *sample, const struct sample *unwound, const u8 *record,
			 struct buffer *out)
{
	const u8 *after_chain = sample->callchain + sample->nr_callchain * sizeof(u64);
	size_t start = out->count;
	size_t room = RECORD_MAX_SIZE - record__size(record) + (size_t)(sample->user_state_end - sample->user_state);
	size_t nr_words = MIN(unwound->nr_callchain, sample->nr_callchain + room / sizeof(u64));

	add_between(record, sample->callchain - sizeof(u64), out);
	buffer__add_u64(out, nr_words);
	buffer__add(out, unwound->callchain, nr_words * sizeof(u64));
	add_between(after_chain, sample->user_state, out);
	add_between(sample->user_state_end, record + record__size(record), out);
	record__end(out, start);
}

struct error *sample__damage(const struct event *event, const u8 *record)
{
	return error__new("a sample of '%s' is damaged: its fields do not fit its %u bytes", event->name,
			  record__size(record));
}
