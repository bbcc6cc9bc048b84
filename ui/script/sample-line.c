#include "ui/script/line.h"

#include "util/base/text.h"
#include "util/event/branch.h"
#include "util/event/callchain.h"

#define COMM_WIDTH 16
#define ID_WIDTH 5
#define CPU_WIDTH 3
#define MISC_WIDTH 6
#define SECONDS_WIDTH 5
#define PERIOD_WIDTH 10
#define NUMBER_WIDTH 16

static void add_comm(struct line_writer *writer, size_t width)
{
	struct buffer *out = writer->out;
	size_t start = out->count;

	if (writer->resolver.name == NAME_UNKNOWN || writer->resolver.time < writer->resolver.named_at)
		machine__add_thread_name(writer->resolver.machine, NAME_UNKNOWN, writer->resolver.tid, out);
	else
		text__add_name(out, interner__get(&writer->resolver.machine->names, writer->resolver.name));
	buffer__align_right(out, start, width);
	buffer__add_char(out, ' ');
}

static void add_misc(const u8 *record, struct buffer *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	u32 type = record__type(record);
	size_t start = out->count;

	buffer__add_text(out, modes[record__cpumode(record)]);
	/* One bit, whose meaning goes by the type. */
	if (record__misc(record) & PERF_RECORD_MISC_COMM_EXEC)
		buffer__add_text(out, type == PERF_RECORD_COMM						  ? "E"
				      : type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2		  ? "M"
				      : type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE ? "S"
													  : "");
	buffer__pad(out, start, MISC_WIDTH);
}

void line__add_start(struct line_writer *writer, const struct event *event, const struct sample *sample,
		     const u8 *record)
{
	unsigned int fields = writer->fields[event->index];
	struct buffer *out = writer->out;

	if (fields & FIELD_COMM)
		add_comm(writer, line__shows_callchain(writer, event) ? 0 : COMM_WIDTH);
	if (fields & (FIELD_PID | FIELD_TID)) {
		buffer__add_signed(out, fields & FIELD_PID ? sample->pid : sample->tid, ID_WIDTH);
		if ((fields & FIELD_PID) && (fields & FIELD_TID)) {
			buffer__add_char(out, '/');
			buffer__add_signed(out, sample->tid, 0);
			buffer__pad(out, (size_t)((char *)memrchr(out->items, '/', out->count) - out->items) + 1,
				    ID_WIDTH);
		}
		buffer__add_char(out, ' ');
	}
	if (fields & FIELD_CPU) {
		buffer__add_char(out, '[');
		if (sample->cpu < 0)
			buffer__format(out, "%03d", sample->cpu);
		else
			buffer__add_decimal(out, (u64)sample->cpu, CPU_WIDTH, '0');
		buffer__add_text(out, "] ");
	}
	if (fields & FIELD_MISC)
		add_misc(record, out);
	if (fields & FIELD_TIME) {
		buffer__add_time(out, sample->time, SECONDS_WIDTH, writer->options->has_nanoseconds);
		buffer__add_text(out, ": ");
	}
}

static struct location locate_any(struct line_writer *writer, u64 address)
{
	return resolver__locate(&writer->resolver, resolver__guess_cpumode(&writer->resolver, address), address);
}

static void add_branch_end(struct line_writer *writer, unsigned int fields, u64 address)
{
	struct location location = locate_any(writer, address);

	if (fields & FIELD_BRSTACK) {
		buffer__add_text(writer->out, "0x");
		buffer__add_hex(writer->out, address, 0, ' ');
	} else {
		line__add_symbol(writer, location, true);
	}
	if (fields & FIELD_DSO)
		line__add_object(writer, location);
	buffer__add_char(writer->out, '/');
}

static void add_branches(struct line_writer *writer, unsigned int fields, const struct sample *sample)
{
	static const char *const types[16] = { "",    "COND",	 "UNCOND", "IND",	"CALL",	    "IND_CALL",
					       "RET", "SYSCALL", "SYSRET", "COND_CALL", "COND_RET", "ERET",
					       "IRQ", "SERROR",	 "NO_TX",  "" };

	for (u32 i = 0; i < sample->nr_branches; i++) {
		struct branch branch = sample__branch(sample, i);

		buffer__add_text(writer->out, fields & FIELD_BRSTACK ? " " : "");
		add_branch_end(writer, fields, branch.from);
		add_branch_end(writer, fields, branch.to);
		buffer__add_text(writer->out, branch.flags & BRANCH_PREDICTED	   ? "P/"
					      : branch.flags & BRANCH_MISPREDICTED ? "M/"
										   : "-/");
		buffer__add_text(writer->out, branch.flags & BRANCH_IN_TRANSACTION ? "X/" : "-/");
		buffer__add_text(writer->out, branch.flags & BRANCH_ABORT ? "A/" : "-/");
		buffer__add_decimal(writer->out, branch__cycles(branch.flags), 0, ' ');
		buffer__add_char(writer->out, '/');
		buffer__add_text(writer->out, types[branch.type]);
		buffer__add_char(writer->out, ' ');
	}
}

static bool is_page_fault(const struct event *event)
{
	u64 config = event->attr.config;

	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void line__add_sample(struct line_writer *writer, const struct event *event, const struct event *counted,
		      const struct sample *sample, const u8 *record)
{
	unsigned int fields = writer->fields[event->index];
	struct buffer *out = writer->out;

	if (!fields)
		return;
	line__add_start(writer, event, sample, record);
	if (fields & FIELD_PERIOD) {
		buffer__add_decimal(out, sample->period, PERIOD_WIDTH, ' ');
		buffer__add_char(out, ' ');
	}
	if (fields & FIELD_EVENT)
		buffer__add_text(out, writer->event_labels[counted->index]);
	if ((fields & FIELD_TRACE) && event->tracepoint && sample->raw)
		trace_printer__add(writer->printer, event->tracepoint, sample->raw, sample->raw_size, out);
	if (fields & FIELD_ADDR) {
		buffer__add_hex(out, sample->addr, NUMBER_WIDTH, ' ');
		if (is_page_fault(event))
			line__add_names(writer, fields & ~(unsigned int)(FIELD_SRCLINE | FIELD_SRCFILE),
					locate_any(writer, sample->addr));
	}
	if (fields & FIELD_WEIGHT)
		buffer__add_decimal(out, sample->weights[0], NUMBER_WIDTH, ' ');
	if (fields & FIELD_INS_LAT)
		buffer__add_decimal(out, sample->weights[1], NUMBER_WIDTH, ' ');
	if (line__shows_callchain(writer, event)) {
		line__add_callchain(writer, fields, sample);
	} else if (fields & FIELD_IP) {
		buffer__add_char(out, ' ');
		buffer__add_hex(out, sample->ip, NUMBER_WIDTH, ' ');
		line__add_names(writer, fields, resolver__locate(&writer->resolver, sample->cpumode, sample->ip));
	}
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM))
		add_branches(writer, fields, sample);
	buffer__add_char(out, '\n');
}
