#include "builtin.h"
#include "ui/flame/flamegraph.h"
#include "util/base/text.h"

#define DEFAULT_PATH "flamegraph.html"

static void flamegraph_options__free(struct flamegraph_options *options)
{
	stacks_options__free(&options->stacks);
}

static struct error *parse(struct invocation *invocation, struct flamegraph_options *flamegraph)
{
	struct capture_settings *capture = &flamegraph->stacks.capture;
	const struct option options[] = {
		OPTION_INPUT(&flamegraph->stacks.analysis.path),
		STACKS_OPTIONS(&flamegraph->stacks),
		OPTION_STRING('o', "output", "file", &flamegraph->output,
			      "a page, a picture if it ends in .svg, or - for stdout (default: " DEFAULT_PATH ")"),
		OPTION_STRING(0, "diff", "baseline", &flamegraph->baseline,
			      "colour each frame by its change from this recording"),
		OPTION_STRING(0, "title", "text", &flamegraph->title,
			      "the heading (default: the recording or the command)"),
		OPTION_FREQUENCY(&capture->rate),
		OPTION_CALL_GRAPH(&capture->call_graph),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_LAST));
	capture->command = invocation->arguments;
	capture->streams = text__equal(flamegraph->output, DATA_STANDARD_STREAM) ? STREAMS_OFF_STDOUT : STREAMS_SHARED;
	TRY(command__check_not_a_recording(capture->command[0]));
	if (capture->command[0] && flamegraph->stacks.analysis.path)
		return error__usage("give a recording with -i or a command to run, not both");
	if (!capture->command[0] && (capture->rate.frequency || capture->rate.wants_max || capture->call_graph.mode))
		return error__usage("-F and --call-graph are for a command to run");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(flamegraph_options__free) struct flamegraph_options options = { .stacks = STACKS_OPTIONS_DEFAULT,
										.output = DEFAULT_PATH };

	TRY(parse(invocation, &options));
	return flamegraph__run(&options, &invocation->status);
}

const struct command flamegraph_command = { "flamegraph", "Write a flame graph of a recording or a command",
					    "[[--] <command>]", run };
