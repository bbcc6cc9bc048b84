#include "util/stat/counting.h"
#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/capture/attributes.h"
#include "util/capture/event-syntax.h"
#include "util/stat/hybrid.h"
#include "util/sys/kernel-files.h"
#include "util/sys/pmu.h"
#include <signal.h>

#define LIVENESS_INTERVAL (100 * NSEC_PER_MSEC)

static const char *const detailed_events[STAT_MAX_DETAIL] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static void add_default_events(const struct target *target, struct buffer *list)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	char name[] = "cpu";

	buffer__format(list, "%s-clock,context-switches,cpu-migrations,page-faults,cycles,",
		       target->kind == TARGET_CPUS ? "cpu" : "task");
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		AUTO_FREE char *terms = pmu__read(&(struct pmu){ .name = name }, "events", stalls[i], "");

		buffer__format(list, "%s,", terms ? stalls[i] : "");
	}
	buffer__add_text(list, "instructions,branches,branch-misses");
}

static struct error *choose_events(struct counting *counting)
{
	const struct counting_settings *settings = counting->settings;
	AUTO_BUFFER(list);

	if (settings->counts_nothing)
		return NULL;
	if (settings->capture.events)
		buffer__add_text(&list, settings->capture.events);
	else
		add_default_events(&counting->session.target, &list);
	for (u32 i = 0; i < MIN(settings->detail, STAT_MAX_DETAIL); i++)
		buffer__format(&list, ",%s", detailed_events[i]);
	TRY(event_syntax__parse(buffer__text(&list), &counting->events));
	for_each_item(item, &counting->events) {
		struct event_request *request = &(*item)->request;

		if (!request->tool && !event__is_clock(*item))
			continue;
		free(request->unit);
		request->unit = memory__copy_string(request->tool ? "ns" : "msec");
		request->scale = request->tool ? 0 : 1.0 / NSEC_PER_MSEC;
		request->is_unsupported =
			request->tool > TOOL_DURATION && (!settings->capture.command[0] || settings->interval);
	}
	return attributes__complete(&settings->capture, &counting->session.target, &counting->events);
}

/* A counter with no ring does not hang up. */
static bool has_live_tasks(const struct target *target)
{
	struct task_status status;

	for_each_item(id, target->kind == TARGET_THREADS ? &target->threads : &target->processes) {
		if (error__succeeded(procfs__read_task(*id, &status)) &&
		    !(status.is_zombie && (status.nr_threads < 2 || target->kind == TARGET_THREADS)))
			return true;
	}
	return false;
}

static struct error *take_reading(struct counting *counting, u64 start, u64 *last)
{
	const struct workload *workload = &counting->session.workload;
	u64 now = clock__now(),
	    from = MAX(*last, counting->settings->capture.delay > 0 ? counting->session.enabled_at : 0);

	counting->time = now - start;
	stat_counts__read(&counting->counts, &counting->session.counters,
			  (struct stat_times){ now - from, workload->user_time, workload->system_time });
	*last = now;
	if (!counting->settings->interval && counting->settings->nr_runs)
		return NULL;
	TRY(counting->show(counting));
	stat_counts__clear(&counting->counts);
	return NULL;
}

static struct error *watch(struct counting *counting)
{
	const struct counting_settings *settings = counting->settings;
	struct session *session = &counting->session;
	bool follows_tasks = session->target.kind == TARGET_PROCESSES || session->target.kind == TARGET_THREADS;
	u64 start = clock__now(), last = start, interval = settings->interval * NSEC_PER_MSEC;
	u64 end = settings->timeout ? start + settings->timeout * NSEC_PER_MSEC : UINT64_MAX,
	    next = interval ? start + interval : UINT64_MAX;
	struct pollfd watched[SESSION_NR_WATCHED];

	TRY(session__start(session));
	for (u32 nr_shown = 0;;) {
		u64 now = clock__now(), wake = MIN(next, end);

		session__wait(session, watched, ARRAY_SIZE(watched),
			      MIN(wake - MIN(wake, now), follows_tasks ? LIVENESS_INTERVAL : 3600 * NSEC_PER_SEC));
		now = clock__now();
		if (session->is_over || now >= end || (follows_tasks && !has_live_tasks(&session->target)))
			break;
		if (now < next)
			continue;
		TRY(take_reading(counting, start, &last));
		if (++nr_shown == settings->nr_intervals)
			return NULL;
		next += (now - next) / interval * interval + interval;
	}
	/* The counters of tasks that have exited have stopped by themselves. */
	if (session->target.kind != TARGET_COMMAND)
		session__stop(session);
	return take_reading(counting, start, &last);
}

static struct error *run_hook(const struct session *session, const char *option, const char *script)
{
	CLEANUP(workload__close) struct workload hook = { 0 };
	char shell[] = "/bin/sh", flag[] = "-c";
	AUTO_FREE char *copy = script ? memory__copy_string(script) : NULL;

	if (!script)
		return NULL;
	TRY(workload__prepare(&hook, (char *[]){ shell, flag, copy, NULL }, &session->signals.before, STREAMS_SHARED));
	TRY(workload__start(&hook));
	workload__wait(&hook);
	return hook.status ? error__new("the command of %s ended with the status %d", option, hook.status) : NULL;
}

static struct error *run_once(struct counting *counting)
{
	const struct counting_settings *settings = counting->settings;
	struct session *session = &counting->session;

	TRY(run_hook(session, "--pre", settings->before));
	TRY(session__prepare(session, &settings->capture));
	TRY(counters__open(&session->counters, &counting->events, &session->target, &settings->capture));
	/* Which core types support an event is known only once it has been opened. */
	if (!counting->counts.cells && hybrid__prepare_counting(&counting->events, &session->target))
		TRY(counters__open(&session->counters, &counting->events, &session->target, &settings->capture));
	stat_counts__begin_run(&counting->counts, &session->counters);

	struct error *error = watch(counting);
	int status = session__end_workload(session);

	/* A run that failed is not hidden by a later one. */
	counting->status = status ? status : counting->status;
	return error ? error : run_hook(session, "--post", settings->after);
}

static struct error *run_all(struct counting *counting)
{
	const struct counting_settings *settings = counting->settings;
	struct error *error = NULL;

	TRY(session__open(&counting->session, &settings->capture));
	TRY(choose_events(counting));
	for (u32 run = 0;
	     !error && (!settings->nr_runs || run < settings->nr_runs) && !counting->session.signals.has_stopped; run++)
		error = run_once(counting);
	return counting->counts.elapsed.count && !settings->interval && settings->nr_runs
		       ? error__first(error, counting->show(counting))
		       : error;
}

struct error *counting__run(struct counting *counting)
{
	counting->counts = (struct stat_counts){ .events = &counting->events,
						 .grouping = counting->settings->grouping,
						 .is_unscaled = counting->settings->is_unscaled,
						 .merges_core_types = counting->settings->hybrid_merge != CHOICE_NO };

	struct error *error = run_all(counting);

	stat_counts__free(&counting->counts);
	session__close(&counting->session);
	event_list__free(&counting->events);
	return error;
}
