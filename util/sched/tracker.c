#include "util/sched/tracker.h"

#include "util/base/notice.h"

#define TELL(tracker, call, ...)                                                                                       \
	do {                                                                                                           \
		if ((tracker)->observer.call)                                                                          \
			(tracker)->observer.call((tracker)->settings.observer, __VA_ARGS__);                           \
	} while (0)

static struct task *find_current(struct tracker *tracker, const struct sched_event *event)
{
	return event->other_tid == IDLE_TID ? NULL : task_table__find(&tracker->tasks, event->other_tid);
}

static ALWAYS_INLINE struct tracked_cpu *find_cpu(struct tracker *tracker, u32 cpu)
{
	while (UNLIKELY(cpu >= tracker->cpus.count))
		vector__push(&tracker->cpus,
			     (struct tracked_cpu){ .is_selected = id_set__selects(&tracker->settings.filter->cpus,
										  (s32)tracker->cpus.count) });
	return &tracker->cpus.items[cpu];
}

static ALWAYS_INLINE struct task_totals *totals_of(struct tracker *tracker, struct task *task, u32 cpu)
{
	struct task_on_cpu_key key = { .task = task->index, .cpu = cpu };

	return UNLIKELY(tracker->settings.splits_by_cpu) ? &table__intern(&tracker->by_cpu, &key)->totals
							 : &task->totals;
}

static ALWAYS_INLINE bool is_selected(const struct tracker *tracker, const struct tracked_cpu *cpu, u64 time)
{
	return cpu->is_selected && filter__selects_time(tracker->settings.filter, time);
}

static ALWAYS_INLINE void count_delay(struct tracker *tracker, const struct delay *delay)
{
	struct task_totals *totals = totals_of(tracker, delay->task, delay->cpu);
	u64 length = elapsed(delay->start, delay->end);

	task_totals__add(totals, &(struct task_totals){ .nr_delays = 1,
							.total_delay = length,
							.max_delay = length,
							.max_delay_start = delay->start,
							.nr_preemptions = delay->is_preemption,
							.preemption_delay = delay->is_preemption ? length : 0 });
	if (tracker->settings.keeps_distributions)
		distribution__add(&totals->delays, length);
	tracker->nr_delays++;
	TELL(tracker, delay_settled, delay, true);
}

/* `left_cpu` is another CPU on which part of the delay was spent, or -1. */
static ALWAYS_INLINE void submit_delay(struct tracker *tracker, const struct delay *delay, s32 left_cpu)
{
	if (UNLIKELY(left_cpu >= 0 && left_cpu != delay->cpu))
		vector__push(&tracker->cpus.items[left_cpu].doubtful, *delay);
	else
		count_delay(tracker, delay);
}

/* Decides a pending delay of `task` when the end of its run will not be seen. */
static bool is_recorded_now(const struct tracker *tracker, const struct task *task)
{
	return task->has_exited ? tracker->coverage.is_system_wide : tracker__covers_task(tracker, task);
}

static void resolve_pending_delay(struct tracker *tracker, struct tracked_cpu *cpu, bool is_counted)
{
	struct delay delay = cpu->pending_delay;

	cpu->pending_delay.task = NULL;
	if (is_counted)
		submit_delay(tracker, &delay, cpu->pending_left_cpu);
	else
		TELL(tracker, delay_settled, &delay, false);
}

/* Returns whether a trace of selected CPUs shows that the runnable `task` has stayed in the run queue of `cpu`. */
static bool verify_run_queue(const struct tracker *tracker, const struct task *task, s32 cpu)
{
	if (!tracker->coverage.has_migration_events || task->has_unverified_delay || task->cpu != cpu ||
	    (size_t)cpu >= tracker->cpus.count)
		return false;
	return tracker->cpus.items[cpu].has_events && tracker->cpus.items[cpu].last_idle_time <= task->since;
}

