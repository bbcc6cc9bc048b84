#include "builtin.h"
#include "ui/stdio/build-ids.h"

static struct error *run(struct invocation *invocation)
{
	struct analysis_options input = { .accepts_counts = true };
	struct build_ids_options list = { 0 };
	const struct option options[] = {
		ANALYSIS_OPTIONS(&input),
		OPTION_FLAG('H', "with-hits", &list.needs_hits, "only binaries that have samples"),
		OPTION_FLAG('k', "kernel", &list.of_running_kernel, "show the running kernel's id instead"),
		OPTION_FORMAT(&list.format),
		OPTION_END,
	};
	AUTO_ANALYSIS(analysis);
	bool is_elf = false;

	TRY(command__parse(invocation, options, NO_OPERANDS));
	if (list.of_running_kernel)
		return build_ids__print_running_kernel(list.format);
	if (input.path)
		TRY(build_ids__print_elf(input.path, list.format, &is_elf));
	if (is_elf)
		return NULL;
	TRY(analysis__open(&analysis, &input));
	TRY(build_ids__print(&analysis, &list));
	return analysis__conclude(&analysis);
}

const struct command buildid_list_command = { "buildid-list",
					      "List the build ids of a recording's binaries, or of an ELF file", NULL,
					      run };
