#include "ui/sched/input.h"

#include "ui/command.h"
#include "ui/live-view.h"
#include "ui/output.h"
#include "util/base/notice.h"
#include "util/sched/decoder.h"

static struct error *open_live(struct sched_input *input)
{
	static char events[] = SCHED_RECORDED_EVENTS;
	const struct sched_options *options = &input->options;

	if (options->analysis.path || options->filter.time)
		return error__usage("-i and --time are for a recording, and '%s' is a command to run",
				    options->command[0]);
	return analysis__open_live(
		&input->analysis, &options->analysis,
		&(struct capture_settings){ .events = events,
					    .all_cpus = true,
					    .lacks_ring_size_option = true,
					    .wants_cgroups = options->wants_cgroups,
					    .command = options->command,
					    .streams = live_view__streams(options->is_interactive, options->format) });
}

struct error *sched_input__open(struct sched_input *input)
{
	const struct sched_options *options = &input->options;

	TRY(command__check_not_a_recording(options->command[0]));
	if (options->command[0] || options->is_live) {
		TRY(open_live(input));
	} else {
		output__use_pager();
		TRY(analysis__open(&input->analysis, &options->analysis));
	}
	return filter__init(&input->filter, &options->filter, input->analysis.recording);
}

void sched_input__close(struct sched_input *input)
{
	filter__free(&input->filter);
	analysis__close(&input->analysis);
	filter_options__free(&input->options.filter);
}

void sched_input__warn_of_no_tasks(const struct sched_input *input)
{
	const struct filter_options *filter = &input->options.filter;

	if (filter->pids || filter->tids || filter->comms || filter->time)
		notice__post(NOTICE_WARNING, "the filters leave nothing of %s", input->analysis.recording->name);
	else if (filter->cpus)
		notice__post(NOTICE_WARNING, "no task ran on CPU %s in %s", filter->cpus,
			     input->analysis.recording->name);
}
