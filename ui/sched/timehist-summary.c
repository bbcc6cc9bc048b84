/* The summary of `sched timehist -s`. */
#include "ui/output.h"
#include "ui/sched/timehist.h"
#include "util/base/text.h"

#define RULE_WIDTH 117
#define CHAIN_RULE_WIDTH 50
#define MIN_CHAIN_PERCENT 0.5

struct summary {
	const struct timehist *timehist;
	bool shows_waits;
	keyed_vector tasks; /* by tid */
	task_labels labels;
	struct run_stats totals;
	struct buffer out;
};

static void summary__free(struct summary *summary)
{
	vector__free(&summary->tasks);
	task_labels__free(&summary->labels);
	buffer__free(&summary->out);
}

static const struct run_stats *stats_of(const struct timehist *timehist, const struct task *task)
{
	return &timehist->tasks.items[task->index].stats;
}

static void list_tasks(const struct timehist *timehist, keyed_vector *tasks)
{
	AUTO_FREE keyed_vector scratch = { 0 };

	for_each_item(task, &timehist->tracker.tasks) {
		if (stats_of(timehist, *task)->count)
			vector__push(tasks, (struct keyed){ .key = (u32)(*task)->tid, .pointer = *task });
	}
	keyed__sort(tasks, &scratch);
}

static u64 average(const struct run_stats *stats)
{
	return stats->total / MAX(stats->measured.count, 1);
}

static void add_titles(struct summary *summary)
{
	bool is_idle = summary->timehist->settings.is_about_idle;

	buffer__format(
		&summary->out,
		"\n%s summary\n%*s  parent  %s\n%*s            (count)       (msec)     (msec)      (msec)      (msec)%s\n",
		is_idle		       ? "Idle-time"
		: summary->shows_waits ? "Wait-time"
				       : "Runtime",
		TIMEHIST_LABEL_WIDTH, "comm",
		is_idle ? "sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  migrations"
		: summary->shows_waits
			? " sched-in     run-time      sleep      iowait     preempt       delay"
			: " sched-in     run-time    min-run     avg-run     max-run  stddev  migrations",
		TIMEHIST_LABEL_WIDTH, "", summary->shows_waits ? "      (msec)" : "       %");
	buffer__fill(&summary->out, '-', RULE_WIDTH);
	buffer__add_char(&summary->out, '\n');
}

static void add_task(struct summary *summary, const struct task *task)
{
	const struct run_stats *stats = stats_of(summary->timehist, task);
	const struct buffer *label = timehist__label(&summary->labels, task);
	const u64 waits[] = { stats->sleep, stats->iowait, stats->preempted, stats->delay },
		  runs[] = { stats->min, average(stats), stats->max };
	struct buffer *out = &summary->out;

	buffer__format(out, "%*.*s   %5d  %9" PRIu64 " ", TIMEHIST_LABEL_WIDTH, (int)label->count, label->items,
		       task->parent_tid, stats->count);
	timehist__add_duration(stats->total, 8, out);
	for (size_t i = 0; i < (summary->shows_waits ? ARRAY_SIZE(waits) : ARRAY_SIZE(runs)); i++) {
		buffer__add_text(out, i ? " " : "");
		timehist__add_duration(summary->shows_waits ? waits[i] : runs[i], 6, out);
	}
	if (!summary->shows_waits)
		buffer__format(out, "  %5.2f   %5" PRIu64, spread__error_percent(&stats->measured),
			       stats->nr_migrations);
	buffer__add_char(out, '\n');
	summary->totals.count += stats->count;
	summary->totals.total += stats->total;
}

static void add_tasks(struct summary *summary, bool are_dead, const char *otherwise)
{
	size_t start = summary->out.count;

	for_each_item(item, &summary->tasks) {
		const struct task *task = item->pointer;

		if ((task->state == TASK_DEAD) == are_dead)
			add_task(summary, task);
	}
	if (summary->out.count == start)
		buffer__add_text(&summary->out, otherwise);
}

static void add_idle_times(struct summary *summary, u32 nr_cpus, u64 span)
{
	const struct timehist *timehist = summary->timehist;

	buffer__add_text(&summary->out, "\nIdle stats:\n");
	if (timehist->tracker.coverage.lacks_tasks) {
		buffer__add_text(&summary->out, "    The idle task was not recorded\n");
		return;
	}
	for (u32 number = 0; number < nr_cpus; number++) {
		if (!id_set__selects(&timehist->settings.filter->cpus, (s32)number))
			continue;
		if (number >= timehist->cpus.count || !timehist->cpus.items[number].is_seen) {
			buffer__format(&summary->out, "    CPU %2u %s\n", number,
				       timehist->tracker.coverage.lacks_cpus ? "has no recorded switch"
									     : "made no switch");
			continue;
		}
		buffer__format(&summary->out, "    CPU %2u idle for ", number);
		timehist__add_duration(timehist->cpus.items[number].idle, 6, &summary->out);
		buffer__format(&summary->out, " msec  (%6.2f%%)\n",
			       span ? 100.0 * (double)timehist->cpus.items[number].idle / (double)span : 0);
	}
}

