#include "util/sched/timehist.h"

#include "util/base/text.h"

/* One worker's texts of call chains. Equal texts from different workers are told alike by the reader. */
struct chain_namer {
	_Alignas(CACHE_LINE) struct interner texts;
	struct buffer scratch;
};

static struct timehist *timehist_of(struct task_observer *observer)
{
	return CONTAINER_OF(observer, struct timehist, observer);
}

static u64 name_chain(struct stack_annotator *annotator, struct slice *slice, struct resolver *resolver,
		      const struct event *event, const struct sample *sample)
{
	struct timehist *timehist = CONTAINER_OF(annotator, struct timehist, annotator);
	struct chain_namer *namer = &timehist->namers[slice->worker];

	namer->scratch.count = 0;
	for (struct callchain_walk walk = callchain__start(sample, timehist->settings.max_stack);
	     callchain__next(&walk);) {
		struct location location = resolver__locate(resolver, walk.cpumode, walk.address);
		const struct symbol *symbol = object_store__find_symbol(&resolver->machine->objects, location.object,
									location.address, walk.is_return);

		buffer__add_text(&namer->scratch, namer->scratch.count ? " <- " : "");
		buffer__add_text(&namer->scratch, symbol ? symbol->name : "[unknown]");
	}
	return (uintptr_t)interner__string(&namer->texts, buffer__text(&namer->scratch));
}

static const char *chain_of(const struct sched_event *event)
{
	return (const char *)(uintptr_t)event->note; // NOLINT(performance-no-int-to-ptr)
}

static void add_run(struct run_stats *stats, u64 length, bool is_measured)
{
	stats->count++;
	if (!is_measured)
		return;
	stats->min = stats->measured.count ? MIN(stats->min, length) : length;
	stats->max = MAX(stats->max, length);
	stats->total += length;
	spread__add(&stats->measured, (double)length);
}

static bool selects_task(struct timehist *timehist, const struct task *task)
{
	const struct filter *filter = timehist->settings.filter;

	if (!task)
		return !filter->pids.count && !filter->tids.count && !filter->comms.count &&
		       !timehist->settings.priorities.count;
	return task__is_selected(task, filter) &&
	       id_set__selects(&timehist->settings.priorities, vector__at(&timehist->tasks, task->index)->priority);
}

static void count_task_run(struct timehist *timehist, const struct timehist_line *line, bool is_measured)
{
	struct timehist_task *entry = &timehist->tasks.items[line->task->index];

	add_run(&entry->stats, line->run, is_measured);
	entry->stats.delay += line->delay;
	*(entry->left_state == 'R'   ? &entry->stats.preempted
	  : entry->left_state == 'D' ? &entry->stats.iowait
				     : &entry->stats.sleep) += line->wait;
}

static void count_idle_run(struct timehist *timehist, const struct timehist_cpu *cpu, const struct timehist_line *line)
{
	struct idle_chain_key key = { .cpu = line->event->cpu, .chain = (uintptr_t)cpu->chain_before_idle };

	add_run(&timehist->tasks.items[cpu->before_idle->index].stats, line->run, true);
	if (!cpu->chain_before_idle)
		return;

	struct idle_chain *chain = table__intern(&timehist->idle_chains, &key);

	chain->text = cpu->chain_before_idle;
	chain->time += line->run;
	chain->count++;
}

static void take_run(struct timehist *timehist, struct timehist_cpu *cpu, struct timehist_line *line, bool is_measured)
{
	timehist->first_time = MIN(timehist->first_time, line->event->time);
	timehist->last_time = MAX(timehist->last_time, line->event->time);
	cpu->is_seen = true;
	cpu->idle += line->task ? 0 : line->run;
	if (!timehist->settings.is_about_idle) {
		if (!selects_task(timehist, line->task))
			return;
		if (line->task)
			count_task_run(timehist, line, is_measured);
	} else if (line->task) {
		if (line->other || !selects_task(timehist, line->task))
			return;
		line->wait = line->delay = line->run = line->pre_migration = 0;
	} else {
		if (!selects_task(timehist, is_measured ? cpu->before_idle : NULL))
			return;
		if (is_measured && cpu->before_idle)
			count_idle_run(timehist, cpu, line);
	}
	if (timehist->show)
		timehist->show(timehist, line);
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	struct timehist *timehist = timehist_of(observer);
	const struct filter *filter = timehist->settings.filter;
	const struct tracked_cpu *tracked = &timehist->tracker.cpus.items[event->cpu];
	struct timehist_cpu *cpu = vector__at(&timehist->cpus, event->cpu);
	struct timehist_task *entry = previous ? vector__at(&timehist->tasks, previous->index) : NULL;
	struct timehist_line line = { .event = event, .task = previous, .other = next, .chain = chain_of(event) };
	bool is_measured =
		tracked->has_switched && tracked->current == previous && (!previous || previous->state == TASK_RUNNING);
	u64 left_at = entry ? entry->left_at : cpu->idle_left_at;

	if (entry)
		entry->priority = event->priority;
	if (is_measured) {
		line.run = filter__overlap(filter, cpu->switched_at, event->time);
		line.wait = left_at ? elapsed(left_at, cpu->switched_at) : 0;
		line.delay = entry ? entry->delay : 0;
		line.pre_migration = entry ? entry->pre_migration : 0;
	}
	if (tracked->is_selected && (line.run || filter__selects_time(filter, event->time)))
		take_run(timehist, cpu, &line, is_measured);
	if (previous) {
		entry = vector__at(&timehist->tasks, previous->index);
		entry->left_at = event->time;
		entry->left_state = event->state;
		entry->delay = entry->pre_migration = 0;
	} else {
		cpu->idle_left_at = event->time;
	}
	if (next && !tracker__verify_off_cpu_interval(&timehist->tracker, next, event))
		vector__at(&timehist->tasks, next->index)->left_at = 0;
	cpu->switched_at = event->time;
	cpu->before_idle = previous;
	cpu->chain_before_idle = line.chain;
}

