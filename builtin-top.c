#include "builtin.h"
#include "ui/top.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/pipeline/analysis.h"

static void top_options__free(struct top_options *options)
{
	capture_settings__free(&options->capture);
	hist_options__free(&options->hist);
}

static struct error *parse_call_graph(const struct option *option, const char *argument, bool negated)
{
	struct top_options *top = option->value;
	const char *rest = argument ? argument : "";

	TRY(call_graph_settings__take(&top->capture.call_graph, &rest));
	return graph_settings__parse(&top->hist.graph, rest);
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(top_options__free) struct top_options top = { .hist = HIST_OPTIONS_DEFAULT,
							      .refresh = REFRESH_OPTIONS_DEFAULT };
	const struct option options[] = {
		CAPTURE_OPTIONS(&top.capture),
		HIST_OPTIONS(&top.hist, 0, 0),
		FILTER_NAME_OPTIONS(&top.hist.filter, 0, 0, 0),
		REFRESH_OPTIONS(&top.refresh),
		OPTION_U32('E', "entries", "n", &top.nr_entries, 1, UINT32_MAX,
			   "print text with this many rows (default: a screenful, or 20 into a pipe)"),

		OPTION_FLAG('z', "zero", &top.zeroes, "start afresh at each refresh, in place of decaying"),
		OPTION_FLAG('K', "hide_kernel_symbols", &top.hides_kernel, "leave out samples in the kernel"),
		OPTION_FLAG('U', "hide_user_symbols", &top.hides_user, "leave out samples in user space"),
		OPTION_CALL('g', NULL, NULL, parse_call_graph, &top, "record and show call graphs"),
		OPTION_CALL(0, "call-graph", "[mode,]style", parse_call_graph, &top,
			    "dwarf[,BYTES] (the default) or fp[,FRAMES], and " GRAPH_HELP,
			    .completions = "dwarf fp " GRAPH_WORDS),
		OPTION_U32(0, "jobs", "n", &top.analysis.jobs, 1, POOL_MAX_WORKERS,
			   "worker threads (default: one for each 16 CPUs, or 4 with -g)"),
		OPTION_HYBRID_MERGE(&top.analysis),
		SYMBOL_OPTIONS(&top.analysis),
		INTERFACE_OPTIONS(&top.tui),
		ANNOTATE_OPTIONS(&top.annotate),
		OPTION_STRING(0, "sym-annotate", "symbol", &top.annotated,
			      "annotate this function once it has samples"),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_LAST));
	if (top.hides_kernel && top.hides_user)
		return error__usage("-K and -U together would hide every sample");
	top.hist.branches = top.capture.branches && !top.hist.sort ? CHOICE_YES : CHOICE_UNSET;
	top.capture.command = invocation->arguments;
	return top__run(&top, &invocation->status);
}

const struct command top_command = { "top", "Show a live profile of the system, running tasks or a command",
				     "[--] [<command>]", run };