bool tracker__verify_off_cpu_interval(const struct tracker *tracker, const struct task *task,
				      const struct sched_event *event)
{
	if (task->has_exited && !tracker->coverage.is_system_wide)
		return false;
	if (!tracker->coverage.lacks_cpus)
		return true;
	/* The target of sched_waking is the CPU on which the task last ran. */
	if (event->kind != SCHED_SWITCH)
		return task->cpu == event->target_cpu;
	return task->state == TASK_WAITING && !task->has_unverified_sleep &&
	       verify_run_queue(tracker, task, event->cpu);
}

static ALWAYS_INLINE void open_delay(struct task *task, u64 time, s32 cpu)
{
	bool was_unseen = task->state == TASK_UNSEEN;

	task->state = TASK_WAITING;
	task->since = time;
	task->cpu = cpu;
	task->left_cpu = -1;
	task->has_held_wakeup = task->was_preempted = task->has_unverified_delay = false;
	task->may_be_running = was_unseen;
}

static ALWAYS_INLINE void move(struct task *task, s32 cpu)
{
	if (task->cpu != cpu && task->cpu >= 0)
		task->left_cpu = task->cpu;
	task->cpu = cpu;
}

/* Accounts for the run of `task` that ends at `time` on the CPU `cpu_index`. */
static ALWAYS_INLINE void end_run(struct tracker *tracker, struct task *task, u32 cpu_index, u64 time)
{
	const struct tracked_cpu *cpu = find_cpu(tracker, cpu_index);
	u64 ran = 0;

	if (task->state == TASK_RUNNING)
		ran = filter__overlap(tracker->settings.filter, task->since, time);
	else
		tracker->unaccounted_time +=
			elapsed(MAX(MAX(task->since, task->charged_at), tracker->first_time), time);
	if (is_selected(tracker, cpu, time) || (ran && cpu->is_selected)) {
		struct task_totals *totals = totals_of(tracker, task, cpu_index);

		totals->has_run = true;
		totals->switched_runtime += ran;
	}
}

static ALWAYS_INLINE void switch_out(struct tracker *tracker, struct task *task, const struct sched_event *event)
{
	end_run(tracker, task, event->cpu, event->time);
	task->is_newborn = task->has_unverified_sleep = false;
	if (event->departure == DEPARTS_RUNNABLE) {
		open_delay(task, event->time, event->cpu);
		task->may_be_running = false;
		task->was_preempted = true;
	} else {
		/* It was woken before it was known to be running. */
		task->has_held_wakeup |= task->state == TASK_WAITING && task->may_be_running;
		task->state = event->departure == DEPARTS_DEAD ? TASK_DEAD : TASK_SLEEPING;
		task->since = event->time;
		task->cpu = event->cpu;
	}
	if (task->state == TASK_WAITING || (task->state == TASK_SLEEPING && task->has_held_wakeup))
		TELL(tracker, queued, task);
}

/*
 * A task that is not a target may have run and slept since the delay opened, with no event in the trace. So the delay
 * is pending until the task is seen to leave the CPU.
 */
static ALWAYS_INLINE void close_delay(struct tracker *tracker, struct task *task, const struct sched_event *event)
{
	struct delay delay = { .task = task,
			       .start = task->since,
			       .end = event->time,
			       .cpu = event->cpu,
			       .is_preemption = task->was_preempted };

	if (UNLIKELY(task->left_cpu >= 0))
		find_cpu(tracker, (u32)task->left_cpu);
	TELL(tracker, delay_closed, &delay);
	if (UNLIKELY(!task->is_target || task->has_exited)) {
		tracker->cpus.items[event->cpu].pending_delay = delay;
		tracker->cpus.items[event->cpu].pending_left_cpu = task->left_cpu;
	} else {
		submit_delay(tracker, &delay, task->left_cpu);
	}
}

/* A held wakeup opens a delay only if the trace would have shown a later wakeup. */
static bool has_all_wakeups_since(const struct tracker *tracker, u64 time)
{
	return !trace_coverage__is_partial(&tracker->coverage) && tracker->coverage.last_discontinuity_time <= time;
}

