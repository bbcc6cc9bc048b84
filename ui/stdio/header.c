#include "ui/stdio/header.h"

#include "ui/output.h"
#include "ui/stdio/attr-text.h"
#include "util/base/clock.h"
#include "util/base/text.h"

#define RULE "# ========\n"

/* "# LABEL : VALUE", or a row of two fields. Spaces at the end of a label only line the text up. */
struct fact {
	char *label, *value;
};

struct facts {
	struct fact *items;
	size_t count, capacity;
	const struct recording *recording;
};

PRINTF_LIKE(3, 4) static void add(struct facts *facts, const char *label, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vector__push(facts,
		     (struct fact){ .label = memory__copy_string(label), .value = memory__vformat(format, arguments) });
	va_end(arguments);
}

static void facts__free(struct facts *facts)
{
	for_each_item(fact, facts) {
		free(fact->label);
		free(fact->value);
	}
	vector__free(facts);
}

static void add_string(struct facts *facts, const char *label, struct cursor *data)
{
	add(facts, label, "%s", data__read_string(data));
}

static void add_cpu_counts(struct facts *facts, const char *label, struct cursor *data)
{
	u32 available = cursor__u32(data);

	add(facts, "nrcpus online ", "%u", cursor__u32(data));
	add(facts, "nrcpus avail ", "%u", available);
}

static void add_memory(struct facts *facts, const char *label, struct cursor *data)
{
	add(facts, label, "%" PRIu64 " kB", cursor__u64(data));
}

static void add_command_line(struct facts *facts, const char *label, struct cursor *data)
{
	AUTO_BUFFER(line);

	for (u32 left = cursor__u32(data); left && !data->overrun; left--)
		buffer__format(&line, "%s ", data__read_string(data));
	add(facts, label, "%s", buffer__text(&line));
}

static void add_events(struct facts *facts, const char *label, struct cursor *data)
{
	for_each_item(item, &facts->recording->events) {
		const struct event *event = *item;
		AUTO_BUFFER(line);

		for_each_item(id, &event->ids)
			buffer__format(&line, "%s %" PRIu64, line.count ? "," : ", id = {", *id);
		buffer__add_text(&line, line.count ? " }" : "");
		attr_text__add(event, " = ", &line);
		add(facts, label, "name = %s, %s", event->name, buffer__text(&line));
	}
}

static void add_strings(struct facts *facts, const char *label, struct cursor *data)
{
	for (u32 left = cursor__u32(data); left && !data->overrun; left--)
		add_string(facts, label, data);
}

static void add_cpus(struct facts *facts, const char *label, struct cursor *data)
{
	struct cursor counts = recording__feature(facts->recording, FEATURE_NRCPUS);
	u32 nr_cpus = cursor__u32(&counts);

	add_strings(facts, "sibling sockets ", data);
	add_strings(facts, "sibling threads ", data);
	for (u32 cpu = 0; cpu < nr_cpus && cursor__left(data); cpu++) {
		AUTO_FREE char *name = memory__format("CPU %u", cpu);
		s32 core = (s32)cursor__u32(data);

		add(facts, name, "Core ID %d, Socket ID %d", core, (s32)cursor__u32(data));
	}
}

static void add_nodes(struct facts *facts, const char *label, struct cursor *data)
{
	for (u32 left = cursor__u32(data); left && !data->overrun; left--) {
		u32 node = cursor__u32(data);
		u64 total = cursor__u64(data), free_kb = cursor__u64(data);
		AUTO_FREE char *memory = memory__format("node%u meminfo  ", node),
			       *cpus = memory__format("node%u cpu list ", node);

		add(facts, memory, "total = %" PRIu64 " kB, free = %" PRIu64 " kB", total, free_kb);
		add_string(facts, cpus, data);
	}
}

static void add_caches(struct facts *facts, const char *label, struct cursor *data)
{
	cursor__u32(data); /* the version */
	for (u32 left = cursor__u32(data); left && !data->overrun; left--) {
		u32 level = cursor__u32(data);

		cursor__array(data, 3, sizeof(u32)); /* line size, sets and ways */
		const char *type = data__read_string(data), *size = data__read_string(data);

		add(facts, label, "L%u %s %s [%s]", level, type, size, data__read_string(data));
	}
}

static void add_branch_stack(struct facts *facts, const char *label, struct cursor *data)
{
	add(facts, label, "samples with branch stack");
}

static void add_pmus(struct facts *facts, const char *label, struct cursor *data)
{
	AUTO_BUFFER(line);

	for (u32 left = cursor__u32(data); left && !data->overrun; left--) {
		u32 type = cursor__u32(data);

		buffer__format(&line, "%s%s = %u", line.count ? ", " : "", data__read_string(data), type);
	}
	add(facts, label, "%s", buffer__text(&line));
}

