#include "util/sched/replay-plan.h"

#include "util/base/clock.h"

#define BY_INTERRUPT UINT64_MAX
#define NOT_REPLAYED SIZE_MAX
#define STOPPER_PREFIX "migration/"
#define DEFAULT_PRIORITY 120 /* the kernel's, for the nice value 0 */
/* Of the tasks' CPU time: the tolerance of a replay. */
#define MAX_UNACCOUNTED_PERCENT 10
/* From a wakeup until the waker leaves the CPU. */
#define MAX_HANDOFF_TIME (200 * NSEC_PER_USEC)
/* From a wakeup until the switch of a wakeup preemption. */
#define MAX_PREEMPTION_TIME (50 * NSEC_PER_USEC)
/* A task is CPU-bound once it has run for this long with no sleep. */
#define CPU_BOUND_TIME (5 * NSEC_PER_MSEC)
/* How long after such a task's switch-out it is taken to be still queued. */
#define CPU_BOUND_QUEUE_TIME (20 * NSEC_PER_MSEC)
/* A stay on a CPU is long from this CPU time, or this number of runs. */
#define LONG_STAY_TIME (5 * NSEC_PER_MSEC)
#define LONG_STAY_RUNS 20

static struct replay_plan *plan_of(struct task_observer *observer)
{
	return CONTAINER_OF(observer, struct replay_plan, observer);
}

/* Until the trace shows a task running, it has slept since the trace began. Moves the other tasks' entries. */
static struct replay_task *entry_of(struct replay_plan *plan, const struct task *task)
{
	while (plan->tasks.count <= task->index)
		vector__push(&plan->tasks, (struct replay_task){ .task = plan->tracker.tasks.items[plan->tasks.count],
								 .first_cpu = NO_CPU,
								 .stay.cpu = NO_CPU,
								 .is_asleep = true,
								 .asleep_since = plan->tracker.first_time });
	return &plan->tasks.items[task->index];
}

static void add_step(struct replay_task *entry, enum step_kind kind, u64 argument, u64 cpu_time)
{
	u64 earlier = entry->steps.count ? vector__last(&entry->steps)->cpu_time : 0;

	entry->is_woken = false;
	vector__push(&entry->steps, (struct step){ .cpu_time = MAX(cpu_time, earlier),
						   .argument = argument,
						   .kind = (u8)kind,
						   .cpu = NO_CPU });
}

/* A thread that yields to a CPU-bound one loses a whole time slice, which its task did not. */
static bool may_give_up_cpu(struct replay_plan *plan, const struct sched_event *event)
{
	return event->time >= *vector__at(&plan->cpu_bound_until, event->cpu);
}

static void fall_asleep(struct replay_task *entry, u64 now)
{
	entry->is_asleep = true;
	entry->asleep_since = now;
	entry->cpu_time_asleep = task__cpu_time(entry->task, now);
}

static void end_sleep(struct replay_plan *plan, struct replay_task *entry, u64 wakeup, u64 now)
{
	size_t nr_steps = entry->steps.count;

	if (wakeup != BY_INTERRUPT)
		plan->wakeups.items[wakeup].sleep = elapsed(entry->asleep_since, now);
	if (wakeup != BY_INTERRUPT)
		add_step(entry, STEP_WAIT, wakeup, entry->cpu_time_asleep);
	else if (now > entry->asleep_since)
		add_step(entry, STEP_SLEEP, now - entry->asleep_since, entry->cpu_time_asleep);
	entry->is_woken = entry->steps.count > nr_steps;
	entry->woken_at = now;
	entry->is_asleep = entry->has_early_wakeup = false;
}

/*
 * A task that acts while it is thought to sleep was running when the trace began, or its wakeup was lost. It has been
 * running for as long as it has been charged since it fell asleep.
 */
static struct replay_task *running_entry_of(struct replay_plan *plan, const struct task *task, u64 now)
{
	struct replay_task *entry = entry_of(plan, task);

	if (!entry->is_asleep)
		return entry;
	u64 ran = task__cpu_time(task, now) - MIN(task__cpu_time(task, now), entry->cpu_time_asleep);

	end_sleep(plan, entry, BY_INTERRUPT, now - MIN(now, ran));
	return entry;
}

/*
 * A reply to a task that is not asleep wakes nothing, and so leaves no event. If `server` goes to sleep without waking
 * the task that woke it, that task is taken to need the result of this run before it wakes `server` again. Otherwise a
 * thread that is not preempted as its task was would give all its wakeups at once.
 */
