#include "builtin.h"
#include "ui/output.h"
#include "ui/script/script.h"
#include "ui/stdio/header.h"
#include "util/event/callchain.h"

#define RECORD(type) (1U << PERF_RECORD_##type)
#define OPTION_SHOW(name, types, help)                                                                                 \
	OPTION_CALL(0, "show-" name "-events", NULL, show_records, &script.shown_records, "also show " help,           \
		    .min = (types))

static void script_options__free(struct script_options *options)
{
	filter_options__free(&options->filter);
}

static struct error *show_records(const struct option *option, const char *argument, bool negated)
{
	*(u32 *)option->value |= (u32)option->min;
	return NULL;
}

struct error *script__parse_and_run(struct invocation *invocation)
{
	CLEANUP(script_options__free) struct script_options script = { .max_stack = UINT32_MAX };
	struct analysis_options input = invocation->inherited ? *(const struct analysis_options *)invocation->inherited
							      : (struct analysis_options){ 0 };
	struct header_options header = { 0 };
	const struct option options[] = {
		ANALYSIS_OPTIONS(&input),
		HEADER_OPTIONS(&header),
		FILTER_NAME_OPTIONS(&script.filter, 'c', 0, 'S'),
		FILTER_SAMPLE_OPTIONS(&script.filter, 'C'),
		OPTION_CALL(
			'F', "fields", "fields", script_fields__parse_option, &script.fields,
			"what to print; +FIELD and -FIELD change the default, and hw:, sw:, trace:, raw: or break: in front picks a class of events",
			.add_choices = script_fields__add_names),
		OPTION_FLAG('G', "hide-call-graph", &script.hides_callchains,
			    "print the sampled address, not its call chain"),
		OPTION_MAX_STACK(&script.max_stack),
		SOURCE_OPTIONS(&script.source),
		OPTION_HYBRID_MERGE(&input),
		SYMBOL_OPTIONS(&input),
		OPTION_FLAG(0, "ns", &script.has_nanoseconds, "print times to the nanosecond"),
		OPTION_SHOW("task", RECORD(COMM) | RECORD(FORK) | RECORD(EXIT), "forks, renames and exits"),
		OPTION_SHOW("mmap", RECORD(MMAP) | RECORD(MMAP2), "mappings"),
		OPTION_SHOW("switch", RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE), "context switches"),
		OPTION_SHOW("lost", RECORD(LOST), "where records were lost"),
		OPTION_SHOW("namespace", RECORD(NAMESPACES), "namespaces"),
		OPTION_SHOW("cgroup", RECORD(CGROUP), "cgroups"),
		OPTION_SHOW("bpf", RECORD(KSYMBOL) | RECORD(BPF_EVENT), "BPF programs"),
		OPTION_FLAG(0, "show-round-events", &script.shows_rounds,
			    "also show the ends of rounds, and keep the file's order"),
		OPTION_END,
	};
	AUTO_ANALYSIS(analysis);

	TRY(command__parse(invocation, options, NO_OPERANDS));
	output__use_pager();
	TRY(analysis__open(&analysis, &input));
	TRY(header__print(analysis.reader, &header, FORMAT_TEXT));
	if (!header.is_all_that_is_wanted)
		TRY(script__run(&analysis, &script));
	return analysis__conclude(&analysis);
}

const struct command script_command = { "script", "Print each sample of a recording", NULL, script__parse_and_run };
