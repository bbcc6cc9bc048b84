#include "builtin.h"
#include "ui/output.h"
#include "util/base/text.h"
#include "util/data/format.h"
#include "util/data/packer.h"
#include "util/record/recorder.h"

static void summarize(const struct recorder_result *result)
{
	AUTO_FREE char *wakeups = memory__format("Woken up %" PRIu64 " times to write data ]", result->nr_wakeups);
	AUTO_FREE char *written = memory__format("Captured and wrote %.3f MB %s (%" PRIu64 " samples) ]",
						 (double)result->output.size / (1 << 20), result->output.last_path,
						 result->output.nr_samples);

	output__message("[ prof record: ", wakeups);
	output__message("[ prof record: ", written);
}

static struct error *parse_compression(const struct option *option, const char *argument, bool negated)
{
	return option__set_u32(option, negated ? "0" : argument ? argument : "1", negated);
}

static void recorder_settings__free(struct recorder_settings *settings)
{
	capture_settings__free(&settings->capture);
}

struct error *record__run(struct invocation *invocation, const char *system_wide_events)
{
	CLEANUP(recorder_settings__free) struct recorder_settings settings = { .output.path = DATA_DEFAULT_PATH,
									       .command_line =
										       invocation->command_line };
	struct capture_settings *capture = &settings.capture;
	struct spool_settings *output = &settings.output;
	struct recorder_result result = { 0 };
	bool is_quiet = false, stores_no_names = false;
	const struct option options[] = {
		CAPTURE_OPTIONS(capture),
		OPTION_STRING('o', "output", "file", &output->path,
			      "where to write, or - for stdout (default: perf.data)"),
		OPTION_CALL('g', NULL, NULL, capture_settings__parse_call_graph, &capture->call_graph,
			    "record whole call chains"),
		OPTION_CALL_GRAPH(&capture->call_graph),
		OPTION_FLAG(0, "raw-stacks", &capture->call_graph.is_kept_raw,
			    "store the copies of the stack as perf does, to be unwound when they are read"),
		OPTION_CALL('z', "compression-level", "n", parse_compression, &output->compression,
			    "compress with zstd, at a level up to 22 (default: 1)", .max = PACKER_MAX_LEVEL,
			    .argument_is_optional = true, .argument_is_attached = true, .is_negatable = true),
		OPTION_FLAG('N', "no-buildid-cache", &stores_no_names,
			    "do not store the names of the sampled functions"),
		OPTION_FLAG('B', "no-buildid", &stores_no_names, "the same as -N"),
		START_OPTIONS(capture),
		OPTION_CALL(0, "max-size", "size", spool_settings__parse_size, &output->max_size,
			    "stop once this much has been written, such as 100M"),
		OPTION_CALL(0, "switch-output", "when", spool_settings__parse_switch, output,
			    "start a new file on SIGUSR2, and after a size such as 100M or a time such as 5m",
			    .argument_is_optional = true, .argument_is_attached = true),
		OPTION_U32(0, "switch-max-files", "n", &output->max_files, 1, UINT32_MAX,
			   "keep only the newest n of those files"),
		OPTION_FLAG(
			0, "overwrite", &output->keeps_only_newest,
			"hold only the newest samples, as many as -m says, and write them on SIGUSR2 and at the end"),
		OPTION_FLAG('d', "data", &capture->wants_data_addresses, "record the data address of each sample"),
		OPTION_FLAG(0, "phys-data", &capture->wants_physical_addresses, "and its physical address"),
		OPTION_FLAG('W', "weight", &capture->wants_weights,
			    "record the weight of each sample, such as a load's latency"),
		OPTION_FLAG('s', "stat", &capture->wants_thread_counts, "record each thread's count as it exits"),
		OPTION_FLAG(0, "switch-events", &capture->wants_switches, "record context switches"),
		OPTION_CALL('k', "clockid", "clock", capture_settings__parse_clock, capture,
			    "the clock of the samples: monotonic, monotonic_raw, realtime, boottime or tai"),
		OPTION_FLAG(0, "sample-cpu", &capture->wants_cpu, "record the CPU of each sample"),
		OPTION_QUIET(&is_quiet, "say nothing, unless samples are lost or throttled"),
		OPTION_END,
	};

	if (system_wide_events)
		capture->events = memory__copy_string(system_wide_events);
	TRY(command__parse(invocation, options, OPERANDS_LAST));
	if (system_wide_events && (capture->pids || capture->tids || capture->user || capture->cgroups ||
				   capture->rate.frequency || capture->rate.wants_max || capture->rate.period > 1))
		return error__usage("-p, -t, -u, -G, -F and -c would leave out events that the analysis needs");
	if (capture->call_graph.is_kept_raw && capture->call_graph.mode == CALL_GRAPH_FP)
		return error__usage("--raw-stacks needs --call-graph dwarf: fp copies no stack");
	if (capture->call_graph.is_kept_raw)
		capture->call_graph.mode = CALL_GRAPH_DWARF;
	capture->wants_dumps = output->switches || output->keeps_only_newest;
	if (output->max_files && !capture->wants_dumps)
		return error__usage("--switch-max-files needs --switch-output or --overwrite");
	output__set_quiet(is_quiet);
	output->stores_names = !stores_no_names && (!system_wide_events || capture->call_graph.mode);
	capture->wants_files = output->stores_names;
	capture->call_graph.is_for_scheduler = system_wide_events;
	capture->all_cpus |= system_wide_events != NULL;
	capture->command = invocation->arguments;
	capture->streams = text__equal(output->path, DATA_STANDARD_STREAM) ? STREAMS_OFF_STDOUT : STREAMS_SHARED;

	struct error *error = recorder__run(&settings, &result);

	invocation->status = result.status;
	TRY(error);
	stack_counts__report(&result.output.stacks);
	if (!is_quiet)
		summarize(&result);
	free(result.output.last_path);
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	return record__run(invocation, NULL);
}

const struct command record_command = { "record", "Sample a command, running tasks or the whole system into perf.data",
					"[--] [<command>]", run };