static int compare_texts(const void *left, const void *right)
{
	const struct idle_chain *a = left, *b = right;

	return a->key.cpu != b->key.cpu ? COMPARE(a->key.cpu, b->key.cpu) : strcmp(a->text, b->text);
}

static int compare_times(const void *left, const void *right)
{
	const struct idle_chain *a = left, *b = right;

	return a->key.cpu != b->key.cpu || a->time == b->time ? compare_texts(a, b) : COMPARE(b->time, a->time);
}

static void add_idle_chains(struct summary *summary)
{
	const struct timehist *timehist = summary->timehist;
	AUTO_VECTOR(struct idle_chain) chains = { 0 };
	struct buffer *out = &summary->out;
	size_t kept = 0;

	vector__append(&chains, timehist->idle_chains.items, timehist->idle_chains.count);
	qsort(chains.items, chains.count, sizeof(*chains.items), compare_texts);
	for_each_item(chain, &chains) {
		if (!kept || compare_texts(&chains.items[kept - 1], chain)) {
			chains.items[kept++] = *chain;
			continue;
		}
		chains.items[kept - 1].time += chain->time;
		chains.items[kept - 1].count += chain->count;
	}
	chains.count = kept;
	qsort(chains.items, chains.count, sizeof(*chains.items), compare_times);
	buffer__add_text(out, "\nIdle stats by callchain:");
	for_each_item(chain, &chains) {
		u64 idle = timehist->cpus.items[chain->key.cpu].idle;

		if (chain == chains.items || chain[-1].key.cpu != chain->key.cpu) {
			buffer__format(out, "\n  CPU %2" PRIu64 ": ", chain->key.cpu);
			timehist__add_duration(idle, 6, out);
			buffer__add_text(
				out, " msec\n  Idle time (msec)     Count  Callchains\n  ----------------  --------  ");
			buffer__fill(out, '-', CHAIN_RULE_WIDTH);
			buffer__add_char(out, '\n');
		}
		if (100.0 * (double)chain->time < MIN_CHAIN_PERCENT * (double)idle)
			continue;
		timehist__add_duration(chain->time, 14, out);
		buffer__format(out, " %8" PRIu64 "  ", chain->count);
		text__add_name(out, chain->text);
		buffer__add_char(out, '\n');
	}
}

struct error *timehist__print_summary(const struct timehist *timehist, bool shows_state, u32 nr_cpus)
{
	CLEANUP(summary__free) struct summary summary = { .timehist = timehist,
							  .shows_waits =
								  shows_state && !timehist->settings.is_about_idle };
	u64 span = filter__overlap(timehist->settings.filter, timehist->first_time, timehist->last_time);

	nr_cpus = MAX(nr_cpus, (u32)timehist->cpus.count);
	list_tasks(timehist, &summary.tasks);
	add_titles(&summary);
	add_tasks(&summary, false, "<no still running tasks>\n");
	buffer__add_text(&summary.out, "\nTerminated tasks:\n");
	add_tasks(&summary, true, "<no terminated tasks>\n");
	add_idle_times(&summary, nr_cpus, span);
	if (timehist->idle_chains.count)
		add_idle_chains(&summary);
	buffer__format(&summary.out,
		       "\n    Total number of unique tasks: %zu\nTotal number of context switches: %" PRIu64
		       "\n           Total run time (msec): ",
		       summary.tasks.count, summary.totals.count);
	timehist__add_duration(summary.totals.total, 2, &summary.out);
	buffer__add_text(&summary.out, "\n    Total scheduling time (msec): ");
	timehist__add_duration(span, 2, &summary.out);
	buffer__format(&summary.out, " (x %u)\n", nr_cpus);
	return output__flush(&summary.out);
}

static void export_task(const struct task *task, const struct run_stats *stats, struct export *export)
{
	export__text(export, "comm", task->name);
	export__signed(export, "tid", task->tid);
	export__optional(export, "pid", task->pid, task->pid != UNKNOWN_PID);
	export__optional(export, "parent", task->parent_tid, task->parent_tid != UNKNOWN_PID);
	export__boolean(export, "terminated", task->state == TASK_DEAD);
	export__unsigned(export, "count", stats->count);
	export__unsigned(export, "run_ns", stats->total);
	export__unsigned(export, "min_ns", stats->min);
	export__unsigned(export, "avg_ns", average(stats));
	export__unsigned(export, "max_ns", stats->max);
	export__real(export, "stddev", spread__error_percent(&stats->measured));
	export__unsigned(export, "sleep_ns", stats->sleep);
	export__unsigned(export, "iowait_ns", stats->iowait);
	export__unsigned(export, "preempt_ns", stats->preempted);
	export__unsigned(export, "delay_ns", stats->delay);
	export__unsigned(export, "migrations", stats->nr_migrations);
}

struct error *timehist__export_summary(const struct timehist *timehist, struct export *export)
{
	AUTO_FREE keyed_vector tasks = { 0 };

	list_tasks(timehist, &tasks);
	export_task(&(struct task){ 0 }, &(struct run_stats){ 0 }, export);
	export__end_header(export);
	for_each_item(item, &tasks) {
		export_task(item->pointer, stats_of(timehist, item->pointer), export);
		TRY(export__end_row(export));
	}
	return export__end_table(export);
}