static void infer_reply(struct replay_plan *plan, struct replay_task *server)
{
	const struct task *client = server->requester;

	if (!client || (client->state != TASK_WAITING && client->state != TASK_RUNNING))
		return;

	struct pending_reply_key key = { .client = client->index, .server = server->task->index };
	struct pending_reply *reply = table__intern(&plan->replies, &key);

	reply->is_pending = true;
	reply->wakeup = plan->wakeups.count;
	vector__push(&plan->wakeups,
		     (struct planned_wakeup){ .waker = key.server, .woken = key.client, .is_inferred = true });
	add_step(server, STEP_WAKE, reply->wakeup, server->cpu_time_asleep);
}

static void add_wait_for_reply(struct replay_plan *plan, struct replay_task *client, const struct task *server,
			       const struct sched_event *event)
{
	struct pending_reply_key key = { .client = client->task->index, .server = server->index };
	struct pending_reply *reply = table__find(&plan->replies, &key);

	if (!reply || !reply->is_pending)
		return;
	reply->is_pending = false;
	add_step(client, STEP_WAIT, reply->wakeup, task__cpu_time(client->task, event->time));
	vector__last(&client->steps)->yields_if_early = may_give_up_cpu(plan, event);
}

/* Adds the step with which `waker` wakes `task`, and returns the number of that wakeup. */
static u64 add_wakeup(struct replay_plan *plan, const struct task *waker, const struct task *task,
		      const struct sched_event *event)
{
	struct replay_task *entry = running_entry_of(plan, waker, event->time);
	u64 wakeup = plan->wakeups.count;

	if (entry->requester == task)
		entry->requester = NULL;
	add_wait_for_reply(plan, entry, task, event);
	vector__push(&plan->wakeups, (struct planned_wakeup){ .waker = waker->index,
							      .woken = task->index,
							      .is_fork = event->kind == SCHED_WAKEUP_NEW });
	add_step(entry, STEP_WAKE, wakeup, task__cpu_time(waker, event->time));
	vector__last(&entry->steps)->yields_if_early = task->state == TASK_SLEEPING && may_give_up_cpu(plan, event);
	return wakeup;
}

/*
 * The kernel charges a task that is woken on an idle CPU from before its switch-in, and does not charge stolen time. So
 * the steps since the last runtime event, which were timed forwards from the switch-in, are timed backwards from
 * `event`.
 */
static void retime_steps(struct task_observer *observer, struct task *task, const struct sched_event *event)
{
	struct replay_task *entry = entry_of(plan_of(observer), task);
	u64 estimate = task__cpu_time(task, event->time), charged = task->totals.runtime + event->runtime;

	for (size_t i = entry->nr_charged_steps; i < entry->steps.count && task->state == TASK_RUNNING; i++) {
		struct step *step = &entry->steps.items[i];

		step->cpu_time = MAX(elapsed(elapsed(step->cpu_time, estimate), charged), i ? step[-1].cpu_time : 0);
	}
	entry->nr_charged_steps = entry->steps.count;
}

static void waking(struct task_observer *observer, struct task *task, struct task *waker,
		   const struct sched_event *event)
{
	struct replay_plan *plan = plan_of(observer);
	u64 wakeup = BY_INTERRUPT;

	if (task->state == TASK_WAITING)
		return;
	if (waker == task || event->in_interrupt)
		waker = NULL;
	if (waker)
		wakeup = add_wakeup(plan, waker, task, event);

	struct replay_task *entry = entry_of(plan, task);

	entry->requester = waker;
	if (task->state == TASK_UNSEEN && !entry->is_asleep)
		fall_asleep(entry, MAX(MAX(task->since, task->charged_at), plan->tracker.first_time));
	if (entry->is_asleep) {
		end_sleep(plan, entry, wakeup, event->time);
	} else {
		entry->has_early_wakeup = true;
		entry->early_wakeup = wakeup;
	}
}

static void end_stay(struct replay_task *entry, u64 cpu_time)
{
	const struct cpu_stay *stay = &entry->stay;

	if (stay->step_number && !stay->is_pull)
		entry->steps.items[stay->step_number - 1].is_long_stay =
			stay->nr_runs >= LONG_STAY_RUNS || elapsed(stay->initial_cpu_time, cpu_time) >= LONG_STAY_TIME;
}

