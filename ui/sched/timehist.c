#include "ui/sched/timehist.h"

#include "ui/output.h"
#include "util/base/text.h"
#include "util/data/cpu-topology.h"

#define SECONDS_WIDTH 8
#define CPU_WIDTH 4
#define DURATION_WIDTH 6
#define PRIORITY_WIDTH 8
#define GAP_FOR_DURATIONS 34

struct printer {
	struct timehist timehist;
	const struct timehist_options *options;
	task_labels labels;
	u32 nr_marks; /* the width of -V, which as in perf is one more than the CPUs */
	struct buffer out;
	struct export export;
	struct error *error;
};

static void printer__free(struct printer *printer)
{
	timehist__free(&printer->timehist);
	task_labels__free(&printer->labels);
	buffer__free(&printer->out);
	export__free(&printer->export);
	error__free(printer->error);
}

const struct buffer *timehist__label(task_labels *labels, const struct task *task)
{
	struct task_label *label = task_labels__find(labels, task);

	if (label->text.count)
		return &label->text;
	if (*task_label__name(label))
		text__add_name(&label->text, task_label__name(label));
	else
		buffer__format(&label->text, ":%d", task->tid);
	if (task->pid == UNKNOWN_PID || task->pid == task->tid)
		buffer__format(&label->text, "[%d]", task->tid);
	else
		buffer__format(&label->text, "[%d/%d]", task->tid, task->pid);
	return &label->text;
}

void timehist__add_duration(u64 time, size_t width, struct buffer *out)
{
	buffer__add_decimal(out, time / NSEC_PER_MSEC, width, ' ');
	buffer__add_char(out, '.');
	buffer__add_decimal(out, time % NSEC_PER_MSEC / NSEC_PER_USEC, 3, '0');
	buffer__add_char(out, ' ');
}

static void add_titles(struct printer *printer)
{
	static const char *const dashes = "------------------------------";
	const struct timehist_options *options = printer->options;
	const char *const rows[][9] = {
		{ "time", "cpu", "task name", "prio", "wait time", "sch delay", "run time", "pre-mig time", "state" },
		{ "", "", "[tid/pid]", "", "(msec)", "(msec)", "(msec)", "(msec)", "" },
		{ dashes + 15, dashes + 24, dashes, dashes + 22, dashes + 21, dashes + 21, dashes + 21, dashes + 21,
		  dashes + 25 },
	};
	struct buffer *out = &printer->out;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		buffer__format(out, "%15s %6s %s", rows[i][0], rows[i][1], options->shows_cpus ? " " : "");
		for (u32 cpu = 0; cpu < printer->nr_marks && options->shows_cpus; cpu++)
			buffer__add_char(out, (char)(i ? " -"[i - 1] : "0123456789abcdef"[cpu % 16]));
		buffer__format(out, "%s %-*s", options->shows_cpus ? " " : "", TIMEHIST_LABEL_WIDTH, rows[i][2]);
		if (options->shows_priority)
			buffer__format(out, "  %-*s", PRIORITY_WIDTH, rows[i][3]);
		for (size_t column = 4; column < 7U + options->shows_pre_migration; column++)
			buffer__format(out, "  %9s", rows[i][column]);
		if (options->shows_state)
			buffer__format(out, "  %5s", rows[i][8]);
		buffer__add_char(out, '\n');
	}
}

static void add_label(struct printer *printer, const struct task *task)
{
	const struct buffer *label = task ? timehist__label(&printer->labels, task) : NULL;

	if (label)
		buffer__add(&printer->out, label->items, label->count);
	else
		buffer__add_text(&printer->out, "<idle>");
}

static void add_start(struct printer *printer, const struct timehist_line *line)
{
	const struct sched_event *event = line->event;
	struct buffer *out = &printer->out;

	buffer__add_time(out, event->time, SECONDS_WIDTH, false);
	buffer__add_text(out, " [");
	buffer__add_decimal(out, event->cpu, CPU_WIDTH, '0');
	buffer__add_text(out, "] ");
	if (printer->options->shows_cpus) {
		size_t margin = event->kind == SCHED_MIGRATION ? 2 : 1, start = out->count + margin;

		buffer__fill(out, ' ', MAX(printer->nr_marks, event->cpu + 1U) + 2 * margin);
		if (event->kind == SCHED_SWITCH || event->kind == SCHED_MIGRATION)
			out->items[start + event->cpu] = (char)(event->kind == SCHED_MIGRATION ? 'm'
								: line->task		       ? 's'
											       : 'i');
	}
	buffer__add_char(out, ' ');

	size_t start = out->count;

	add_label(printer, line->task);
	buffer__pad(out, start, TIMEHIST_LABEL_WIDTH);
	buffer__add_char(out, ' ');
}

static void add_next(struct printer *printer, const struct timehist_line *line)
{
	const struct sched_event *event = line->event;
	struct buffer *out = &printer->out;
	const char *name = sched_event__text(event, event->name);
	size_t start = out->count + 1;

	buffer__add_text(out, " next: ");
	text__add_printable(out, name, strnlen(name, event->name.size));
	buffer__format(out, "[%d]", task__get_tid(line->other));
	buffer__pad(out, start, TIMEHIST_LABEL_WIDTH);
}

