/* What the sched commands analyse: a recording, or the whole system while a command runs. */
#pragma once

#include "ui/export/export.h"
#include "util/pipeline/analysis.h"
#include "util/pipeline/filter.h"

struct sched_options {
	struct analysis_options analysis;
	struct filter_options filter;
	enum output_format format;
	char **command; /* empty for a recording */
	bool is_live;	/* with no command too */
	bool is_interactive, wants_cgroups;
};

#define SCHED_OPTIONS(options) ANALYSIS_OPTIONS(&(options)->analysis), OPTION_FORMAT(&(options)->format)
#define SCHED_TASK_OPTIONS(options, pids_letter)                                                                       \
	OPTION_LIST(pids_letter, "pid", "pids", &(options)->filter.pids, "only these processes"),                      \
		OPTION_LIST('t', "tid", "tids", &(options)->filter.tids, "only these threads"),                        \
		OPTION_LIST(0, "comm", "names", &(options)->filter.comms, "only tasks with these names")
#define OPTION_SCHED_CPUS(options, name)                                                                               \
	OPTION_LIST('C', name, "cpus", &(options)->filter.cpus, "only these CPUs, such as 0,2-5")
#define OPTION_SCHED_TIME(options)                                                                                     \
	OPTION_STRING(0, "time", "span", &(options)->filter.time,                                                      \
		      "only these times: START,STOP in seconds, 10%/2 or 0%-10%")

/* A zeroed one may be closed. */
struct sched_input {
	struct sched_options options;
	struct analysis analysis;
	struct filter filter;
};

/* Once the options are in. */
MUST_CHECK struct error *sched_input__open(struct sched_input *input);
/* Frees the options too. */
void sched_input__close(struct sched_input *input);
/* Warns that nothing was selected, if there is a filter that could be the cause. */
void sched_input__warn_of_no_tasks(const struct sched_input *input);