/* Notes that the task runs on `cpu` from the point of its program at which it has used `cpu_time`. */
static void place_run(struct replay_task *entry, s32 cpu, u64 cpu_time)
{
	if (entry->stay.cpu == cpu)
		return;
	end_stay(entry, cpu_time);
	entry->stay = (struct cpu_stay){ .cpu = cpu, .initial_cpu_time = cpu_time };
	if (entry->first_cpu == NO_CPU) {
		entry->first_cpu = cpu;
		return;
	}
	if (!entry->is_woken) {
		add_step(entry, STEP_MIGRATE, 0, cpu_time);
		entry->stay.is_pull = !entry->was_stopped;
	}
	vector__last(&entry->steps)->cpu = (s16)cpu;
	entry->stay.step_number = entry->steps.count;
}

static bool is_stopper(const struct task *task)
{
	size_t size = 0;
	const char *name = task ? task__name_now(task, &size) : "";

	return size > strlen(STOPPER_PREFIX) && !memcmp(name, STOPPER_PREFIX, strlen(STOPPER_PREFIX));
}

static void switch_out(struct replay_plan *plan, struct task *task, const struct task *next,
		       const struct sched_event *event)
{
	struct replay_task *entry = running_entry_of(plan, task, event->time);

	/* The CPU is new only if the switch-in is not in the trace. */
	place_run(entry, event->cpu, entry->steps.count ? vector__last(&entry->steps)->cpu_time : 0);
	entry->stay.nr_runs++;
	entry->was_stopped = is_stopper(next);
	/* The priority is 0 if the format lacks the field. */
	entry->nice = event->priority ? event->priority - DEFAULT_PRIORITY : 0;
	entry->is_woken = false;
	if (event->departure == DEPARTS_RUNNABLE &&
	    elapsed(entry->cpu_time_asleep, task__cpu_time(task, event->time)) >= CPU_BOUND_TIME)
		*vector__at(&plan->cpu_bound_until, event->cpu) = event->time + CPU_BOUND_QUEUE_TIME;
	if (event->departure != DEPARTS_ASLEEP)
		return;
	fall_asleep(entry, event->time);
	infer_reply(plan, entry);
	entry->requester = NULL;
}

/* Notes whether the wakeup that ends the last step of `woken` preempted `previous`, the task that leaves in `event`. */
static void classify_wakeup(struct replay_plan *plan, struct replay_task *woken, const struct task *previous,
			    const struct sched_event *event)
{
	struct step *wait = vector__last(&woken->steps);
	u64 delay = elapsed(woken->woken_at, event->time);
	bool is_waker = previous == woken->requester, is_involuntary = event->departure == DEPARTS_RUNNABLE;

	if (is_waker && !is_involuntary && delay <= MAX_HANDOFF_TIME) {
		wait->is_nonpreempting = true;
		return;
	}
	if (!may_give_up_cpu(plan, event))
		return;
	wait->is_nonpreempting = !is_involuntary || delay > MAX_PREEMPTION_TIME;
	if (wait->is_nonpreempting || !is_waker)
		return;

	struct step *wake = vector__last(&plan->tasks.items[previous->index].steps);

	wake->is_preempted = wake->kind == STEP_WAKE && wake->argument == wait->argument;
}

static void switch_in(struct replay_plan *plan, struct task *task, const struct task *previous,
		      const struct sched_event *event)
{
	struct replay_task *entry = entry_of(plan, task);

	if (entry->is_asleep)
		end_sleep(plan, entry, entry->has_early_wakeup ? entry->early_wakeup : BY_INTERRUPT, event->time);
	if (entry->is_woken && previous && vector__last(&entry->steps)->kind == STEP_WAIT)
		classify_wakeup(plan, entry, previous, event);
	place_run(entry, event->cpu, task__cpu_time(task, event->time));
	entry->has_early_wakeup = entry->is_woken = false;
	entry->nr_charged_steps = entry->steps.count;
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	if (previous)
		switch_out(plan_of(observer), previous, next, event);
	if (next)
		switch_in(plan_of(observer), next, previous, event);
}

static void end_program(struct replay_plan *plan, const struct task *task)
{
	/* Where the kernel charges tasks, one that seems to run on uncharged has left unseen. */
	u64 charged_until = plan->tracker.has_runtime_events ? 0 : plan->tracker.last_time;
	struct replay_task *entry = entry_of(plan, task);

	if (entry->is_asleep && task__cpu_time(task, charged_until) > entry->cpu_time_asleep)
		running_entry_of(plan, task, MAX(task->charged_at, entry->asleep_since));
	add_step(entry, STEP_END, 0, task__cpu_time(task, charged_until));
	end_stay(entry, task__cpu_time(task, charged_until));
}

static bool is_replayed(const struct replay_plan *plan, u32 task_index)
{
	return plan->tasks.items[task_index].plan_index != NOT_REPLAYED;
}