static void add_switch(struct printer *printer, const struct timehist_line *line)
{
	const struct timehist_options *options = printer->options;
	struct buffer *out = &printer->out;

	if (options->shows_priority)
		buffer__format(out, " %-*d ", PRIORITY_WIDTH, line->event->priority);
	timehist__add_duration(line->wait, DURATION_WIDTH, out);
	timehist__add_duration(line->delay, DURATION_WIDTH, out);
	timehist__add_duration(line->run, DURATION_WIDTH, out);
	if (options->shows_pre_migration)
		timehist__add_duration(line->pre_migration, DURATION_WIDTH, out);
	if (options->shows_state)
		buffer__format(out, " %5c ", line->task ? line->event->state : 'I');
	if (options->shows_next)
		add_next(printer, line);
	else if (options->settings.shows_wakeups)
		buffer__fill(out, ' ', TIMEHIST_LABEL_WIDTH + strlen("  "));
	if (line->chain) {
		buffer__add_text(out, "   ");
		text__add_name(out, line->chain);
	}
}

static void print_line(struct timehist *timehist, const struct timehist_line *line)
{
	struct printer *printer = CONTAINER_OF(timehist, struct printer, timehist);
	const struct sched_event *event = line->event;

	add_start(printer, line);
	if (event->kind == SCHED_SWITCH) {
		add_switch(printer, line);
	} else {
		buffer__fill(&printer->out, ' ', GAP_FOR_DURATIONS);
		buffer__add_text(&printer->out, event->kind == SCHED_MIGRATION ? "migrated: " : "awakened: ");
		add_label(printer, line->other);
		if (event->kind == SCHED_MIGRATION)
			buffer__format(&printer->out, " cpu %d => %d", event->source_cpu, event->target_cpu);
	}
	buffer__add_char(&printer->out, '\n');
}

static const char *name_of(struct printer *printer, const struct task *task)
{
	return task ? task_label__name(task_labels__find(&printer->labels, task)) : "<idle>";
}

static void add_fields(struct printer *printer, const struct timehist_line *line)
{
	const struct sched_event *event = line->event;
	struct export *export = &printer->export;
	bool is_switch = event->kind == SCHED_SWITCH;

	export__unsigned(export, "time_ns", event->time);
	export__unsigned(export, "cpu", event->cpu);
	export__text(export, "type", is_switch ? "switch" : event->kind == SCHED_MIGRATION ? "migration" : "wakeup");
	export__text(export, "comm", name_of(printer, line->task));
	export__signed(export, "tid", task__get_tid(line->task));
	export__optional(export, "pid", line->task ? line->task->pid : 0, line->task && line->task->pid != UNKNOWN_PID);
	export__optional(export, "prio", event->priority, is_switch);
	export__optional(export, "wait_ns", (s64)line->wait, is_switch);
	export__optional(export, "delay_ns", (s64)line->delay, is_switch);
	export__optional(export, "run_ns", (s64)line->run, is_switch);
	export__optional(export, "pre_migration_ns", (s64)line->pre_migration, is_switch);
	export__text(export, "state", is_switch ? (char[]){ (char)(line->task ? event->state : 'I'), 0 } : NULL);
	export__text(export, "other_comm", name_of(printer, line->other));
	export__signed(export, "other_tid", task__get_tid(line->other));
	export__optional(export, "target_cpu", event->target_cpu, !is_switch && event->target_cpu >= 0);
	export__text(export, "callchain", line->chain);
}

static void export_line(struct timehist *timehist, const struct timehist_line *line)
{
	struct printer *printer = CONTAINER_OF(timehist, struct printer, timehist);

	add_fields(printer, line);
	printer->error = error__first(printer->error, export__end_row(&printer->export));
}

static struct error *flush(struct timehist *timehist)
{
	struct printer *printer = CONTAINER_OF(timehist, struct printer, timehist);

	return error__first(TAKE(printer->error), output__flush_some(&printer->out));
}

static struct error *prepare(struct printer *printer, struct sched_input *input)
{
	const struct timehist_options *options = printer->options;
	bool is_text = printer->export.format == FORMAT_TEXT;

	printer->timehist.settings = options->settings;
	printer->timehist.settings.filter = &input->filter;
	if (options->priorities &&
	    !error__succeeded(id_set__parse_cpus(&printer->timehist.settings.priorities, options->priorities)))
		return error__usage("--prio: '%s' is not a list of priorities, such as 0,120-129", options->priorities);
	if (options->wants_only_summary && (options->settings.shows_wakeups || options->shows_next))
		return error__usage("-s shows no lines, so it cannot be used with -w or -n");
	if (!is_text && options->wants_summary && !options->wants_only_summary)
		return error__usage("-S makes two tables, and --format takes one: use -s for the summary");
	TRY(sched_input__open(input));
	printer->nr_marks = cpu_topology__nr_cpus(input->analysis.recording) + 1;
	if (options->wants_only_summary)
		return NULL;
	printer->timehist.show = is_text ? print_line : export_line;
	printer->timehist.flush = flush;
	if (is_text)
		add_titles(printer);
	add_fields(printer, &(struct timehist_line){ .event = &(struct sched_event){ 0 } });
	export__end_header(&printer->export);
	return NULL;
}

struct error *timehist__show(const struct timehist_options *options, struct sched_input *input)
{
	CLEANUP(printer__free) struct printer printer = { .options = options, .export.format = input->options.format };

	TRY(prepare(&printer, input));
	TRY(timehist__run(&printer.timehist, &input->analysis));
	TRY(output__flush(&printer.out));
	if (printer.export.format != FORMAT_TEXT)
		TRY(options->wants_only_summary ? timehist__export_summary(&printer.timehist, &printer.export)
						: export__end_table(&printer.export));
	else if (options->wants_only_summary || options->wants_summary)
		TRY(timehist__print_summary(&printer.timehist, options->shows_state, printer.nr_marks - 1));
	tracker__warn_if_partial(&printer.timehist.tracker);
	return analysis__conclude(&input->analysis);
}
