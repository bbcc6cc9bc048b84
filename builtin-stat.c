#include "builtin.h"
#include "ui/stat/stat.h"
#include "util/base/text.h"
#include "util/pipeline/analysis.h"

static void stat_options__free(struct stat_options *options)
{
	capture_settings__free(&options->counting.capture);
}

static struct error *choose_grouping(const struct option *option, const char *argument, bool negated)
{
	enum stat_grouping *grouping = option->value;

	if (*grouping && *grouping != option->max)
		return error__usage("the counts can be split in only one way");
	*grouping = (enum stat_grouping)option->max;
	return NULL;
}

static struct error *add_detail(const struct option *option, const char *argument, bool negated)
{
	++*(u32 *)option->value;
	return NULL;
}

#define OPTION_GROUPING(letter, name, kind, help)                                                                      \
	OPTION_CALL(letter, name, NULL, choose_grouping, &counting->grouping, help, .max = (kind))

static struct error *check(const struct stat_options *stat)
{
	const struct counting_settings *counting = &stat->counting;
	const struct capture_settings *capture = &counting->capture;
	bool has_tasks = capture->pids || capture->tids,
	     has_cpus = capture->all_cpus || capture->cpus || capture->cgroups || !capture->command[0];

	if (has_tasks && capture->cpus)
		return error__usage("-C cannot be used with -p or -t");
	if (counting->grouping == STAT_BY_THREAD && !has_tasks && (!has_cpus || capture->cpus || capture->cgroups))
		return error__usage("--per-thread needs -p, -t or -a");
	if (counting->grouping && counting->grouping != STAT_BY_THREAD && (has_tasks || !has_cpus))
		return error__usage("counts by CPU, core, die, socket or node need -a or -C");
	if (counting->nr_runs != 1 && (!capture->command[0] || counting->grouping == STAT_BY_THREAD))
		return error__usage("-r needs a command to repeat, and cannot be used with --per-thread");
	if (counting->nr_intervals && !counting->interval)
		return error__usage("--interval-count needs -I");
	if (counting->counts_nothing && (capture->events || counting->detail))
		return error__usage("-n counts nothing, so it cannot be used with -e or -d");
	if (stat->style.separator && (stat->style.is_json || !*stat->style.separator))
		return error__usage("-x needs a separator, and cannot be used with -j");
	return stat->appends && !stat->path && stat->fd == STDERR_FILENO ? error__usage("--append needs -o") : NULL;
}

static struct error *run(struct invocation *invocation)
{
	CLEANUP(stat_options__free) struct stat_options stat = { .counting = { .nr_runs = 1,
									       .capture.is_counting = true },
								 .style.groups_digits = true,
								 .fd = STDERR_FILENO };
	struct counting_settings *counting = &stat.counting;
	struct capture_settings *capture = &counting->capture;
	bool is_scaled = true;
	const struct option options[] = {
		TARGET_OPTIONS(
			capture,
			"the events, from 'prof list' (default: clock, switches, faults, cycles, instructions and branches)"),
		START_OPTIONS(capture),
		OPTION_CALL('d', "detailed", NULL, add_detail, &counting->detail,
			    "add cache events; twice or three times for more"),
		OPTION_FLAG('n', "null", &counting->counts_nothing, "only time the command"),
		OPTION_U32('r', "repeat", "n", &counting->nr_runs, 0, UINT32_MAX,
			   "run the command n times, and show means and their deviation; 0 repeats until interrupted"),
		OPTION_STRING(0, "pre", "command", &counting->before, "run this shell command before each run"),
		OPTION_STRING(0, "post", "command", &counting->after, "and this one after"),
		OPTION_U32('I', "interval-print", "ms", &counting->interval, 1, UINT32_MAX,
			   "show the counts of each interval"),
		OPTION_U32(0, "interval-count", "n", &counting->nr_intervals, 1, UINT32_MAX, "stop after n intervals"),
		OPTION_U32(0, "timeout", "ms", &counting->timeout, 1, UINT32_MAX, "stop after this long"),
		OPTION_GROUPING('A', "no-aggr", STAT_BY_CPU, "show each CPU"),
		OPTION_GROUPING(0, "per-core", STAT_BY_CORE, "show each core"),
		OPTION_GROUPING(0, "per-die", STAT_BY_DIE, "show each die"),
		OPTION_GROUPING(0, "per-socket", STAT_BY_SOCKET, "show each socket"),
		OPTION_GROUPING(0, "per-node", STAT_BY_NODE, "show each NUMA node"),
		OPTION_GROUPING(0, "per-thread", STAT_BY_THREAD, "show each thread"),
		OPTION_FLAG(0, "scale", &is_scaled,
			    "scale up counts that shared the PMU (the default; --no-scale does not)"),
		OPTION_HYBRID_MERGE(counting),
		OPTION_FLAG('B', "big-num", &stat.style.groups_digits,
			    "group digits as the locale does (the default; --no-big-num does not)"),
		OPTION_STRING('x', "field-separator", "text", &stat.style.separator, "write CSV with this separator"),
		OPTION_FLAG('j', "json-output", &stat.style.is_json, "write a JSON object on each line"),
		OPTION_STRING('o', "output", "file", &stat.path, "where to write (default: stderr)"),
		OPTION_FLAG(0, "append", &stat.appends, "add to that file"),
		OPTION_U32(0, "log-fd", "n", &stat.fd, 0, INT32_MAX, "write to this descriptor"),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_LAST));
	capture->command = invocation->arguments;
	counting->is_unscaled = !is_scaled;
	if (stat.style.separator && text__equal(stat.style.separator, "\\t"))
		stat.style.separator = "\t";
	if (stat.path && text__equal(stat.path, "-"))
		stat.path = NULL;
	TRY(check(&stat));
	capture->wants_every_thread = counting->grouping == STAT_BY_THREAD && !capture->pids && !capture->tids;
	return stat__run(&stat, &invocation->status);
}

const struct command stat_command = { "stat", "Count events in a command, running tasks or the whole system",
				      "[--] [<command>]", run };