/* Turns a STEP_WAIT or STEP_WAKE into what it must be, now that it is known which tasks are replayed. */
static void resolve_wakeup(struct replay_plan *plan, struct step *step)
{
	const struct planned_wakeup *wakeup = &plan->wakeups.items[step->argument];
	struct replay_task *woken = &plan->tasks.items[wakeup->woken];

	if (step->kind == STEP_WAIT) {
		plan->nr_sleeps += !wakeup->is_inferred;
		if (!is_replayed(plan, wakeup->waker)) {
			step->kind = STEP_SLEEP;
			step->argument = wakeup->sleep;
		}
	} else if (!is_replayed(plan, wakeup->woken)) {
		step->yields_if_early = step->is_preempted = false;
	} else {
		plan->nr_wakeups += !wakeup->is_inferred;
		/* A thread can have only one creator, whatever the trace says. */
		if (wakeup->is_fork && woken->steps.items[0].kind == STEP_WAIT &&
		    woken->steps.items[0].argument == step->argument) {
			woken->is_forked = true;
			step->kind = STEP_FORK;
			step->argument = woken->plan_index;
		}
	}
}

/* Cuts a task's ties to those that are left out, and counts what it does. */
static void keep_task(struct replay_plan *plan, struct replay_task *entry)
{
	const struct task *task = entry->task;
	u64 cpu_time = 0, end = task->state == TASK_RUNNING && !plan->tracker.has_runtime_events
					? plan->tracker.last_time
					: MAX(task->since, task->charged_at);

	for_each_item(step, &entry->steps) {
		plan->nr_runs += step->cpu_time > cpu_time;
		plan->nr_sleeps += step->kind == STEP_SLEEP;
		if (step->kind == STEP_WAIT || step->kind == STEP_WAKE)
			resolve_wakeup(plan, step);
		cpu_time = step->cpu_time;
	}
	plan->cpu_time += cpu_time;
	plan->delay += task->totals.total_delay;
	plan->nr_delays += task->totals.nr_delays;
	plan->span = MAX(plan->span, elapsed(plan->tracker.first_time, end));
}

static struct error *check_coverage(const struct replay_plan *plan, const struct recording *recording)
{
	const struct tracker *tracker = &plan->tracker;

	if (tracker->coverage.lacks_tasks && tracker->unaccounted_time > plan->cpu_time / 100 * MAX_UNACCOUNTED_PERCENT)
		return error__new("%s has the switches of only %s, which do not tell for how long they ran. "
				  "Record the whole system with 'prof sched record -- COMMAND'.",
				  recording->name, trace_coverage__describe(&tracker->coverage));
	tracker__warn_if_partial(tracker);
	return NULL;
}

struct error *replay_plan__build(struct replay_plan *plan, struct analysis *analysis, const struct filter *filter)
{
	size_t nr_kept = 0;

	plan->observer = (struct task_observer){ .waking = waking, .switching = switching, .on_runtime = retime_steps };
	TRY(tracker__run(&plan->tracker, analysis, &(struct tracker_settings){ .observer = &plan->observer }));
	for_each_item(task, &plan->tracker.tasks)
		end_program(plan, *task);
	for_each_item(entry, &plan->tasks) {
		const struct task *task = entry->task;
		/* One that was only forked or moved has nothing to do. */
		bool has_steps = entry->steps.count > 1 || task->totals.has_run;

		entry->plan_index = NOT_REPLAYED;
		if (has_steps && tracker__covers_task(&plan->tracker, task) && task__is_selected(task, filter))
			entry->plan_index = nr_kept++;
	}
	for_each_item(entry, &plan->tasks) {
		if (entry->plan_index != NOT_REPLAYED)
			keep_task(plan, entry);
	}
	for_each_item(entry, &plan->tasks) {
		if (entry->plan_index != NOT_REPLAYED)
			plan->tasks.items[entry->plan_index] = *entry;
		else
			vector__free(&entry->steps);
	}
	plan->tasks.count = nr_kept;
	plan->nr_wakeup_numbers = plan->wakeups.count;
	vector__free(&plan->wakeups);
	if (!nr_kept)
		return error__new("no task in %s is left to replay. See 'prof sched latency -p'.",
				  analysis->recording->name);
	return check_coverage(plan, analysis->recording);
}

void replay_plan__free(struct replay_plan *plan)
{
	for_each_item(entry, &plan->tasks)
		vector__free(&entry->steps);
	vector__free(&plan->wakeups);
	table__free(&plan->replies);
	vector__free(&plan->cpu_bound_until);
	vector__free(&plan->tasks);
	tracker__free(&plan->tracker);
}
