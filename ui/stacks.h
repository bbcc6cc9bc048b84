/* The whole stacks of one event, from a recording or a command, for the views that have no rows. */
#pragma once

#include "ui/hist-options.h"
#include "util/hist/aggregation.h"
#include "util/pipeline/analysis.h"

struct stacks_options {
	struct analysis_options analysis;
	struct hist_options hist;	 /* only its filters, frames and --off-cpu */
	struct capture_settings capture; /* with no command, `events` names the one to take from the recording */
};

#define STACKS_OPTIONS_DEFAULT                                                                                         \
	{                                                                                                              \
		.hist = HIST_OPTIONS_DEFAULT                                                                           \
	}

#define STACKS_OPTIONS(options)                                                                                        \
	OPTION_FORCE(&(options)->analysis.force), OPTION_JOBS(&(options)->analysis.jobs),                              \
		SYMBOL_OPTIONS(&(options)->analysis), FILTER_NAME_OPTIONS(&(options)->hist.filter, 'c', 'd', 'S'),     \
		FILTER_SAMPLE_OPTIONS(&(options)->hist.filter, 'C'), OPTION_MAX_STACK(&(options)->hist.max_stack),     \
		OPTION_INLINE(&(options)->hist.source), OPTION_OFF_CPU(&(options)->hist),                              \
		OPTION_LIST('e', "event", "name", &(options)->capture.events,                                          \
			    "the event (default: the first that has samples)")

void stacks_options__free(struct stacks_options *options);

/* A zeroed one may be closed. It must stay where it is. */
struct stacks {
	struct analysis analysis;
	struct filter filter;
	struct aggregation aggregation; /* its profile is filled, and its hists only filter */
	const struct event *event;
	struct interner strings; /* private */
};

/* Reads `path`, or runs the options' command. `needs` is what the view wants besides stacks and commands. */
MUST_CHECK struct error *stacks__collect(struct stacks *stacks, const struct stacks_options *options, const char *path,
					 unsigned int needs);
/* Call after using them. */
MUST_CHECK struct error *stacks__conclude(struct stacks *stacks);
void stacks__close(struct stacks *stacks);
#define AUTO_STACKS(name) CLEANUP(stacks__close) struct stacks name = { 0 }
/* What its event's period counts: "nanoseconds" or "count". */
const char *stacks__unit(const struct stacks *stacks);
