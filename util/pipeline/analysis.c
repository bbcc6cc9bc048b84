#include "util/pipeline/analysis.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/capture/losses.h"
#include "util/data/file-kind.h"
#include "util/event/logical-event.h"

/* One thread keeps up with this many live CPUs at the highest rate, and more threads would only cost more. */
#define CPUS_A_WORKER 16
#define CPUS_AN_UNWINDER 4

static struct error *check_path(const char *option, const char *path, bool is_folder)
{
	struct stat status;

	if (path && (stat(path, &status) || access(path, R_OK)))
		return error__system(errno, "%s: cannot read %s", option, path);
	if (path && !(is_folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
		return error__new("%s: %s is not a %s", option, path, is_folder ? "folder" : "regular file");
	return NULL;
}

static struct error *check_file(const char *option, const char *path, const char *expected_kind)
{
	TRY(check_path(option, path, false));
	return path ? error__prefix(file_kind__check_file(path, expected_kind), "%s", option) : NULL;
}

static struct error *prepare(struct analysis *analysis, const struct analysis_options *options, u32 nr_threads,
			     struct object_sources sources)
{
	if (options->hybrid_merge != CHOICE_NO)
		event_list__link_instances(&analysis->recording->events);
	analysis->pool = pool__new(options->jobs ? options->jobs : nr_threads);
	sources.options = options->symbols;
	sources.trusts_anyone = options->force;
	sources.pool = analysis->pool;
	analysis->machine = machine__new(analysis->recording, sources);
	TRY(check_path("--symfs", options->symbols.symfs, true));
	TRY(check_file("--kallsyms", options->symbols.kallsyms, FILE_KIND_TEXT));
	return check_file("--vmlinux", options->symbols.vmlinux, FILE_KIND_ELF);
}

struct error *analysis__open(struct analysis *analysis, const struct analysis_options *options)
{
	memory__favor_speed();
	TRY(data_reader__open(options->path, options->force, &analysis->reader));
	analysis->recording = &analysis->reader->recording;
	if (!options->accepts_counts)
		TRY(error__prefix(data_reader__check_is_sampled(analysis->reader), "%s", analysis->recording->name));
	return prepare(
		analysis, options, 0,
		(struct object_sources){ .finished_at = analysis->reader->file_size ? analysis->reader->modified : 0 });
}

struct error *analysis__borrow(struct analysis *analysis, const struct analysis_options *options,
			       struct capture *capture)
{
	bool unwinds = event_list__any_has(&capture->recording.events, PERF_SAMPLE_STACK_USER);

	analysis->capture = capture;
	analysis->recording = &capture->recording;
	TRY(live_source__init(&analysis->live, capture));
	return prepare(analysis, options, (u32)(capture->cpus.count / (unwinds ? CPUS_AN_UNWINDER : CPUS_A_WORKER) + 1),
		       (struct object_sources){ .live = capture->files, .is_capturing = true });
}

struct error *analysis__open_live(struct analysis *analysis, const struct analysis_options *options,
				  const struct capture_settings *settings)
{
	TRY(capture__open(settings, &analysis->capture));
	analysis->owns_capture = true;
	return analysis__borrow(analysis, options, analysis->capture);
}

struct error *analysis__start(struct analysis *analysis, struct sink *sink)
{
	analysis->pipeline = pipeline__new(analysis->reader ? analysis->reader->source : &analysis->live.source,
					   analysis->recording, sink, analysis->pool);
	return analysis->reader ? NULL : live_source__start(&analysis->live);
}

void analysis__stop(struct analysis *analysis)
{
	if (!analysis->capture)
		return;
	live_source__stop(&analysis->live);
	session__stop(&analysis->capture->session);
	analysis->status = session__end_workload(&analysis->capture->session);
}

struct error *analysis__run(struct analysis *analysis, struct sink *sink)
{
	analysis->live.deadline = FOREVER;
	TRY(analysis__start(analysis, sink));

	struct error *error = pipeline__run(analysis->pipeline);

	analysis__stop(analysis);
	return error;
}

static struct error *look_at_nothing(struct sink *sink, struct slice *slice)
{
	return NULL;
}

struct error *analysis__read_late_descriptions(struct analysis *analysis)
{
	return analysis->reader->is_pipe ? analysis__run(analysis, &(struct sink){ .process = look_at_nothing }) : NULL;
}

static void report_losses(const struct analysis *analysis)
{
	struct record_counts counts = *pipeline__counts(analysis->pipeline);

	if (analysis->capture) {
		losses__add_counts(analysis->capture, &counts);
		losses__report(analysis->capture, &counts);
	} else {
		loss_report__post(&counts, &analysis->recording->events, RING_REMEDY_OPTION);
	}
}

struct error *analysis__conclude(struct analysis *analysis)
{
	if (analysis->pipeline)
		report_losses(analysis);

	struct error *damage = analysis->pipeline ? pipeline__check_input(analysis->pipeline) : NULL;

	return error__first(analysis->reader ? data_reader__check_whole(analysis->reader) : NULL, damage);
}

void analysis__close(struct analysis *analysis)
{
	live_source__free(&analysis->live);
	pipeline__free(analysis->pipeline);
	machine__free(analysis->machine);
	pool__free(analysis->pool);
	data_reader__free(analysis->reader);
	if (analysis->owns_capture)
		capture__free(analysis->capture);
}