static ALWAYS_INLINE void switch_in(struct tracker *tracker, struct task *task, const struct sched_event *event,
				    bool is_counted)
{
	if (task->state == TASK_SLEEPING && task->has_held_wakeup && has_all_wakeups_since(tracker, task->since))
		open_delay(task, task->since, event->cpu);

	bool is_verified = !tracker->coverage.lacks_cpus || verify_run_queue(tracker, task, event->cpu);

	move(task, event->cpu);
	if (task->state == TASK_WAITING && is_counted && is_verified)
		close_delay(tracker, task, event);
	task->state = TASK_RUNNING;
	task->since = event->time;
	task->has_held_wakeup = task->is_newborn = false;
	if (is_counted)
		totals_of(tracker, task, event->cpu)->has_run = true;
}

/* For a running task that has left its CPU with no switch in the trace. */
static void lose_sight(struct task *task)
{
	task->state = TASK_UNSEEN;
	task->has_held_wakeup = false;
}

/*
 * Returns the task that leaves with the switch `event`. It is not cpu->current after a switch that was not recorded:
 * one from a task that is not a target, or one that the kernel dropped without a LOST record.
 */
static ALWAYS_INLINE struct task *find_previous(struct tracker *tracker, struct tracked_cpu *cpu,
						const struct sched_event *event)
{
	struct task *task = cpu->current;
	bool is_current = (task ? task->global_tid : IDLE_TID) == event->other_tid;
	bool is_running_here = task && task->state == TASK_RUNNING && task->cpu == event->cpu;

	if (UNLIKELY(!is_current || !tracker->coverage.is_system_wide))
		trace_coverage__add_switch(&tracker->coverage, event, is_current || !cpu->has_switched);
	if (UNLIKELY(cpu->pending_delay.task) && task)
		resolve_pending_delay(tracker, cpu, is_current || (task->is_target && !task->has_exited));
	if (is_running_here && is_current)
		return task;
	if (is_running_here)
		lose_sight(task);
	if (event->other_tid == IDLE_TID)
		return NULL;
	task = task_table__find_living(&tracker->tasks, event->other_tid);
	if (task->state == TASK_RUNNING)
		lose_sight(task);
	return task;
}

static ALWAYS_INLINE void switch_tasks(struct tracker *tracker, struct tracked_cpu *cpu,
				       const struct sched_event *event)
{
	struct task *previous = find_previous(tracker, cpu, event);
	struct task *next = event->tid == IDLE_TID ? NULL : task_table__find_living(&tracker->tasks, event->tid);

	if (previous) {
		previous->is_target = true;
		task_table__set_name(&tracker->tasks, previous, event, event->previous_name);
		if (UNLIKELY(!previous->has_sample || tracker->settings.reads_cgroups))
			task_table__apply_sample(&tracker->tasks, previous, tracker->events, event);
	}
	if (next)
		task_table__set_name(&tracker->tasks, next, event, event->name);
	TELL(tracker, switching, previous, next, event);
	if (previous)
		switch_out(tracker, previous, event);
	cpu->current = next;
	cpu->has_switched = true;
	if (next)
		switch_in(tracker, next, event, is_selected(tracker, cpu, event->time));
	else
		cpu->last_idle_time = event->time;
}

static ALWAYS_INLINE void wake(struct tracker *tracker, struct task *task, const struct sched_event *event)
{
	task_table__set_name(&tracker->tasks, task, event, event->name);
	TELL(tracker, waking, task, find_current(tracker, event), event);
	if (task->state == TASK_RUNNING) {
		task->has_held_wakeup = true;
	} else if (task->state == TASK_WAITING) {
		task->has_unverified_delay |= task->cpu != event->target_cpu;
	} else {
		task->has_unverified_sleep = task->cpu != event->target_cpu;
		open_delay(task, event->time, event->target_cpu);
		TELL(tracker, queued, task);
	}
}

/* The tracepoints of a fork are hit in the parent, which is therefore a target. */
static struct task *find_child(struct tracker *tracker, const struct sched_event *event)
{
	struct task *child = task_table__find_forked(&tracker->tasks, event->tid);

	child->is_target |= tracker->coverage.inherits_events;
	return child;
}

