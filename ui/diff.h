/* `diff`: reads each recording into a view, and compares the views event by event. */
#pragma once

#include "ui/hist-view.h"
#include "util/hist/diff.h"
#include "util/pipeline/analysis.h"

#define DIFF_DEFAULT_SORT "dso,symbol"

struct diff_options {
	struct analysis_options analysis;
	struct hist_options hist;
	struct diff_settings settings;
	char *const *paths;
	size_t nr_paths;
	bool shows_periods, is_quiet;
	double fail_above; /* negative for no gate */
};

/* Fails, after printing, if a row has grown by more than `fail_above` and more than noise. */
MUST_CHECK struct error *diff__run(const struct diff_options *options);

/* One event's comparison. */
struct diff_report {
	const struct diff_options *options;
	const struct hist_view *baseline;
	const struct event *event;
	struct diff_table table;
};

MUST_CHECK struct error *diff_report__print(const struct diff_report *report, bool is_first);
MUST_CHECK struct error *diff_report__export(const struct diff_report *report, struct export *export);
