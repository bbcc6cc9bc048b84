#include "builtin.h"
#include "ui/diff.h"
#include "ui/output.h"
#include "util/base/text.h"
#include "util/data/default-input.h"

static void diff_options__free(struct diff_options *options)
{
	hist_options__free(&options->hist);
}

static struct error *parse_method(const struct option *option, const char *argument, bool negated)
{
	return diff_settings__parse_method(option->value, argument);
}

static struct error *parse(struct invocation *invocation, struct diff_options *diff)
{
	struct hist_options *hist = &diff->hist;
	const struct option options[] = {
		OPTION_FORCE(&diff->analysis.force),
		OPTION_JOBS(&diff->analysis.jobs),
		OPTION_HYBRID_MERGE(&diff->analysis),
		SYMBOL_OPTIONS(&diff->analysis),
		OPTION_LIST('s', "sort", "keys", &hist->sort,
			    "the keys that match rows up, as for report (default: " DIFF_DEFAULT_SORT ")",
			    .add_completions = sort_key__add_names),
		OPTION_SEPARATOR(hist, 't'),
		OPTION_PERCENTAGE(hist),
		OPTION_OFF_CPU(hist),
		FILTER_NAME_OPTIONS(&hist->filter, 'C', 'd', 'S'),
		FILTER_SAMPLE_OPTIONS(&hist->filter, 0),
		OPTION_CALL('c', "compute", "method", parse_method, &diff->settings,
			    "delta, delta-abs (the default), ratio or wdiff:W1,W2",
			    .completions = "delta delta-abs ratio wdiff"),
		OPTION_U32('o', "order", "n", &diff->settings.order, 0, UINT32_MAX,
			   "sort by the change in this recording, or with 0 by the baseline (default: 1)"),
		OPTION_FLAG('b', "baseline-only", &diff->settings.only_baseline_rows,
			    "only rows that the baseline has"),
		OPTION_FLAG('p', "period", &diff->shows_periods, "also show the periods"),
		OPTION_CALL(0, "fail-above", "percent", hist_options__parse_percent, &diff->fail_above,
			    "exit with 1 if a row grew by more than this, and by more than sampling noise"),
		OPTION_FORMAT(&hist->format),
		OPTION_QUIET(&diff->is_quiet, "print only the rows"),
		OPTION_END,
	};

	return command__parse(invocation, options, OPERANDS_MIXED);
}

static struct error *run(struct invocation *invocation)
{
	static char old_path[] = DATA_DEFAULT_PATH ".old", new_path[] = DATA_DEFAULT_PATH,
		    stdin_path[] = DATA_STANDARD_STREAM;
	CLEANUP(diff_options__free) struct diff_options diff = { .hist = HIST_OPTIONS_DEFAULT,
								 .settings.order = 1,
								 .fail_above = -1 };
	char *default_paths[] = { old_path, new_path };

	diff.hist.children = diff.hist.group = CHOICE_NO;
	diff.hist.graph.style = GRAPH_NONE;
	TRY(parse(invocation, &diff));
	/* Not the default of a recording of tracepoints or branches, whose rows seldom recur. */
	if (!diff.hist.sort)
		diff.hist.sort = memory__copy_string(DIFF_DEFAULT_SORT);
	while (invocation->arguments[diff.nr_paths])
		diff.nr_paths++;
	if (diff.nr_paths == 1)
		default_paths[1] = invocation->arguments[0];
	diff.paths = diff.nr_paths < 2 ? default_paths : invocation->arguments;
	diff.nr_paths = MAX(diff.nr_paths, 2);
	if (diff.settings.order >= diff.nr_paths)
		return error__usage("-o: there are only %zu recordings, counted from 0", diff.nr_paths);
	output__set_quiet(diff.is_quiet);
	if (!invocation->arguments[0] && text__equal(default_input__choose_path(), stdin_path))
		default_paths[1] = stdin_path;
	output__use_pager();
	return diff__run(&diff);
}

const struct command diff_command = { "diff", "Compare recordings (default: perf.data.old and perf.data)",
				      "[<baseline> <recording>...]", run };