/* A task's own events are closed when it exits, so a trace of selected tasks lacks its last switch. */
static void apply_exit(struct tracker *tracker, const struct sched_event *event)
{
	struct task_record exit;
	struct task *task = NULL;

	if (record__parse_task(event->record, &exit))
		task = task_table__find_local(&tracker->tasks, exit.tid);
	if (!task || task->state == TASK_DEAD)
		return;
	task->has_exited = true;
	if (!tracker->coverage.lacks_tasks || !task->is_target)
		return;
	end_run(tracker, task, event->cpu, event->time);
	task->state = TASK_DEAD;
	task->since = event->time;
	task->is_newborn = false;
}

static ALWAYS_INLINE void charge(struct tracker *tracker, const struct sched_event *event)
{
	const struct filter *filter = tracker->settings.filter;
	struct task *task = task_table__find(&tracker->tasks, event->tid);
	/* A CPU that wakes a task also brings the target CPU's running task up to date. */
	u32 cpu = task->state == TASK_RUNNING ? (u32)task->cpu : event->cpu;
	u64 runtime = filter->times.count ? filter__overlap(filter, elapsed(event->runtime, event->time), event->time)
					  : event->runtime;

	task_table__set_name(&tracker->tasks, task, event, event->name);
	TELL(tracker, on_runtime, task, event);
	task->has_runtime_events = tracker->has_runtime_events = true;
	task->charged_at = event->time;
	task->is_target |= event->tid == event->other_tid;
	if (tracker->cpus.items[cpu].is_selected && (runtime || !filter->times.count)) {
		struct task_totals *totals = totals_of(tracker, task, cpu);

		totals->runtime += runtime;
		totals->has_run = true;
	}
}

static void migrate(struct tracker *tracker, const struct sched_event *event)
{
	struct task *task = task_table__find_living(&tracker->tasks, event->tid);

	task_table__set_name(&tracker->tasks, task, event, event->name);
	TELL(tracker, migrating, task, find_current(tracker, event), event);
	if (event->target_cpu >= 0 && is_selected(tracker, find_cpu(tracker, (u32)event->target_cpu), event->time))
		totals_of(tracker, task, (u32)event->target_cpu)->nr_migrations++;
	if (task->state != TASK_WAITING)
		return;
	if (tracker->coverage.lacks_cpus) {
		task->has_unverified_delay = !verify_run_queue(tracker, task, event->source_cpu) ||
					     event->target_cpu < 0 ||
					     !tracker->cpus.items[event->target_cpu].has_events;
	}
	move(task, event->target_cpu);
}

/* The lost records could have been about any task. */
static void cross_gap(struct tracker *tracker, struct tracked_cpu *cpu, const struct sched_event *event)
{
	TELL(tracker, losing_track, event);
	for_each_item(other, &tracker->cpus) {
		if (other->pending_delay.task && (other == cpu || other->pending_left_cpu == event->cpu))
			resolve_pending_delay(tracker, other, is_recorded_now(tracker, other->pending_delay.task));
	}
	tracker->nr_set_aside += cpu->doubtful.count;
	for_each_item(delay, &cpu->doubtful)
		TELL(tracker, delay_settled, delay, false);
	cpu->doubtful.count = 0;
	cpu->has_switched = false;
	for_each_item(known, &tracker->tasks.by_global_tid) {
		struct task *task = known->task;

		if (!task)
			continue;

		bool runs_elsewhere = task->state == TASK_RUNNING && task->cpu != event->cpu;

		tracker->nr_set_aside +=
			task->state == TASK_WAITING || (task->state == TASK_SLEEPING && task->has_held_wakeup);
		task->has_held_wakeup = false;
		if (task->state != TASK_DEAD && !runs_elsewhere)
			task->state = TASK_UNSEEN;
	}
}

/* The events of every CPU may have been disabled until `time`. */
static void handle_pause(struct tracker *tracker, u64 time)
{
	tracker->nr_gaps++;
	for (size_t cpu = 0; cpu < tracker->cpus.count; cpu++)
		cross_gap(tracker, &tracker->cpus.items[cpu],
			  &(struct sched_event){ .time = time, .kind = SCHED_GAP, .cpu = (u16)cpu });
}

