#include "builtin.h"
#include "ui/annotate.h"
#include "ui/output.h"
#include "ui/tui/hist-browser.h"

struct command_options {
	struct analysis_options analysis;
	struct hist_options hist;
	struct annotate_options annotate;
	enum choice tui;
};

static void command_options__free(struct command_options *options)
{
	hist_options__free(&options->hist);
}

static struct error *parse(struct invocation *invocation, struct command_options *chosen)
{
	struct hist_options *hist = &chosen->hist;
	const struct option options[] = {
		ANALYSIS_OPTIONS(&chosen->analysis),
		OPTION_HYBRID_MERGE(&chosen->analysis),
		SYMBOL_OPTIONS(&chosen->analysis),
		ANNOTATE_OPTIONS(&chosen->annotate),
		OPTION_LIST('s', "symbol", "names", &hist->filter.symbols,
			    "the functions (default: all that have samples, the hottest first)"),
		OPTION_LIST('d', "dsos", "names", &hist->filter.dsos, "only these shared objects, by name or path"),
		OPTION_LIST(0, "comms", "names", &hist->filter.comms, "only these commands"),
		FILTER_SAMPLE_OPTIONS(&hist->filter, 'C'),
		OPTION_FLAG('n', "show-nr-samples", &hist->shows_samples,
			    "show each instruction's samples, not its percentage"),
		OPTION_FLAG(0, "show-total-period", &hist->shows_period, "show its period"),
		OPTION_CALL(0, "percent-limit", "percent", hist_options__parse_limit, hist,
			    "leave out functions under this share"),
		OPTION_FULL_PATHS(&hist->source),
		OPTION_COLOR(hist),
		OPTION_FORMAT(&hist->format),
		INTERFACE_OPTIONS(&chosen->tui),
		OPTION_CALL(0, "stdio2", NULL, command__choose_text, &chosen->tui, "the same as --stdio"),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_MIXED));
	for (char **word = invocation->arguments; *word; word++) {
		TRY(command__check_not_a_recording(*word));
		TRY(option__add_to_list(&(struct option){ .value = &hist->filter.symbols }, *word, false));
	}
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(command_options__free) struct command_options options = { .hist = HIST_OPTIONS_DEFAULT };
	struct hist_view_defaults defaults = { .keeps_instructions = true };
	AUTO_ANALYSIS(analysis);
	AUTO_HIST_VIEW(view);
	bool is_interactive;
	u64 nr_samples;

	options.hist.children = options.hist.group = options.hist.branches = CHOICE_NO;
	options.hist.graph.style = GRAPH_NONE;
	options.hist.sort = memory__copy_string("dso,symbol");
	TRY(parse(invocation, &options));
	TRY(tui__decide(options.tui, options.hist.format == FORMAT_TEXT, &is_interactive));
	output__use_pager();
	TRY(analysis__open(&analysis, &options.analysis));
	if (options.hist.filter.symbols && !options.annotate.settings.hides_source)
		defaults.fold.needs = NEEDS_SOURCE_LATER;
	TRY(hist_view__init(&view, &options.hist, &defaults, &analysis));
	TRY(hist_view__fill(&view, &analysis, &nr_samples));

	struct error *error = is_interactive ? hist_browser__show_annotations(&view, &options.annotate)
					     : annotate__print_rows(&view, &options.annotate);

	if (error)
		object_store__report_problems(&analysis.machine->objects);
	return error__first(analysis__conclude(&analysis), error);
}

const struct command annotate_command = { "annotate", "Show a function's instructions and source, with their samples",
					  "[<symbol>...]", run };
