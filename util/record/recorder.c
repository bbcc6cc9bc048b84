#include "util/record/recorder.h"

#include "util/capture/drainers.h"
#include "util/capture/losses.h"
#include "util/data/host.h"
#include "util/record/transcriber.h"

struct recorder {
	const struct recorder_settings *settings;
	struct capture *capture;
	struct recording stored; /* the capture's, as the file describes it */
	struct spool *spool;
};

static void recorder__free(struct recorder *recorder)
{
	spool__free(recorder->spool);
	recording__free(&recorder->stored);
	capture__free(recorder->capture);
}

static struct error *describe(struct recorder *recorder)
{
	const struct recording *captured = &recorder->capture->recording;
	struct recording *stored = &recorder->stored;

	for_each_item(event, &captured->events) {
		struct event *copy = (*event)->replaced
					     ? stored->events.items[(*event)->replaced->index]
					     : event_list__add(&stored->events, &(*event)->attr, (*event)->name);

		vector__append(&copy->ids, (*event)->ids.items, (*event)->ids.count);
		if (!(*event)->replaced) {
			copy->nr_members = (*event)->nr_members;
			copy->group_name = (*event)->group_name ? memory__copy_string((*event)->group_name) : NULL;
			copy->request.tracepoint =
				(*event)->request.tracepoint ? memory__copy_string((*event)->request.tracepoint) : NULL;
		}
		if (!recorder->capture->unwinds)
			continue;
		copy->attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		copy->attr.sample_regs_user = copy->attr.sample_stack_user = 0;
	}
	if (captured->has_feature[FEATURE_BUILD_ID])
		buffer__add(recording__add_feature(stored, FEATURE_BUILD_ID),
			    captured->features[FEATURE_BUILD_ID].items, captured->features[FEATURE_BUILD_ID].count);
	if (captured->has_feature[FEATURE_BRANCH_STACK])
		recording__add_feature(stored, FEATURE_BRANCH_STACK);
	recording__describe_groups(stored);
	host__describe(stored, recorder->settings->command_line);
	return host__describe_tracepoints(stored);
}

static struct error *write_round(struct spool *spool, const struct buffer *records)
{
	TRY(spool__write(spool, &(struct iovec){ .iov_base = records->items, .iov_len = records->count }, 1));
	return spool__end_round(spool);
}

/* On one node and without backup events, it writes straight from the rings. */
static struct error *drain(struct capture *capture, struct drainers *drainers, struct buffer *records,
			   struct spool *spool)
{
	records->count = 0;
	capture__add_new_modules(capture, records);
	if (records->count || drainers__are_several(drainers) || capture__has_backups(capture)) {
		drainers__run(drainers, false, records);
		return write_round(spool, records);
	}
	for_each_item(cpu, &capture->cpus) {
		struct ring_contents contents = capture__peek(capture, &cpu->ring), to_write = contents;

		if (!contents.size)
			continue;
		TRY(spool__write(spool, to_write.parts, ARRAY_SIZE(to_write.parts)));
		capture__consume(capture, &cpu->ring, &contents, &capture->summary);
	}
	return spool__end_round(spool);
}

static struct error *copy_rounds(struct capture *capture, struct drainers *drainers, struct spool *spool)
{
	AUTO_BUFFER(records);

	TRY(capture__start(capture, &records));
	record__end(&records, record__begin(&records, RECORD_FINISHED_INIT, 0));
	TRY(spool__publish(spool));
	TRY(write_round(spool, &records));
	while (!capture->session.is_over) {
		capture__wait(capture, -1);
		if (capture->session.is_over)
			session__stop(&capture->session);
		TRY(drain(capture, drainers, &records, spool));
		if (!capture->session.is_over)
			TRY(spool__tend(spool, spool__take_request(spool)));
	}
	return NULL;
}

static struct error *copy(struct capture *capture, struct spool *spool)
{
	CLEANUP(drainers__cleanup) struct drainers *drainers = drainers__new(capture);

	watchdog__add_reader(capture->watchdog);

	struct error *error = copy_rounds(capture, drainers, spool);

	watchdog__remove_reader(capture->watchdog);
	return error;
}

static struct error *write_losses(struct capture *capture, struct spool *spool)
{
	AUTO_BUFFER(records);

	losses__add_records(capture, &records);
	for_each_record(record, &records)
		record_counts__add(&capture->summary.counts, record);
	return write_round(spool, &records);
}

static struct error *record(struct recorder *recorder, struct recorder_result *result)
{
	struct capture *capture = recorder->capture;
	struct error *error = capture->unwinds ? transcriber__run(capture, recorder->spool, &result->output.stacks)
					       : copy(capture, recorder->spool);

	session__stop(&capture->session);
	error = error ? error : write_losses(capture, recorder->spool);
	return error__first(error, spool__finish(recorder->spool));
}

struct error *recorder__run(const struct recorder_settings *settings, struct recorder_result *result)
{
	CLEANUP(recorder__free) struct recorder recorder = { .settings = settings };

	TRY(capture__open(&settings->capture, &recorder.capture));

	struct capture *capture = recorder.capture;

	if (!capture->unwinds)
		TRY(event_list__prepare(&capture->recording.events));
	TRY(describe(&recorder));
	TRY(spool__open(&settings->output, capture, &recorder.stored, &recorder.spool));

	struct error *error = record(&recorder, result);

	while (error && capture->session.workload.was_started && !capture->session.is_over)
		capture__wait(capture, -1);
	result->status = session__end_workload(&capture->session);
	result->nr_wakeups = capture->nr_wakeups;
	/* The file is whole by now, so a user who will not wait for the names may interrupt. */
	signals__allow_stop(&capture->session.signals);
	TRY(error);
	losses__report(capture, &capture->summary.counts);
	return spool__conclude(recorder.spool, &result->output);
}
