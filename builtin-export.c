#include "builtin.h"
#include "ui/export/formats.h"
#include "ui/output.h"
#include "util/base/text.h"

typedef struct error *format_writer(const struct stacks_options *options, const path_list *paths);

static struct error *parse_format(const struct option *option, const char *argument, bool negated)
{
	static format_writer *const writers[] = { folded__write, pprof__write, trace__write };
	u32 index;

	TRY(option__find_choice(option, argument, &index));
	*(format_writer **)option->value = writers[index];
	return NULL;
}

static struct error *add_path(const struct option *option, const char *argument, bool negated)
{
	path_list *paths = option->value;

	vector__push(paths, argument);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(stacks_options__free) struct stacks_options stacks = STACKS_OPTIONS_DEFAULT;
	AUTO_FREE path_list paths = { 0 };
	format_writer *format = NULL;
	const char *output = DATA_STANDARD_STREAM;
	const struct option options[] = {
		OPTION_CALL('i', "input", "file", add_path, &paths,
			    "a recording to read; several are added up (default: perf.data)"),
		OPTION_CALL(0, "format", "format", parse_format, &format,
			    "folded stacks, pprof, or the scheduler's trace for Perfetto",
			    .completions = "folded pprof trace"),
		OPTION_STRING('o', "output", "file", &output, "where to write (default: stdout)"),
		STACKS_OPTIONS(&stacks),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_MIXED));
	if (!format)
		return error__usage("choose a --format: folded, pprof or trace");
	/* As in "-i *.data". */
	for (char **word = invocation->arguments; *word; word++)
		vector__push(&paths, *word);
	if (!paths.count)
		vector__push(&paths, NULL);
	TRY(output__redirect(output));
	TRY(format(&stacks, &paths));
	return output__publish();
}

const struct command export_command = { "export", "Write a recording in another tool's format", "[<recording>...]",
					run };
