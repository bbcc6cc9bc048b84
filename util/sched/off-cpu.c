#include "util/sched/off-cpu.h"

#include "util/base/notice.h"
#include "util/capture/synthesize.h"
#include "util/sched/tracker.h"

/* The workers go on adding to the fold meanwhile, so the time is gathered apart. */
struct credit {
	struct credit_key {
		u64 ticket, state;
	} key;
	u64 nr_sleeps, time;
};

struct sleep {
	struct credit_key key; /* with no ticket while the task is not asleep */
	u64 since;
};

struct off_cpu {
	struct fold *fold;
	bool is_of_command; /* whose tasks have an event of their own */
	struct tracker tracker;
	struct task_observer observer;
	struct stack_annotator annotator;
	VECTOR(struct sleep) by_task;
	TABLE(struct credit) credits;
	u64 nr_unmeasured; /* sleeps whose end is not in the trace */
};

struct error *off_cpu__prepare(struct recording *recording)
{
	const struct event *switches = sched_decoder__switch_event(recording);

	if (!switches)
		return error__new("%s has no scheduler events. Record them with 'prof sched record -g -- COMMAND'.",
				  recording->name);
	if (!event__has(switches, PERF_SAMPLE_CALLCHAIN))
		notice__post(NOTICE_WARNING, "%s does not say where tasks slept. Record with 'prof sched record -g'.",
			     recording->name);
	event__rename(recording->events.items[switches->index], OFF_CPU_EVENT);
	return NULL;
}

static u64 take_ticket(struct stack_annotator *annotator, struct slice *slice, struct resolver *resolver,
		       const struct event *event, const struct sample *sample)
{
	const struct off_cpu *off_cpu = CONTAINER_OF(annotator, struct off_cpu, annotator);

	return off_cpu->is_of_command && !event->replaced
		       ? 0
		       : fold__reserve(off_cpu->fold, slice->worker, resolver, event, sample);
}

static void end_sleep(struct off_cpu *off_cpu, struct sleep *sleep, u64 now)
{
	u64 time = sleep->key.ticket ? filter__overlap(off_cpu->fold->settings.filter, sleep->since, now) : 0;

	if (time) {
		struct credit *credit = table__intern(&off_cpu->credits, &sleep->key);

		credit->nr_sleeps++;
		credit->time += time;
	}
	sleep->key.ticket = 0;
}

static void discard_sleep(struct off_cpu *off_cpu, struct sleep *sleep)
{
	off_cpu->nr_unmeasured += sleep->key.ticket != 0;
	sleep->key.ticket = 0;
}

/* `event` wakes `task` or switches it in. */
static void close_sleep(struct off_cpu *off_cpu, const struct task *task, const struct sched_event *event)
{
	struct sleep *sleep = vector__at(&off_cpu->by_task, task->index);

	if (tracker__verify_off_cpu_interval(&off_cpu->tracker, task, event))
		end_sleep(off_cpu, sleep, event->time);
	else
		discard_sleep(off_cpu, sleep);
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	struct off_cpu *off_cpu = CONTAINER_OF(observer, struct off_cpu, observer);
	bool is_counted = event->departure == DEPARTS_ASLEEP && off_cpu->tracker.cpus.items[event->cpu].is_selected;

	/* Where it had not been seen to wake, the end of its last sleep is not known. */
	if (previous) {
		struct sleep *sleep = vector__at(&off_cpu->by_task, previous->index);

		discard_sleep(off_cpu, sleep);
		*sleep = (struct sleep){ .key = { .ticket = is_counted ? event->note : 0, .state = (u8)event->state },
					 .since = event->time };
	}
	/* With a wakeup held, all that time was a delay. */
	if (next && next->has_held_wakeup)
		vector__at(&off_cpu->by_task, next->index)->key.ticket = 0;
	else if (next)
		close_sleep(off_cpu, next, event);
}

static void waking(struct task_observer *observer, struct task *task, struct task *current,
		   const struct sched_event *event)
{
	close_sleep(CONTAINER_OF(observer, struct off_cpu, observer), task, event);
}

static void losing_track(struct task_observer *observer, const struct sched_event *event)
{
	for_each_item(sleep, &CONTAINER_OF(observer, struct off_cpu, observer)->by_task)
		sleep->key.ticket = 0;
}

/* In a partial trace, or after its EXIT record, a task that seems to sleep at the end may have run since. */
static void close_last_sleeps(struct off_cpu *off_cpu)
{
	const struct tracker *tracker = &off_cpu->tracker;

	for_each_item(task, &tracker->tasks) {
		struct sleep *sleep = vector__at(&off_cpu->by_task, (*task)->index);

		if (trace_coverage__is_partial(&tracker->coverage) || (*task)->has_exited)
			discard_sleep(off_cpu, sleep);
		else
			end_sleep(off_cpu, sleep, tracker->last_time);
	}
}

/* Tasks outside the recorder's pid namespace have no COMM records, so their names come from the tracepoints. */
static struct error *name_external_tasks(const struct tracker *tracker, struct machine *machine)
{
	AUTO_BUFFER(record);

	for_each_item(item, &tracker->tasks) {
		const struct task *task = *item;

		if (task->tid >= 0)
			continue;
		record.count = 0;
		synthesize__name(machine->recording->events.items[0], task->tid, task->tid, task->name, &record);
		TRY(machine__apply(machine, (const u8 *)record.items, tracker->last_time));
	}
	return NULL;
}

static struct error *check_coverage(const struct off_cpu *off_cpu, const struct recording *recording)
{
	const struct trace_coverage *coverage = &off_cpu->tracker.coverage;

	if (trace_coverage__is_partial(coverage) && off_cpu->nr_unmeasured && !off_cpu->credits.count)
		return error__new("no sleep can be measured in %s, which has the switches of only %s. "
				  "Record the whole system with 'prof sched record -g -- COMMAND'.",
				  recording->name, trace_coverage__describe(coverage));
	tracker__warn_if_partial(&off_cpu->tracker);
	return NULL;
}

struct error *off_cpu__run(struct fold *fold, struct analysis *analysis)
{
	struct off_cpu off_cpu = {
		.fold = fold,
		.observer = { .switching = switching, .waking = waking, .losing_track = losing_track },
		.annotator.annotate = take_ticket
	};

	for_each_item(event, &analysis->recording->events)
		off_cpu.is_of_command |= (*event)->replaced != NULL;

	struct error *error = tracker__run(&off_cpu.tracker, analysis,
					   &(struct tracker_settings){ .filter = fold->settings.filter,
								       .observer = &off_cpu.observer,
								       .annotator = &off_cpu.annotator });

	close_last_sleeps(&off_cpu);
	if (!error)
		error = check_coverage(&off_cpu, analysis->recording);
	if (!error)
		error = name_external_tasks(&off_cpu.tracker, analysis->machine);
	for_each_item(credit, &off_cpu.credits)
		fold__credit(fold, credit->key.ticket, (char)credit->key.state, credit->nr_sleeps, credit->time);
	vector__free(&off_cpu.by_task);
	table__free(&off_cpu.credits);
	tracker__free(&off_cpu.tracker);
	return error;
}
