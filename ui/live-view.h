/* Drives a view of a live analysis: runs the pipeline, and calls the view at each refresh and for each input. */
#pragma once

#include "ui/export/export.h"
#include "util/pipeline/analysis.h"

struct refresh_options {
	u64 delay;
	u64 nr_iterations; /* 0 for no limit */
};

#define REFRESH_OPTIONS_DEFAULT                                                                                        \
	{                                                                                                              \
		.delay = 2 * NSEC_PER_SEC                                                                              \
	}

option_setter refresh_options__parse_delay;

#define REFRESH_OPTIONS(options)                                                                                       \
	OPTION_CALL('d', "delay", "seconds", refresh_options__parse_delay, &(options)->delay,                          \
		    "the time between refreshes (default: 2)"),                                                        \
		OPTION_U64(0, "iterations", "n", &(options)->nr_iterations, 1, UINT64_MAX, "stop after n refreshes")

/* Keeps a command's output out of the way of the view. */
enum workload_streams live_view__streams(bool is_interactive, enum output_format format);

struct live_view {
	struct error *(*refresh)(struct live_view *view);
	struct error *(*take_input)(struct live_view *view);
	/* The view may change these. */
	int input_fd; /* or -1 */
	bool is_done;
	bool is_eager; /* the first refresh comes soon, whatever the delay */

	u64 nr_refreshes; /* the one under way too */
};

/* The analysis must have been started. It is stopped afterwards. The end of the capture brings a last refresh. */
MUST_CHECK struct error *live_view__run(struct live_view *view, struct analysis *analysis,
					const struct refresh_options *options);
