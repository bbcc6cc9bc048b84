#include "ui/export/formats.h"
#include "ui/output.h"
#include "ui/sched/task-labels.h"
#include "util/sched/tracker.h"

/* Above any real pid, for the process whose threads are the CPUs. */
#define PID_OF_CPUS (1 << 30)

struct traced_task {
	const struct task *waker; /* of the open delay, or NULL */
	u64 woken_at;
};

struct timeline {
	struct task_observer observer;
	struct tracker tracker;
	const struct filter *filter;
	task_labels names; /* as JSON strings */
	VECTOR(struct traced_task) tasks;
	u64 nr_arrows;
	struct buffer out;
};

static void timeline__free(struct timeline *timeline)
{
	tracker__free(&timeline->tracker);
	task_labels__free(&timeline->names);
	vector__free(&timeline->tasks);
	buffer__free(&timeline->out);
}

static void add_microseconds(struct buffer *out, const char *label, u64 time)
{
	buffer__add_text(out, label);
	buffer__add_decimal(out, time / NSEC_PER_USEC, 0, ' ');
	buffer__add_char(out, '.');
	buffer__add_decimal(out, time % NSEC_PER_USEC, 3, '0');
}

/* The caller adds any other fields, and the closing brace. */
static void begin_event(struct buffer *out, const char *fields, s32 pid, s32 tid, u64 time)
{
	buffer__add_text(out, fields);
	buffer__add_text(out, ",\"pid\":");
	buffer__add_signed(out, pid, 0);
	buffer__add_text(out, ",\"tid\":");
	buffer__add_signed(out, tid, 0);
	add_microseconds(out, ",\"ts\":", time);
}

/* A track must keep its process, so a task whose pid is not known when it is first shown is a process of its own. */
static s32 pid_of(struct timeline *timeline, const struct task *task)
{
	struct task_label *label = vector__at(&timeline->names, task->index);

	if (!label->number)
		label->number = (u32)task__process_id(task);
	return (s32)label->number;
}

static void begin_task_event(struct timeline *timeline, const char *fields, const struct task *task, u64 time)
{
	begin_event(&timeline->out, fields, pid_of(timeline, task), task->tid, time);
}

static void add_name(struct timeline *timeline, const struct task *task)
{
	struct task_label *label = task_labels__find(&timeline->names, task);

	if (!label->text.count)
		export__add_json_string(&label->text, task_label__name(label));
	buffer__add(&timeline->out, label->text.items, label->text.count);
}

static void add_run(struct timeline *timeline, const struct task *task, u64 end, char state)
{
	struct buffer *out = &timeline->out;

	if (task->state != TASK_RUNNING || !tracker__covers_task(&timeline->tracker, task) ||
	    !timeline->tracker.cpus.items[task->cpu].is_selected ||
	    !filter__overlap(timeline->filter, task->since, end) || !task__is_selected(task, timeline->filter))
		return;
	begin_event(out, ",\n{\"ph\":\"X\"", PID_OF_CPUS, PID_OF_CPUS + 1 + task->cpu, task->since);
	add_microseconds(out, ",\"dur\":", end - task->since);
	buffer__add_text(out, ",\"name\":");
	add_name(timeline, task);
	buffer__add_text(out, ",\"args\":{\"tid\":");
	buffer__add_signed(out, task->tid, 0);
	begin_task_event(timeline, "}},\n{\"ph\":\"X\",\"name\":\"Running\"", task, task->since);
	add_microseconds(out, ",\"dur\":", end - task->since);
	buffer__add_text(out, ",\"args\":{\"cpu\":");
	buffer__add_signed(out, task->cpu, 0);
	buffer__add_text(out, ",\"end_state\":\"");
	buffer__add_char(out, state);
	buffer__add_text(out, "\"}}");
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	if (previous)
		add_run(CONTAINER_OF(observer, struct timeline, observer), previous, event->time, event->state);
}

static void waking(struct task_observer *observer, struct task *task, struct task *current,
		   const struct sched_event *event)
{
	struct timeline *timeline = CONTAINER_OF(observer, struct timeline, observer);

	if (task->state != TASK_WAITING)
		*vector__at(&timeline->tasks, task->index) =
			(struct traced_task){ .waker = event->in_interrupt ? NULL : current, .woken_at = event->time };
}

static void add_arrow_end(struct timeline *timeline, const char *fields, const struct task *task, u64 time)
{
	begin_task_event(timeline, fields, task, time);
	buffer__add_text(&timeline->out, ",\"name\":\"wakeup\",\"cat\":\"sched\",\"id\":");
	buffer__add_decimal(&timeline->out, timeline->nr_arrows, 0, ' ');
	buffer__add_char(&timeline->out, '}');
}

