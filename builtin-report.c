#include "builtin.h"
#include "ui/report.h"

static void report_options__free(struct report_options *options)
{
	hist_options__free(&options->hist);
}

static struct error *parse_graph(const struct option *option, const char *argument, bool negated)
{
	return graph_settings__parse(option->value, option->letter == 'G' ? "caller" : negated ? "none" : argument);
}

static struct error *parse(struct invocation *invocation, struct report_options *report)
{
	struct hist_options *hist = &report->hist;
	const struct option options[] = {
		ANALYSIS_OPTIONS(&report->analysis),
		HIST_OPTIONS(hist, 'F', 't'),
		FILTER_NAME_OPTIONS(&hist->filter, 'c', 'd', 'S'),
		FILTER_SAMPLE_OPTIONS(&hist->filter, 'C'),
		OPTION_CALL('g', "call-graph", "style", parse_graph, &hist->graph, GRAPH_HELP,
			    .completions = GRAPH_WORDS, .argument_is_optional = true, .is_negatable = true),
		OPTION_CALL('G', "inverted", NULL, parse_graph, &hist->graph, "the same as -g caller"),
		OPTION_CHOICE('b', "branch-stack", &hist->branches,
			      "count branches, not samples (the default for a recording of branches, without --sort)"),
		OPTION_STRING('p', "parent", "regex", &hist->parent, "which caller the parent key shows"),
		OPTION_FLAG('x', "exclude-other", &hist->hides_orphans, "only samples that have such a caller"),
		OPTION_FLAG('U', "hide-unresolved", &hist->hides_unresolved, "only samples that have a symbol"),
		OPTION_FLAG(0, "ns", &hist->has_nanoseconds, "show the time key in nanoseconds"),
		OPTION_FLAG(0, "stats", &report->wants_stats, "only count the records of each type"),
		OPTION_OFF_CPU(hist),
		HEADER_OPTIONS(&report->header),
		OPTION_HYBRID_MERGE(&report->analysis),
		SYMBOL_OPTIONS(&report->analysis),
		INTERFACE_OPTIONS(&report->tui),
		ANNOTATE_OPTIONS(&report->annotate),
		OPTION_QUIET(&report->is_quiet, "print only the rows"),
		OPTION_END,
	};

	return command__parse(invocation, options, NO_OPERANDS);
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(report_options__free) struct report_options options = { .hist = HIST_OPTIONS_DEFAULT };

	TRY(parse(invocation, &options));
	return report__run(&options);
}

const struct command report_command = { "report", "Show where a recording's samples fell", NULL, run };
