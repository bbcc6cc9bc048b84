#include "ui/stdio/attr-text.h"

#include "util/base/text.h"

/* The names of bits, from the lowest. */
#define SAMPLE_TYPES                                                                                                     \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC " \
	"IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_FORMATS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_TYPES                                                                                                   \
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS " \
	"NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"
#define FLAGS                                                                                                                \
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq inherit_stat " \
	"enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host exclude_guest "                     \
	"exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "         \
	"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "           \
	"defer_callchain defer_output"

struct attr_writer {
	struct buffer *out;
	const char *equals;
};

static void add_decimal(const struct attr_writer *writer, const char *name, s64 value)
{
	if (value)
		buffer__format(writer->out, ", %s%s%" PRId64, name, writer->equals, value);
}

static void add_hex(const struct attr_writer *writer, const char *name, u64 value)
{
	if (value)
		buffer__format(writer->out, ", %s%s0x%" PRIx64, name, writer->equals, value);
}

static void add_bits(const struct attr_writer *writer, const char *name, u64 bits, const char *names)
{
	const char *before = writer->equals;

	if (bits)
		buffer__format(writer->out, ", %s", name);
	for_each_word(bit_name, names, " ") {
		if (bits & 1) {
			buffer__format(writer->out, "%s%s", before, bit_name);
			before = "|";
		}
		bits >>= 1;
	}
}

void attr_text__add(const struct event *event, const char *equals, struct buffer *out)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct attr_writer *writer = &(struct attr_writer){ .out = out, .equals = equals };
	unsigned int bit = 0;

	add_decimal(writer, "type", attr->type);
	add_decimal(writer, "size", attr->size);
	add_hex(writer, "config", attr->config);
	add_decimal(writer, "{ sample_period, sample_freq }", (s64)attr->sample_period);
	add_bits(writer, "sample_type", attr->sample_type, SAMPLE_TYPES);
	add_bits(writer, "read_format", attr->read_format, READ_FORMATS);
	for_each_word(flag, FLAGS, " ") {
		bool is_set = event__has_flag(event, bit++);

		add_decimal(writer, flag, text__equal(flag, "precise_ip") ? attr->precise_ip : is_set && *flag != '-');
	}
	add_decimal(writer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	add_decimal(writer, "bp_type", attr->bp_type);
	add_hex(writer, "{ bp_addr, config1 }", attr->bp_addr);
	add_hex(writer, "{ bp_len, config2 }", attr->bp_len);
	add_bits(writer, "branch_sample_type", attr->branch_sample_type, BRANCH_TYPES);
	add_hex(writer, "sample_regs_user", attr->sample_regs_user);
	add_decimal(writer, "sample_stack_user", attr->sample_stack_user);
	add_decimal(writer, "clockid", attr->clockid);
	add_hex(writer, "sample_regs_intr", attr->sample_regs_intr);
	add_decimal(writer, "aux_watermark", attr->aux_watermark);
	add_decimal(writer, "sample_max_stack", attr->sample_max_stack);
	add_decimal(writer, "aux_sample_size", attr->aux_sample_size);
}
