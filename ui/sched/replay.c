#include "ui/sched/replay.h"

#include <signal.h>

#include "ui/output.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/sched/replay-stats.h"

#define NAME_WIDTH 20
#define RULE_WIDTH 60

static struct replay *_Atomic interruptible;

static void interrupt(int signal)
{
	replay__interrupt(interruptible); // NOLINT(bugprone-signal-handler): its header says that it is safe
}

static void handle_stop_signals(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
}

static void add_preface(const struct replay_plan *plan, const struct replay_calibration *calibration,
			struct buffer *out)
{
	buffer__format(out, "run measurement overhead: %" PRIu64 " nsecs\n", calibration->run_overhead);
	buffer__format(out, "sleep measurement overhead: %" PRIu64 " nsecs\n", calibration->sleep_overhead);
	buffer__format(out, "the run test took %" PRIu64 " nsecs\n", calibration->run_test);
	buffer__format(out, "the sleep test took %" PRIu64 " nsecs\n", calibration->sleep_test);
	buffer__format(out, "nr_run_events:        %" PRIu64 "\n", plan->nr_runs);
	buffer__format(out, "nr_sleep_events:      %" PRIu64 "\n", plan->nr_sleeps);
	buffer__format(out, "nr_wakeup_events:     %" PRIu64 "\n", plan->nr_wakeups);
	for_each_item(entry, &plan->tasks) {
		buffer__format(out, "task %6td (", entry - plan->tasks.items);
		size_t start = out->count;

		text__add_name(out, entry->task->name);
		buffer__align_right(out, start, NAME_WIDTH);
		buffer__format(out, ":%10d), nr_events: %zu\n", entry->task->tid, entry->steps.count);
	}
	buffer__fill(out, '-', RULE_WIDTH);
	buffer__add_char(out, '\n');
}

static double percent_off(double measured, u64 recorded)
{
	return recorded ? 100 * (measured - (double)recorded) / (double)recorded : 0;
}

static void add_delays(const struct replay_plan *plan, const struct replay_stats *stats, struct buffer *out)
{
	buffer__format(out, "scheduling delay: %.3f ms a run in %" PRIu64 " switches, avg %.3f ms; ",
		       clock__milliseconds(stats->delay / stats->nr_runs), stats->nr_delays / stats->nr_runs,
		       clock__milliseconds(stats->delay / MAX(stats->nr_delays, 1)));
	buffer__format(out, "recorded %.3f ms in %" PRIu64 ", avg %.3f ms\n", clock__milliseconds(plan->delay),
		       plan->nr_delays, clock__milliseconds(plan->delay / MAX(plan->nr_delays, 1)));
}

static void export_run(const struct replay_run *run, const struct replay_stats *stats, struct export *export)
{
	export__unsigned(export, "run", stats->nr_runs);
	export__unsigned(export, "wall_ns", run->wall_time);
	export__unsigned(export, "avg_wall_ns", stats->average.wall_time);
	export__unsigned(export, "cpu_ns", run->task_cpu_time);
	export__unsigned(export, "avg_cpu_ns", stats->average.task_cpu_time);
	export__unsigned(export, "delay_ns", run->delay);
	export__unsigned(export, "switches", run->nr_delays);
}

static void add_summary(const struct replay_plan *plan, const struct replay_stats *stats, struct buffer *out)
{
	if (!stats->nr_runs) {
		buffer__add_text(out, "0 runs: interrupted during the first\n");
		return;
	}
	add_delays(plan, stats, out);
	buffer__format(out, "%" PRIu64 " run%s: mean %.3f ms, stddev %.3f ms, min %.3f ms, max %.3f ms; ",
		       stats->nr_runs, stats->nr_runs == 1 ? "" : "s", stats->wall_times.mean / NSEC_PER_MSEC,
		       spread__deviation(&stats->wall_times) / NSEC_PER_MSEC, clock__milliseconds(stats->min_wall_time),
		       clock__milliseconds(stats->max_wall_time));
	buffer__format(out, "recorded %.3f ms (%+.1f%%), recorded cpu %.3f ms (%+.1f%%); parent cpu %.3f ms\n",
		       clock__milliseconds(plan->span), percent_off(stats->wall_times.mean, plan->span),
		       clock__milliseconds(plan->cpu_time), percent_off(stats->cpu_times.mean, plan->cpu_time),
		       clock__milliseconds(stats->average.parent_cpu_time));
}

static struct error *print_runs(struct replay *replay, const struct replay_plan *plan, u64 replay_repeat,
				enum output_format format)
{
	struct replay_stats stats = { 0 };
	struct replay_run run = { 0 };
	AUTO_EXPORT(export, format);
	AUTO_BUFFER(out);

	export_run(&run, &stats, &export);
	export__end_header(&export);
	if (format == FORMAT_TEXT)
		add_preface(plan, replay__calibration(replay), &out);
	TRY(output__flush(&out));
	while (!replay_repeat || stats.nr_runs < replay_repeat) {
		TRY(replay__run(replay, &run));
		if (replay__is_interrupted(replay))
			break;
		replay_stats__add(&stats, &run, replay_repeat);
		if (format != FORMAT_TEXT) {
			export_run(&run, &stats, &export);
			TRY(export__end_row(&export));
			continue;
		}
		buffer__format(&out, "#%-3" PRIu64 ": %.3f, ravg: %.2f, cpu: %.2f / %.2f\n", stats.nr_runs,
			       clock__milliseconds(run.wall_time), clock__milliseconds(stats.average.wall_time),
			       clock__milliseconds(run.task_cpu_time),
			       clock__milliseconds(stats.average.task_cpu_time));
		TRY(output__flush(&out));
	}
	if (format != FORMAT_TEXT)
		return export__end_table(&export);
	add_summary(plan, &stats, &out);
	return output__flush(&out);
}

struct error *replay__print_runs(const struct replay_plan *plan, u64 replay_repeat, enum output_format format)
{
	CLEANUP(replay__cleanup) struct replay *replay = replay__new(plan);

	interruptible = replay;
	handle_stop_signals(interrupt);
	struct error *error = print_runs(replay, plan, replay_repeat, format);

	handle_stop_signals(SIG_DFL);
	return error;
}
