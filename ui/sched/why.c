#include "ui/sched/why.h"

#include "ui/output.h"
#include "ui/sched/latency-columns.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/sched/why.h"

struct culprit {
	const char *name;
	s32 tid;
	u32 nr_tasks; /* 0 for idle and the unknown */
	u64 time, nr_delays;
};
typedef VECTOR(struct culprit) culprit_list;

static struct culprit culprit_of(const struct why *why, u32 holder, u64 time)
{
	const struct task *task =
		holder < HOLDER_FIRST_TASK ? NULL : why->tracker.tasks.items[holder - HOLDER_FIRST_TASK];

	if (task)
		return (struct culprit){
			.name = task->name, .tid = task->tid, .nr_tasks = 1, .time = time, .nr_delays = 1
		};
	return (struct culprit){ .name = holder == HOLDER_IDLE ? "<idle>" : "<unknown>", .time = time, .nr_delays = 1 };
}

static int compare_culprits(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time)
	       : a->tid != b->tid ? COMPARE(a->tid, b->tid)
				  : strcmp(a->name, b->name);
}

static void rank(const struct why *why, bool is_by_task, culprit_list *culprits)
{
	TABLE(struct {
		const char *key;
		size_t number;
	}) by_name = { 0 };

	for_each_item(blame, &why->by_holder) {
		struct culprit culprit = culprit_of(why, (u32)(blame - why->by_holder.items), 0);
		size_t *number = &table__intern(&by_name, &culprit.name)->number;

		if (!blame->time)
			continue;
		if (!*number || is_by_task || !culprits->items) {
			vector__push(culprits, (struct culprit){ .name = culprit.name, .tid = culprit.tid });
			*number = culprits->count;
		}
		culprits->items[*number - 1].nr_tasks += culprit.nr_tasks;
		culprits->items[*number - 1].time += blame->time;
		culprits->items[*number - 1].nr_delays += blame->nr_delays;
	}
	table__free(&by_name);
	if (culprits->count)
		qsort(culprits->items, culprits->count, sizeof(*culprits->items), compare_culprits);
}

static void list_shares(const struct why *why, const struct wait *wait, culprit_list *culprits)
{
	culprits->count = 0;
	for_each_item(share, &wait->shares)
		vector__push(culprits, culprit_of(why, share->holder, share->time));
}

static double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void add_task(const struct task *task, struct buffer *out)
{
	latency_row__add_label(&(struct latency_row){ .name = task->name, .id = task->tid }, BY_TASK, out);
}

/* Those past the limit share a line, so that the lines add up. */
static void add_culprits(const culprit_list *culprits, u32 limit, u64 total, struct buffer *out)
{
	u64 rest = total;

	for (size_t i = 0; i < culprits->count && i <= limit; i++) {
		const struct culprit *culprit = &culprits->items[i];
		bool is_rest = i == limit && i + 1 < culprits->count;
		u64 time = is_rest ? rest : culprit->time;

		buffer__format(out, "  %12.3f ms %6.1f%%  ", clock__milliseconds(time), percent(time, total));
		if (is_rest)
			buffer__format(out, "%zu others", culprits->count - i);
		else if (!culprit->nr_tasks)
			buffer__add_text(out, culprit->name);
		else
			latency_row__add_label(&(struct latency_row){ .name = culprit->name,
								      .id = culprit->tid,
								      .nr_tasks = culprit->nr_tasks },
					       BY_NAME, out);
		buffer__add_char(out, '\n');
		rest -= time;
	}
}

static void add_story(const struct wait *wait, size_t number, struct buffer *out)
{
	const struct delay *delay = &wait->delay;

	buffer__format(out, "\n#%zu  ", number);
	add_task(delay->task, out);
	buffer__format(out, " waited %.3f ms from ", clock__milliseconds(elapsed(delay->start, delay->end)));
	buffer__add_time(out, delay->start, 0, false);
	buffer__format(out, " for CPU %u, %s", delay->cpu,
		       delay->is_preemption ? "after it was preempted"
		       : wait->waker	    ? "woken by "
					    : "woken by an interrupt");
	if (!delay->is_preemption && wait->waker)
		add_task(wait->waker, out);
	buffer__add_text(out, "\n");
}

static struct error *print(const struct why *why, const struct why_options *options, culprit_list *culprits)
{
	AUTO_BUFFER(out);

