#include "builtin.h"

#include "ui/sched/latency.h"
#include "ui/sched/map.h"
#include "ui/sched/replay.h"
#include "ui/sched/timehist.h"
#include "ui/sched/why.h"
#include "util/base/text.h"

#define LIVE_OPERANDS "[[--] <command>]"

/* -i and -f may come before the subcommand or after it. */
#define AUTO_SCHED_INPUT(name, invocation)                                                                             \
	CLEANUP(sched_input__close) struct sched_input name = {                                                        \
		.options.analysis = *(const struct analysis_options *)(invocation)->inherited                          \
	}

static struct error *parse(struct invocation *invocation, const struct option *options, struct sched_input *input)
{
	TRY(command__parse(invocation, options, OPERANDS_LAST));
	input->options.command = invocation->arguments;
	return NULL;
}

static struct error *pass_on_status(struct invocation *invocation, const struct sched_input *input, struct error *error)
{
	invocation->status = input->analysis.status;
	return error;
}

static struct error *run_record(struct invocation *invocation)
{
	const struct analysis_options *input = invocation->inherited;

	if (input->path || input->force || input->jobs)
		return error__usage("-i, -f and --jobs are for reading a recording. To name the new one, use -o.");
	return record__run(invocation, SCHED_RECORDED_EVENTS);
}

static struct error *run_latency(struct invocation *invocation)
{
	CLEANUP(latency_options__free) struct latency_options latency = { 0 };
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_OPTIONS(&input.options),
		SCHED_TASK_OPTIONS(&input.options, 0),
		OPTION_SCHED_CPUS(&input.options, "CPU"),
		OPTION_SCHED_TIME(&input.options),
		LATENCY_OPTIONS(&latency),
		OPTION_FLAG(0, "histogram", &latency.wants_histogram,
			    "also show how the delays are spread; in JSON and CSV, only that"),
		OPTION_LIST(0, "fail-above", "key=limit", &latency.gates,
			    "exit with 1 if a row is above a limit, such as p99=5ms"),
		OPTION_END,
	};

	TRY(parse(invocation, options, &input));
	return pass_on_status(invocation, &input, latency__run(&latency, &input));
}

static struct error *run_top(struct invocation *invocation)
{
	CLEANUP(latency_options__free) struct latency_options latency = { 0 };
	struct refresh_options refresh = REFRESH_OPTIONS_DEFAULT;
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_TASK_OPTIONS(&input.options, 0),
		OPTION_SCHED_CPUS(&input.options, "CPU"),
		OPTION_FORMAT(&input.options.format),
		LATENCY_OPTIONS(&latency),
		REFRESH_OPTIONS(&refresh),
		INTERFACE_OPTIONS(&latency.tui),
		OPTION_END,
	};

	TRY(parse(invocation, options, &input));
	input.options.is_live = true;
	return pass_on_status(invocation, &input, latency__run_top(&latency, &refresh, &input));
}

static struct error *run_why(struct invocation *invocation)
{
	struct why_options why = { .nr_worst = 5, .nr_culprits = 10 };
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_OPTIONS(&input.options),
		SCHED_TASK_OPTIONS(&input.options, 'p'),
		OPTION_SCHED_CPUS(&input.options, "cpu"),
		OPTION_SCHED_TIME(&input.options),
		OPTION_U32('n', "worst", "n", &why.nr_worst, 0, 100000, "explain the n longest delays (default: 5)"),
		OPTION_U32('E', "entries", "n", &why.nr_culprits, 1, UINT32_MAX,
			   "name n culprits in each list of the text (default: 10)"),
		OPTION_FLAG(0, "by-task", &why.is_by_task, "rank each task, not each name"),
		OPTION_END,
	};

	TRY(parse(invocation, options, &input));
	return pass_on_status(invocation, &input, why__show(&why, &input));
}

static struct error *run_timehist(struct invocation *invocation)
{
	struct timehist_options timehist = { .settings.max_stack = 5 };
	bool shows_chains = true;
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_OPTIONS(&input.options),
		SYMBOL_OPTIONS(&input.options.analysis),
		SCHED_TASK_OPTIONS(&input.options, 'p'),
		OPTION_SCHED_CPUS(&input.options, "cpu"),
		OPTION_SCHED_TIME(&input.options),
		OPTION_FLAG('s', "summary", &timehist.wants_only_summary, "show only each task's sums"),
		OPTION_FLAG('S', "with-summary", &timehist.wants_summary, "show the sums after the lines"),
		OPTION_FLAG('w', "wakeups", &timehist.settings.shows_wakeups, "also show wakeups"),
		OPTION_FLAG('M', "migrations", &timehist.settings.shows_migrations, "also show migrations"),
		OPTION_FLAG('n', "next", &timehist.shows_next, "show the task that comes next"),
		OPTION_FLAG('V', "cpu-visual", &timehist.shows_cpus, "mark the CPU in a column of its own"),
		OPTION_FLAG('I', "idle-hist", &timehist.settings.is_about_idle,
			    "only switches to and from idle, and what came before idle time"),
		OPTION_FLAG('g', "call-graph", &shows_chains, "show call chains, if there are any (the default)"),
		OPTION_U32(0, "max-stack", "n", &timehist.settings.max_stack, 0, UINT32_MAX,
			   "show at most n frames (default: 5)"),
		OPTION_FLAG(0, "state", &timehist.shows_state,
			    "show the state in which a task leaves, and sum up waits in place of runs"),
		OPTION_FLAG(0, "show-prio", &timehist.shows_priority, "show each task's priority"),
		OPTION_STRING(0, "prio", "priorities", &timehist.priorities,
			      "only tasks with these priorities, such as 0,120-129"),
		OPTION_FLAG('P', "pre-migrations", &timehist.shows_pre_migration,
			    "show the part of each delay before the task's last migration"),
		OPTION_END,
	};

	TRY(parse(invocation, options, &input));
	timehist.settings.max_stack *= shows_chains;
	return pass_on_status(invocation, &input, timehist__show(&timehist, &input));
}

