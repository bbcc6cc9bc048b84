#include "ui/flame/flamegraph.h"

#include "ui/flame/flame.h"
#include "ui/output.h"
#include "util/base/notice.h"
#include "util/base/text.h"

static struct error *add_baseline(const struct flamegraph_options *options, unsigned int needs, struct stack_tree *tree)
{
	struct stacks_options of_file = options->stacks;
	AUTO_STACKS(stacks);

	of_file.capture.command = NULL;
	TRY(stacks__collect(&stacks, &of_file, options->baseline, needs));
	stack_tree__add(tree, &stacks.aggregation.hists, &stacks.aggregation.profile, stacks.event, 1);
	return stacks__conclude(&stacks);
}

struct error *flamegraph__run(const struct flamegraph_options *options, int *status)
{
	CLEANUP(stack_tree__free) struct stack_tree tree = { 0 };
	AUTO_STACKS(stacks);
	unsigned int needs = NEEDS_TID | source_options__needs(&options->stacks.hist.source);
	const char *extension = strrchr(options->output, '.'), *command = options->stacks.capture.command[0];

	TRY(output__redirect(options->output));
	if (options->baseline)
		TRY(add_baseline(options, needs, &tree));
	TRY(stacks__collect(&stacks, &options->stacks, options->stacks.analysis.path, needs));
	*status = stacks.analysis.status;
	stack_tree__add(&tree, &stacks.aggregation.hists, &stacks.aggregation.profile, stacks.event, 0);
	stack_tree__finish(&tree);
	if (!event__has(stacks.event, PERF_SAMPLE_CALLCHAIN) && !options->stacks.hist.is_off_cpu)
		notice__post(NOTICE_WARNING, "%s has no call chains, so the graph is flat. Record with -g.",
			     stacks.analysis.recording->name);

	struct flame flame = { .tree = &tree,
			       .title = options->title ? options->title
					: command      ? command
						       : stacks.analysis.recording->name,
			       .event = stacks.event->name,
			       .is_time = text__equal(stacks__unit(&stacks), "nanoseconds"),
			       .has_baseline = options->baseline };

	TRY(extension && !strcasecmp(extension, ".svg") ? flame__write_svg(&flame) : flame__write_page(&flame));
	TRY(output__publish());
	if (options->stacks.capture.streams == STREAMS_SHARED)
		notice__post(NOTICE_INFO, "wrote %s (%" PRIu64 " samples)", options->output,
			     tree.nodes.items[ROOT_NODE].samples[0]);
	return stacks__conclude(&stacks);
}