	buffer__format(&out,
		       "%" PRIu64 " task%s waited %.3f ms for a CPU, in %" PRIu64
		       " delay%s. Another CPU was idle for %.3f ms (%.1f%%) of that.\n",
		       why->nr_tasks, why->nr_tasks == 1 ? "" : "s", clock__milliseconds(why->total_delay),
		       why->nr_delays, why->nr_delays == 1 ? "" : "s", clock__milliseconds(why->idle_elsewhere),
		       percent(why->idle_elsewhere, why->total_delay));
	if (culprits->count)
		buffer__add_text(&out, "\n     Delay caused   Share  Held the CPU\n");
	add_culprits(culprits, options->nr_culprits, why->total_delay, &out);
	for_each_item(item, &why->worst) {
		const struct wait *wait = *item;

		add_story(wait, (size_t)(item - why->worst.items) + 1, &out);
		list_shares(why, wait, culprits);
		add_culprits(culprits, options->nr_culprits, elapsed(wait->delay.start, wait->delay.end), &out);
		if (wait->idle_elsewhere)
			buffer__format(&out, "    Another CPU, such as CPU %d, was idle for %.3f ms of it.\n",
				       wait->idle_cpu, clock__milliseconds(wait->idle_elsewhere));
		else
			buffer__add_text(&out, "    No other CPU was idle.\n");
		TRY(output__flush_some(&out));
	}
	return output__flush(&out);
}

/* A NULL wait stands for all the selected delays. */
static void export_row(const struct why *why, const struct wait *wait, size_t number, const struct culprit *culprit,
		       struct export *export)
{
	const struct delay *delay = wait ? &wait->delay : &(const struct delay){ 0 };
	const struct task *waker = wait && !delay->is_preemption ? wait->waker : NULL;

	export__unsigned(export, "rank", number);
	export__text(export, "comm", wait ? delay->task->name : NULL);
	export__optional(export, "tid", wait ? delay->task->tid : 0, wait);
	export__optional(export, "start_ns", (s64)delay->start, wait);
	export__unsigned(export, "delay_ns", wait ? elapsed(delay->start, delay->end) : why->total_delay);
	export__optional(export, "cpu", delay->cpu, wait);
	export__text(export, "cause",
		     !wait		    ? NULL
		     : delay->is_preemption ? "preemption"
		     : waker		    ? "task"
					    : "interrupt");
	export__text(export, "waker_comm", waker ? waker->name : NULL);
	export__optional(export, "waker_tid", waker ? waker->tid : 0, waker);
	export__unsigned(export, "idle_elsewhere_ns", wait ? wait->idle_elsewhere : why->idle_elsewhere);
	export__optional(export, "idle_cpu", wait ? wait->idle_cpu : 0, wait && wait->idle_cpu >= 0);
	export__text(export, "culprit_comm", culprit->name);
	export__optional(export, "culprit_tid", culprit->tid, culprit->nr_tasks == 1);
	export__unsigned(export, "caused_ns", culprit->time);
}

static struct error *export_all(const struct why *why, culprit_list *culprits, struct export *export)
{
	export_row(why, NULL, 0, &(struct culprit){ 0 }, export);
	export__end_header(export);
	for (size_t number = 0; number <= why->worst.count; number++) {
		const struct wait *wait = number ? why->worst.items[number - 1] : NULL;

		if (wait)
			list_shares(why, wait, culprits);
		for_each_item(culprit, culprits) {
			export_row(why, wait, number, culprit, export);
			TRY(export__end_row(export));
		}
	}
	return export__end_table(export);
}

struct error *why__show(const struct why_options *options, struct sched_input *input)
{
	CLEANUP(why__free) struct why why = { 0 };
	AUTO_FREE culprit_list culprits = { 0 };
	AUTO_EXPORT(export, input->options.format);

	TRY(sched_input__open(input));
	TRY(why__run(&why, &input->analysis, &input->filter, options->nr_worst));
	TRY(tracker__check_delays(&why.tracker, input->analysis.recording));
	rank(&why, options->is_by_task, &culprits);

	AUTO_FREE char *loss = tracker__describe_loss(&why.tracker);

	if (!why.nr_delays)
		sched_input__warn_of_no_tasks(input);
	TRY(export.format == FORMAT_TEXT ? print(&why, options, &culprits) : export_all(&why, &culprits, &export));
	if (loss)
		notice__post(NOTICE_LOSS, "%s", loss);
	return analysis__conclude(&input->analysis);
}
