/* What every command that analyses starts from: a recording or a live capture, the threads, and one pipeline. */
#pragma once

#include "util/base/options.h"
#include "util/capture/live-source.h"
#include "util/data/reader.h"
#include "util/pipeline/pipeline.h"

struct analysis_options {
	const char *path;
	bool force;
	bool accepts_counts; /* a file of `perf stat record`, for a command that needs no samples */
	u32 jobs;
	enum choice hybrid_merge;
	struct symbol_options symbols;
};

#define OPTION_JOBS(pointer)                                                                                           \
	OPTION_U32(0, "jobs", "n", pointer, 1, POOL_MAX_WORKERS, "worker threads (default: one for each CPU)")
#define OPTION_FORCE(pointer) OPTION_FLAG('f', "force", pointer, "read a file that belongs to another user")
#define OPTION_INPUT(pointer)                                                                                          \
	OPTION_STRING('i', "input", "file", pointer, "the recording to read, or - for stdin (default: perf.data)")
#define ANALYSIS_OPTIONS(options)                                                                                      \
	OPTION_INPUT(&(options)->path), OPTION_FORCE(&(options)->force), OPTION_JOBS(&(options)->jobs)
#define OPTION_HYBRID_MERGE(options)                                                                                   \
	OPTION_CHOICE(0, "hybrid-merge", &(options)->hybrid_merge,                                                     \
		      "add up an event over the core types of a hybrid CPU (the default)")
#define SYMBOL_OPTIONS(options)                                                                                        \
	OPTION_STRING(0, "symfs", "folder", &(options)->symbols.symfs,                                                 \
		      "look for binaries and debug files under this folder"),                                          \
		OPTION_STRING(0, "kallsyms", "file", &(options)->symbols.kallsyms,                                     \
			      "the recorded kernel's symbols, as /proc/kallsyms lists them"),                          \
		OPTION_STRING('k', "vmlinux", "file", &(options)->symbols.vmlinux, "the recorded kernel's vmlinux")

/* A zeroed analysis may be closed. It must stay where it is. */
struct analysis {
	struct data_reader *reader; /* NULL if it is live */
	struct capture *capture;    /* NULL unless it is */
	struct live_source live;
	struct recording *recording;
	struct pool *pool;
	struct machine *machine; /* for a sink that wants one */
	struct pipeline *pipeline;
	int status;	   /* of the command, once it has been stopped */
	bool owns_capture; /* private */
};

MUST_CHECK struct error *analysis__open(struct analysis *analysis, const struct analysis_options *options);
MUST_CHECK struct error *analysis__open_live(struct analysis *analysis, const struct analysis_options *options,
					     const struct capture_settings *settings);
/* The same on a capture that the caller goes on owning. */
MUST_CHECK struct error *analysis__borrow(struct analysis *analysis, const struct analysis_options *options,
					  struct capture *capture);

/* Runs to the end of the recording or the capture. */
MUST_CHECK struct error *analysis__run(struct analysis *analysis, struct sink *sink);
/* In place of analysis__run, for a caller that runs the pipeline from one deadline of `live` to the next. */
MUST_CHECK struct error *analysis__start(struct analysis *analysis, struct sink *sink);
/* Ends sampling, and the command if it still runs. */
void analysis__stop(struct analysis *analysis);
/* In place of analysis__run. A pipe may name its events anywhere in its stream. */
MUST_CHECK struct error *analysis__read_late_descriptions(struct analysis *analysis);
/* Call after showing the results: says what the recording lacked, and fails if it was damaged. */
MUST_CHECK struct error *analysis__conclude(struct analysis *analysis);
void analysis__close(struct analysis *analysis);
#define AUTO_ANALYSIS(name) CLEANUP(analysis__close) struct analysis name = { 0 }
