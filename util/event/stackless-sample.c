#include "util/event/stackless-sample.h"

#include "util/event/callchain.h"

/* Offsets in the input record. A range is empty if the record lacks that field. */
struct stack_field_offsets {
	size_t callchain_start, callchain_end;
	size_t user_state_start, user_state_end;
};

static void add_callchain(const struct event *event, const u8 *record, u64 cut_mark, struct buffer *out)
{
	u64 ip = load_u64(record + event->layout.ip);
	u64 user_chain[] = { 3, PERF_CONTEXT_USER, ip, cut_mark };
	u64 kernel_chain[] = { 4, PERF_CONTEXT_KERNEL, ip, PERF_CONTEXT_USER, cut_mark };

	if (record__cpumode(record) == PERF_RECORD_MISC_KERNEL)
		buffer__add(out, kernel_chain, sizeof(kernel_chain));
	else
		buffer__add(out, user_chain, sizeof(user_chain));
}

static void add_sample(const struct event *event, const u8 *record, const struct stack_field_offsets *offsets,
		       u64 cut_mark, struct buffer *out)
{
	size_t start = out->count;

	buffer__add(out, record, offsets->callchain_start);
	add_callchain(event, record, cut_mark, out);
	buffer__add(out, record + offsets->callchain_end, offsets->user_state_start - offsets->callchain_end);
	if (event__has(event, PERF_SAMPLE_REGS_USER))
		buffer__add_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	if (event__has(event, PERF_SAMPLE_STACK_USER))
		buffer__add_u64(out, 0);
	buffer__add(out, record + offsets->user_state_end, record__size(record) - offsets->user_state_end);
	record__end(out, start);
}

void stackless_sample__add_stripped(const struct event *event, const struct sample *sample, const u8 *record,
				    struct buffer *out)
{
	size_t frames_offset = (size_t)(sample->callchain - record);
	struct stack_field_offsets offsets = { .callchain_start = frames_offset - sizeof(u64),
					       .callchain_end = frames_offset + sample->nr_callchain * sizeof(u64),
					       .user_state_start = (size_t)(sample->user_state - record),
					       .user_state_end = (size_t)(sample->user_state_end - record) };

	add_sample(event, record, &offsets, CALLCHAIN_CUT_BACKLOG, out);
}

void stackless_sample__add_expanded(const struct event *event, const u8 *record, struct buffer *out)
{
	size_t raw_start = event->layout.end, raw_end = raw_start;

	if (event__has(event, PERF_SAMPLE_RAW))
		raw_end += sizeof(u32) + load_u32(record + raw_start);
	add_sample(event, record, &(struct stack_field_offsets){ raw_start, raw_start, raw_end, raw_end },
		   CALLCHAIN_CUT_DROPPED, out);
}
