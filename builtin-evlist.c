#include "builtin.h"
#include "ui/stdio/evlist.h"
#include "util/pipeline/analysis.h"

static struct error *run(struct invocation *invocation)
{
	struct analysis_options input = { .accepts_counts = true };
	struct evlist_options evlist = { 0 };
	const struct option options[] = {
		OPTION_INPUT(&input.path),
		OPTION_FORCE(&input.force),
		OPTION_FLAG('F', "freq", &evlist.shows_rate, "show the frequency or period"),
		OPTION_FLAG('v', "verbose", &evlist.shows_attributes, "show all attributes"),
		OPTION_FLAG('g', "group", &evlist.shows_groups, "show a group on one line"),
		OPTION_FLAG(0, "trace-fields", &evlist.shows_trace_fields, "show each tracepoint's fields"),
		OPTION_FORMAT(&evlist.format),
		OPTION_END,
	};
	AUTO_ANALYSIS(analysis);

	TRY(command__parse(invocation, options, NO_OPERANDS));
	if (evlist.shows_groups && (evlist.shows_rate || evlist.shows_attributes || evlist.shows_trace_fields))
		return error__usage("-g cannot be used with -F, -v or --trace-fields");
	TRY(analysis__open(&analysis, &input));
	TRY(analysis__read_late_descriptions(&analysis));
	TRY(evlist__print(&analysis.recording->events, &evlist));
	return analysis__conclude(&analysis);
}

const struct command evlist_command = { "evlist", "List the events in a recording", NULL, run };
