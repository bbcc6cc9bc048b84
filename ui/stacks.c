#include "ui/stacks.h"

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/event/logical-event.h"
#include "util/sched/decoder.h"
#include "util/sched/off-cpu.h"

void stacks_options__free(struct stacks_options *options)
{
	hist_options__free(&options->hist);
	capture_settings__free(&options->capture);
}

static struct error *open_input(struct stacks *stacks, const struct stacks_options *options, const char *path)
{
	static char sched_events[] = SCHED_RECORDED_EVENTS;
	struct analysis_options analysis = options->analysis;
	struct capture_settings capture = options->capture;

	analysis.path = path;
	if (!capture.command || !capture.command[0])
		return analysis__open(&stacks->analysis, &analysis);
	capture.call_graph.mode = capture.call_graph.mode ? capture.call_graph.mode : CALL_GRAPH_DWARF;
	capture.wants_files = capture.wants_cpu = true;
	capture.all_cpus = capture.call_graph.is_for_scheduler = options->hist.is_off_cpu;
	capture.events = options->hist.is_off_cpu ? sched_events : capture.events;
	return analysis__open_live(&stacks->analysis, &analysis, &capture);
}

/* Returns the first logical event that has exactly the name `selector`, else the first that it matches, or NULL. */
static const struct event *find_event(const struct event_list *events, const char *selector)
{
	const struct event *match = NULL;

	for_each_item(item, events) {
		const struct event *event = (*item)->logical;

		if (text__equal(event->name, selector))
			return event;
		if (!match && event_name__matches_selector(event->name, selector))
			match = event;
	}
	return match;
}

static struct error *choose_event(struct stacks *stacks, const char *name)
{
	const struct recording *recording = stacks->analysis.recording;
	AUTO_FREE bool *has_samples = NEW_ARRAY(bool, recording->events.count);
	AUTO_BUFFER(others);

	for_each_item(tally, &stacks->aggregation.profile.tallies)
		has_samples[stacks->aggregation.profile.contexts.items[tally->key.context].key.event] = true;
	if (name)
		stacks->event = find_event(&recording->events, name);
	for_each_item(event, &recording->events) {
		if (!has_samples[(*event)->index])
			continue;
		if (!name && !stacks->event)
			stacks->event = (*event)->logical;
		else
			buffer__format(&others, "%s%s", others.count ? ", " : "", (*event)->logical->name);
	}
	if (!stacks->event && others.count)
		return error__new("%s has no event '%s'. It has samples of: %s", recording->name, name,
				  buffer__text(&others));
	if (!stacks->event)
		return error__first(analysis__conclude(&stacks->analysis),
				    error__new("there are no samples in %s", recording->name));
	if (!name && others.count)
		notice__post(NOTICE_INFO, "this is of %s. -e takes one of the others: %s", stacks->event->name,
			     buffer__text(&others));
	return NULL;
}

struct error *stacks__collect(struct stacks *stacks, const struct stacks_options *options, const char *path,
			      unsigned int needs)
{
	const struct hist_options *hist = &options->hist;
	struct analysis *analysis = &stacks->analysis;
	struct aggregation *aggregation = &stacks->aggregation;

	if (hist->is_off_cpu && options->capture.events)
		return error__usage("--off-cpu is an event of its own, so -e cannot be used with it");
	TRY(open_input(stacks, options, path));

	const char *selector = analysis->capture ? NULL : options->capture.events;

	/* A selector that names one core type, such as cpu_atom/cycles/, matches no logical event. */
	if (selector && event_name__has_pmu(selector) && !find_event(&analysis->recording->events, selector))
		event_list__unlink_instances(&analysis->recording->events);
	TRY(filter__init(&stacks->filter, &hist->filter, analysis->recording));
	if (hist->is_off_cpu)
		TRY(off_cpu__prepare(analysis->recording));
	aggregation__init(
		aggregation, &(struct hists_settings){ .filter = &stacks->filter },
		(struct fold_settings){ .needs = needs | NEEDS_COMM | NEEDS_STACK, .max_stack = hist->max_stack },
		(struct sort_environment){
			.recording = analysis->recording, .machine = analysis->machine, .strings = &stacks->strings },
		analysis->pool);
	TRY(hist->is_off_cpu ? off_cpu__run(&aggregation->fold, analysis)
			     : analysis__run(analysis, &aggregation->fold.sink));
	profile__merge(&aggregation->profile, &aggregation->fold, &stacks->strings);
	return choose_event(stacks, selector);
}

struct error *stacks__conclude(struct stacks *stacks)
{
	object_store__report_problems(&stacks->analysis.machine->objects);
	return analysis__conclude(&stacks->analysis);
}

void stacks__close(struct stacks *stacks)
{
	aggregation__free(&stacks->aggregation);
	interner__free(&stacks->strings);
	filter__free(&stacks->filter);
	analysis__close(&stacks->analysis);
}

const char *stacks__unit(const struct stacks *stacks)
{
	return event__is_clock(stacks->event) || text__equal(stacks->event->name, OFF_CPU_EVENT) ? "nanoseconds"
												 : "count";
}