static void delay_closed(struct task_observer *observer, struct delay *delay)
{
	struct timehist_task *entry = vector__at(&timehist_of(observer)->tasks, delay->task->index);

	entry->delay = elapsed(delay->start, delay->end);
	entry->pre_migration = elapsed(delay->start, entry->migrated_at);
}

static bool selects_event(struct timehist *timehist, const struct task *task, const struct task *current,
			  const struct sched_event *event)
{
	return timehist->tracker.cpus.items[event->cpu].is_selected &&
	       filter__selects_time(timehist->settings.filter, event->time) &&
	       (selects_task(timehist, task) || (current && selects_task(timehist, current)));
}

static void waking(struct task_observer *observer, struct task *task, struct task *current,
		   const struct sched_event *event)
{
	struct timehist *timehist = timehist_of(observer);

	if (selects_event(timehist, task, current, event))
		timehist->show(timehist, &(struct timehist_line){ .event = event, .task = current, .other = task });
}

static void migrating(struct task_observer *observer, struct task *task, struct task *current,
		      const struct sched_event *event)
{
	struct timehist *timehist = timehist_of(observer);

	vector__at(&timehist->tasks, task->index)->migrated_at = event->time;
	if (!selects_event(timehist, task, current, event))
		return;
	timehist->tasks.items[task->index].stats.nr_migrations++;
	if (timehist->show && timehist->settings.shows_migrations)
		timehist->show(timehist, &(struct timehist_line){ .event = event, .task = current, .other = task });
}

static void losing_track(struct task_observer *observer, const struct sched_event *event)
{
	struct timehist *timehist = timehist_of(observer);

	for_each_item(task, &timehist->tasks)
		task->left_at = 0;
	vector__at(&timehist->cpus, event->cpu)->idle_left_at = 0;
}

static struct error *pausing(struct task_observer *observer)
{
	struct timehist *timehist = timehist_of(observer);

	return timehist->flush ? timehist->flush(timehist) : NULL;
}

struct error *timehist__run(struct timehist *timehist, struct analysis *analysis)
{
	const struct timehist_settings *settings = &timehist->settings;
	const struct event *switches = sched_decoder__switch_event(analysis->recording);
	bool has_chains = settings->max_stack && switches && event__has(switches, PERF_SAMPLE_CALLCHAIN) &&
			  (timehist->show || settings->is_about_idle);
	/* A run in the selected time has its delay, whenever that ended. */
	struct filter by_cpu = { .cpus = settings->filter->cpus };

	timehist->first_time = UINT64_MAX;
	timehist->observer =
		(struct task_observer){ .switching = switching,
					.waking = timehist->show && settings->shows_wakeups ? waking : NULL,
					.migrating = migrating,
					.losing_track = losing_track,
					.delay_closed = delay_closed,
					.pausing = pausing };
	timehist->annotator.annotate = name_chain;
	timehist->nr_namers = pool__size(analysis->pool);
	timehist->namers = NEW_ARRAY(struct chain_namer, timehist->nr_namers);
	TRY(tracker__run(&timehist->tracker, analysis,
			 &(struct tracker_settings){ .filter = &by_cpu,
						     .observer = &timehist->observer,
						     .annotator = has_chains ? &timehist->annotator : NULL }));
	timehist->tracker.settings.filter = settings->filter;
	if (timehist->tracker.tasks.count)
		vector__at(&timehist->tasks, timehist->tracker.tasks.count - 1);
	object_store__report_problems(&analysis->machine->objects);
	return NULL;
}

void timehist__free(struct timehist *timehist)
{
	for (u32 i = 0; i < timehist->nr_namers; i++) {
		interner__free(&timehist->namers[i].texts);
		buffer__free(&timehist->namers[i].scratch);
	}
	free(timehist->namers);
	vector__free(&timehist->tasks);
	vector__free(&timehist->cpus);
	table__free(&timehist->idle_chains);
	vector__free(&timehist->settings.priorities);
	tracker__free(&timehist->tracker);
}