static void map_options__free(struct map_options *options)
{
	free(options->colored_tids);
	free(options->colored_cpus);
}

static struct error *run_map(struct invocation *invocation)
{
	CLEANUP(map_options__free) struct map_options map = { 0 };
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_OPTIONS(&input.options),
		OPTION_FLAG(0, "compact", &map.is_compact, "give a CPU a column only once it has switched"),
		OPTION_LIST(0, "cpus", "cpus", &input.options.filter.cpus, "only these CPUs, such as 0,2-5"),
		OPTION_LIST(0, "color-pids", "pids", &map.colored_tids,
			    "on a terminal, colour these processes or threads"),
		OPTION_LIST(0, "color-cpus", "cpus", &map.colored_cpus, "on a terminal, colour these CPUs"),
		OPTION_LIST(0, "task-name", "names", &input.options.filter.comms,
			    "only switches to and from tasks with these names"),
		OPTION_FLAG(0, "fuzzy-name", &map.is_fuzzy, "a part of a name is enough for --task-name"),
		OPTION_END,
	};

	TRY(parse(invocation, options, &input));
	return pass_on_status(invocation, &input, map__show(&map, &input));
}

/* perf's manual gives -1 for "for ever". */
static struct error *parse_repeat(const struct option *option, const char *argument, bool negated)
{
	return option__set_u64(option, text__equal(argument, "-1") ? "0" : argument, negated);
}

static struct error *run_replay(struct invocation *invocation)
{
	u64 replay_repeat = REPLAY_DEFAULT_REPEAT;
	CLEANUP(replay_plan__free) struct replay_plan plan = { 0 };
	AUTO_SCHED_INPUT(input, invocation);
	const struct option options[] = {
		SCHED_OPTIONS(&input.options),
		SCHED_TASK_OPTIONS(&input.options, 'p'),
		OPTION_CALL('r', "repeat", "n", parse_repeat, &replay_repeat,
			    "run n times, and weight the running averages by n; 0 runs until interrupted (default: 10)",
			    .max = UINT64_MAX),
		OPTION_FLAG(0, "any-cpu", &plan.uses_any_cpu,
			    "leave each thread's CPU and its wakeup preemptions to the kernel"),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, NO_OPERANDS));
	TRY(analysis__open(&input.analysis, &input.options.analysis));
	TRY(filter__init(&input.filter, &input.options.filter, input.analysis.recording));
	TRY(replay_plan__build(&plan, &input.analysis, &input.filter));
	TRY(analysis__conclude(&input.analysis));
	return replay__print_runs(&plan, replay_repeat, input.options.format);
}

static const struct command *const subcommands[] = {
	&(const struct command){ "record", "Record the scheduler's events on the whole system", "[--] [<command>]",
				 run_record },
	&(const struct command){ "latency", "Show how long each task ran, and waited for a CPU", LIVE_OPERANDS,
				 run_latency },
	&(const struct command){ "why", "Show who held the CPU while tasks waited for it", LIVE_OPERANDS, run_why },
	&(const struct command){ "timehist", "Show each run of a task, with the wait before it", LIVE_OPERANDS,
				 run_timehist },
	&(const struct command){ "map", "Show what each CPU runs after each switch", LIVE_OPERANDS, run_map },
	&(const struct command){ "top", "Show the latency table live", LIVE_OPERANDS, run_top },
	&(const struct command){ "script", "Print each event, as 'prof script' does", NULL, script__parse_and_run },
	&(const struct command){ "replay", "Run threads that work, sleep and wake each other as the recorded tasks did",
				 NULL, run_replay },
	NULL,
};

static struct error *run(struct invocation *invocation)
{
	struct analysis_options input = { 0 };
	const struct option options[] = { ANALYSIS_OPTIONS(&input), OPTION_END };

	TRY(command__parse(invocation, options, OPERANDS_LAST));
	invocation->inherited = &input;

	struct error *error = command__dispatch(invocation, subcommands, true);

	invocation->inherited = NULL;
	return error;
}

const struct command sched_command = { "sched", "Record and analyse what the scheduler does", "<command>", run,
				       subcommands };