static void add_groups(struct facts *facts, const char *label, struct cursor *data)
{
	for_each_item(event, &facts->recording->events) {
		AUTO_BUFFER(line);

		if ((*event)->nr_members < 2)
			continue;
		event_list__add_group_name(&facts->recording->events, *event, &line);
		add(facts, label, "%s%s", (*event)->group_name, buffer__text(&line));
	}
}

static void add_sample_times(struct facts *facts, const char *label, struct cursor *data)
{
	u64 first = cursor__u64(data), last = cursor__u64(data);

	add(facts, "time of first sample ", "%" PRIu64 ".%06" PRIu64, first / NSEC_PER_SEC,
	    first % NSEC_PER_SEC / NSEC_PER_USEC);
	add(facts, "time of last sample ", "%" PRIu64 ".%06" PRIu64, last / NSEC_PER_SEC,
	    last % NSEC_PER_SEC / NSEC_PER_USEC);
	add(facts, "sample duration ", "%10.3f ms", clock__milliseconds(last - first));
}

static void add_directory(struct facts *facts, const char *label, struct cursor *data)
{
	add(facts, label, "%" PRIu64, cursor__u64(data));
}

static void add_compression(struct facts *facts, const char *label, struct cursor *data)
{
	cursor__array(data, 2, sizeof(u32)); /* the version and the method */
	u32 level = cursor__u32(data);

	add(facts, label, "Zstd, level = %u, ratio = %u", level, cursor__u32(data));
}

static const struct feature_printer {
	enum feature feature;
	const char *label;
	void (*add)(struct facts *facts, const char *label, struct cursor *data);
	bool is_topology;
} printers[] = {
	{ FEATURE_HOSTNAME, "hostname ", add_string },
	{ FEATURE_OSRELEASE, "os release ", add_string },
	{ FEATURE_VERSION, "perf version ", add_string },
	{ FEATURE_ARCH, "arch ", add_string },
	{ FEATURE_NRCPUS, NULL, add_cpu_counts },
	{ FEATURE_CPUDESC, "cpudesc ", add_string },
	{ FEATURE_CPUID, "cpuid ", add_string },
	{ FEATURE_TOTAL_MEM, "total memory ", add_memory },
	{ FEATURE_CMDLINE, "cmdline ", add_command_line },
	{ FEATURE_EVENT_DESC, "event ", add_events },
	{ FEATURE_CPU_TOPOLOGY, NULL, add_cpus, true },
	{ FEATURE_NUMA_TOPOLOGY, NULL, add_nodes, true },
	{ FEATURE_BRANCH_STACK, "contains", add_branch_stack },
	{ FEATURE_PMU_MAPPINGS, "pmu mappings", add_pmus },
	{ FEATURE_GROUP_DESC, "group", add_groups },
	{ FEATURE_CACHE, "cache ", add_caches, true },
	{ FEATURE_SAMPLE_TIME, NULL, add_sample_times },
	{ FEATURE_DIR_FORMAT, "directory data version ", add_directory },
	{ FEATURE_COMPRESSED, "compressed ", add_compression },
};

static void gather(const struct data_reader *reader, bool shows_topology, struct facts *facts)
{
	const struct data_section *data = &reader->header.data;
	char date[64] = "";
	struct tm local;

	if (localtime_r(&reader->modified, &local))
		strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Y", &local);
	add(facts, "captured on    ", "%s", date);
	add(facts, "header version ", "1");
	add(facts, "data offset    ", "%" PRIu64, data->offset);
	add(facts, "data size      ", "%" PRIu64, data->size);
	add(facts, "feat offset    ", "%" PRIu64, data->offset + data->size);
	for (const struct feature_printer *printer = printers; printer < printers + ARRAY_SIZE(printers); printer++) {
		struct cursor cursor = recording__feature(facts->recording, printer->feature);
		bool is_known =
			facts->recording->has_feature[printer->feature] || printer->feature == FEATURE_EVENT_DESC;

		if (is_known && (shows_topology || !printer->is_topology))
			printer->add(facts, printer->label, &cursor);
	}
}

struct error *header__print(const struct data_reader *reader, const struct header_options *options,
			    enum output_format format)
{
	CLEANUP(facts__free) struct facts facts = { .recording = &reader->recording };
	AUTO_EXPORT(export, format);
	AUTO_BUFFER(out);

	if (!header_options__any(options))
		return NULL;
	if (format != FORMAT_TEXT && !options->is_all_that_is_wanted)
		return error__usage("JSON and CSV hold one table: use --header-only");
	gather(reader, options->shows_topology, &facts);
	buffer__add_text(&out, RULE);
	for_each_item(fact, &facts) {
		buffer__format(&out, "# %s: ", fact->label);
		text__add_name(&out, fact->value);
		buffer__add_char(&out, '\n');
		if (format == FORMAT_TEXT)
			continue;
		export__text(&export, "name", text__trim(fact->label));
		export__text(&export, "value", text__trim(fact->value));
		TRY(export__end_row(&export));
	}
	buffer__add_text(&out, RULE "#\n");
	return format == FORMAT_TEXT ? output__flush(&out) : export__end_table(&export);
}