static void delay_closed(struct task_observer *observer, struct delay *delay)
{
	struct timeline *timeline = CONTAINER_OF(observer, struct timeline, observer);

	if (!task__is_selected(delay->task, timeline->filter))
		return;

	/* The task may be woken again before the delay is settled. */
	struct traced_task *wakeup = NEW(struct traced_task);

	*wakeup = *vector__at(&timeline->tasks, delay->task->index);
	delay->note = wakeup;
}

static void write_delay(struct task_observer *observer, const struct delay *delay, bool is_counted)
{
	struct timeline *timeline = CONTAINER_OF(observer, struct timeline, observer);
	AUTO_FREE struct traced_task *entry = delay->note;

	if (!entry || !is_counted)
		return;
	begin_task_event(timeline,
			 delay->is_preemption ? ",\n{\"ph\":\"X\",\"name\":\"Preempted\""
					      : ",\n{\"ph\":\"X\",\"name\":\"Waiting for a CPU\"",
			 delay->task, delay->start);
	add_microseconds(&timeline->out, ",\"dur\":", elapsed(delay->start, delay->end));
	buffer__add_char(&timeline->out, '}');
	if (delay->is_preemption || !entry->waker || !task__is_selected(entry->waker, timeline->filter))
		return;
	timeline->nr_arrows++;
	/* An arrow starts in the slice around its time, and ends at the next one to begin. */
	add_arrow_end(timeline, ",\n{\"ph\":\"s\"", entry->waker, entry->woken_at);
	add_arrow_end(timeline, ",\n{\"ph\":\"f\"", delay->task, delay->end);
}

static struct error *pausing(struct task_observer *observer)
{
	return output__flush_some(&CONTAINER_OF(observer, struct timeline, observer)->out);
}

static void add_track_names(struct timeline *timeline)
{
	struct buffer *out = &timeline->out;

	for (size_t cpu = 0; cpu < timeline->tracker.cpus.count; cpu++) {
		begin_event(out, ",\n{\"ph\":\"M\",\"name\":\"thread_name\"", PID_OF_CPUS, PID_OF_CPUS + 1 + (s32)cpu,
			    0);
		buffer__format(out, ",\"args\":{\"name\":\"CPU %zu\"}}", cpu);
	}
	for_each_item(item, &timeline->tracker.tasks) {
		const struct task *task = *item;

		for (int is_process = 0; vector__at(&timeline->names, task->index)->number &&
					 is_process <= (pid_of(timeline, task) == task->tid);
		     is_process++) {
			begin_task_event(timeline,
					 is_process ? ",\n{\"ph\":\"M\",\"name\":\"process_name\""
						    : ",\n{\"ph\":\"M\",\"name\":\"thread_name\"",
					 task, 0);
			buffer__add_text(out, ",\"args\":{\"name\":");
			add_name(timeline, task);
			buffer__add_text(out, "}}");
		}
	}
}

struct error *trace__write(const struct stacks_options *options, const path_list *paths)
{
	const struct hist_options *hist = &options->hist;
	struct analysis_options input = options->analysis;
	AUTO_ANALYSIS(analysis);
	CLEANUP(filter__free) struct filter filter = { 0 };
	CLEANUP(timeline__free) struct timeline timeline = { .observer = { .switching = switching,
									   .waking = waking,
									   .delay_closed = delay_closed,
									   .delay_settled = write_delay,
									   .pausing = pausing },
							     .filter = &filter };

	if (paths->count > 1)
		return error__usage("a trace is of one recording");
	if (hist->filter.dsos || hist->filter.symbols || hist->is_off_cpu || options->capture.events ||
	    hist->source.inlines || hist->max_stack != UINT32_MAX)
		return error__usage("a trace has no stacks, so it takes only the filters of tasks, CPUs and times");
	input.path = paths->items[0];
	TRY(analysis__open(&analysis, &input));
	TRY(filter__init(&filter, &hist->filter, analysis.recording));
	begin_event(&timeline.out,
		    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\"",
		    PID_OF_CPUS, PID_OF_CPUS, 0);
	buffer__add_text(&timeline.out, ",\"args\":{\"name\":\"CPUs\"}}");
	TRY(tracker__run(&timeline.tracker, &analysis,
			 &(struct tracker_settings){ .filter = &filter, .observer = &timeline.observer }));
	for_each_item(task, &timeline.tracker.tasks)
		add_run(&timeline, *task, timeline.tracker.last_time, 'R');
	add_track_names(&timeline);
	buffer__add_text(&timeline.out, "\n]}\n");
	TRY(output__flush(&timeline.out));
	tracker__warn_if_partial(&timeline.tracker);
	return analysis__conclude(&analysis);
}