static void confirm_delays(struct tracker *tracker, struct tracked_cpu *cpu)
{
	for_each_item(delay, &cpu->doubtful)
		count_delay(tracker, delay);
	cpu->doubtful.count = 0;
}

static ALWAYS_INLINE void step(struct tracker *tracker, const struct sched_event *event)
{
	if (UNLIKELY(event->kind == SCHED_THREAD)) {
		task_table__apply_sideband(&tracker->tasks, event);
		return;
	}
	if (UNLIKELY(event->kind == SCHED_EXIT)) {
		apply_exit(tracker, event);
		return;
	}

	struct tracked_cpu *cpu = find_cpu(tracker, event->cpu);

	if (UNLIKELY(!tracker->nr_events++))
		tracker->first_time = event->time;
	else if (UNLIKELY(elapsed(tracker->last_time, event->time) > tracker->coverage.max_event_interval))
		handle_pause(tracker, event->time);
	tracker->last_time = MAX(tracker->last_time, event->time);
	if (UNLIKELY(event->kind == SCHED_GAP)) {
		tracker->nr_gaps++;
		cross_gap(tracker, cpu, event);
		return;
	}
	if (UNLIKELY(!cpu->has_events)) {
		cpu->has_events = true;
		trace_coverage__add_cpu(&tracker->coverage);
	}
	if (UNLIKELY(cpu->doubtful.count))
		confirm_delays(tracker, cpu);
	if (event->kind == SCHED_SWITCH)
		switch_tasks(tracker, cpu, event);
	else if (event->tid == IDLE_TID)
		return;
	else if (event->kind == SCHED_RUNTIME)
		charge(tracker, event);
	else if (event->kind == SCHED_WAKEUP)
		wake(tracker, task_table__find_living(&tracker->tasks, event->tid), event);
	else if (event->kind == SCHED_WAKEUP_NEW)
		wake(tracker, find_child(tracker, event), event);
	else if (event->kind == SCHED_FORK)
		task_table__set_name(&tracker->tasks, find_child(tracker, event), event, event->name);
	else
		migrate(tracker, event);
}

static struct error *commit(struct sink *sink, const struct buffer *outputs, size_t nr_outputs)
{
	struct tracker *tracker = CONTAINER_OF(sink, struct tracker, sink);
	struct error *error = NULL;

	task_table__read_local_ids(&tracker->tasks, tracker->events, outputs, nr_outputs);
	for (size_t i = 0; i < nr_outputs && !error; i++) {
		const struct sched_event *events = (const void *)outputs[i].items;

		for (size_t at = 0; at < outputs[i].count / sizeof(*events); at++)
			step(tracker, &events[at]);
		if (tracker->observer.pausing)
			error = tracker->observer.pausing(tracker->settings.observer);
	}
	task_table__copy_names(&tracker->tasks);
	return error;
}

static struct error *process(struct sink *sink, struct slice *slice)
{
	return sched_decoder__decode(CONTAINER_OF(sink, struct tracker, sink)->decoder, slice);
}

struct error *tracker__init(struct tracker *tracker, struct analysis *analysis, const struct tracker_settings *settings)
{
	static const struct filter everything;

	tracker->sink =
		(struct sink){ .needs_order = true,
			       .process = process,
			       .is_quick = !settings->annotator,
			       .commit = commit,
			       .machine = settings->annotator || settings->reads_cgroups ? analysis->machine : NULL };
	tracker->settings = *settings;
	tracker->settings.filter = settings->filter ? settings->filter : &everything;
	tracker->events = &analysis->recording->events;
	if (settings->observer)
		tracker->observer = *settings->observer;
	if (settings->annotator)
		settings->annotator->machine = analysis->machine;

	struct error *unusable = sched_decoder__new(analysis->recording, settings->annotator, &tracker->decoder);

	if (unusable)
		return error__first(analysis__conclude(analysis), unusable);
	trace_coverage__init(&tracker->coverage, analysis->recording);
	return NULL;
}

static void settle_runtime(const struct task *task, struct task_totals *totals)
{
	if (!task->has_runtime_events)
		totals->runtime = totals->switched_runtime;
}

void tracker__settle(struct tracker *tracker)
{
	for_each_item(cpu, &tracker->cpus) {
		if (cpu->pending_delay.task)
			resolve_pending_delay(tracker, cpu, is_recorded_now(tracker, cpu->pending_delay.task));
	}
	for_each_item(cpu, &tracker->cpus)
		confirm_delays(tracker, cpu);
	for_each_item(task, &tracker->tasks)
		settle_runtime(*task, &(*task)->totals);
	for_each_item(part, &tracker->by_cpu)
		settle_runtime(tracker->tasks.items[part->key.task], &part->totals);
}

struct error *tracker__run(struct tracker *tracker, struct analysis *analysis, const struct tracker_settings *settings)
{
	TRY(tracker__init(tracker, analysis, settings));

	struct error *error = analysis__run(analysis, &tracker->sink);

	/* Also after an error, so that the observer releases its note of each delay. */
	tracker__settle(tracker);
	if (!error && !tracker->nr_events)
		return error__first(analysis__conclude(analysis), sched_decoder__no_events(analysis->recording));
	return error;
}

char *tracker__describe_loss(const struct tracker *tracker)
{
	AUTO_BUFFER(text);

	if (tracker->nr_gaps)
		buffer__format(&text, "%" PRIu64 " delay%s set aside, because records were lost in %" PRIu64 " place%s",
			       tracker->nr_set_aside, tracker->nr_set_aside == 1 ? "" : "s", tracker->nr_gaps,
			       tracker->nr_gaps == 1 ? "" : "s");
	if (trace_coverage__is_partial(&tracker->coverage))
		buffer__format(&text,
			       "%sonly %s were recorded, so delays, runs and sleeps whose start or end is missing "
			       "are not counted. 'prof sched record' records all of them.",
			       text.count ? "; " : "", trace_coverage__describe(&tracker->coverage));
	return text.count ? memory__copy_string(buffer__text(&text)) : NULL;
}

void tracker__warn_if_partial(const struct tracker *tracker)
{
	AUTO_FREE char *loss = tracker__describe_loss(tracker);

	if (trace_coverage__is_partial(&tracker->coverage))
		notice__post(NOTICE_LOSS, "%s", loss);
}

struct error *tracker__check_delays(const struct tracker *tracker, const struct recording *recording)
{
	if (tracker->nr_delays || !trace_coverage__is_partial(&tracker->coverage))
		return NULL;
	return error__new("no delay can be measured in %s, which has the switches of only %s. "
			  "Record the whole system with 'prof sched record -- COMMAND'.",
			  recording->name, trace_coverage__describe(&tracker->coverage));
}

static void free_totals_by_cpu(struct tracker *tracker)
{
	for_each_item(part, &tracker->by_cpu)
		distribution__free(&part->totals.delays);
	table__free(&tracker->by_cpu);
}

void tracker__start_afresh(struct tracker *tracker)
{
	free_totals_by_cpu(tracker);
	task_table__remove_dead(&tracker->tasks);
	*tracker = (struct tracker){ .sink = tracker->sink,
				     .settings = tracker->settings,
				     .tasks = tracker->tasks,
				     .coverage = tracker->coverage,
				     .cpus = tracker->cpus,
				     .events = tracker->events,
				     .decoder = tracker->decoder };
	for_each_item(cpu, &tracker->cpus)
		cpu->current = NULL;
	for_each_item(task, &tracker->tasks) {
		if ((*task)->state == TASK_RUNNING)
			tracker->cpus.items[(*task)->cpu].current = *task;
	}
}

void tracker__free(struct tracker *tracker)
{
	free_totals_by_cpu(tracker);
	task_table__free(&tracker->tasks);
	for_each_item(cpu, &tracker->cpus)
		vector__free(&cpu->doubtful);
	vector__free(&tracker->cpus);
	sched_decoder__free(tracker->decoder);
}
