/* The rows of several recordings' hist tables, side by side. The first recording is the baseline. */
#pragma once

#include "util/hist/hists.h"

enum diff_method {
	DIFF_DELTA_ABS,
	DIFF_DELTA,
	DIFF_RATIO,
	DIFF_WEIGHTED
};

struct diff_settings {
	enum diff_method method;
	u64 weights[2]; /* of the baseline and of the others */
	u32 order;	/* the recording whose change sorts the rows; 0 for the baseline's share */
	bool only_baseline_rows;
};

/* "delta", "delta-abs", "ratio" or "wdiff:W1,W2". */
MUST_CHECK struct error *diff_settings__parse_method(struct diff_settings *settings, const char *text);

/* One recording's part of a row. */
struct diff_cell {
	bool is_present;
	u64 samples, period;
	double share; /* in percent */

	/* Against the baseline. */
	double change; /* by the method; NAN if it has none */
	double growth; /* in percent: points of share for a delta, else of the weighted period */
	bool exceeds_noise;
};

struct diff_row {
	const struct sort_value *values;
	struct diff_cell *cells; /* by recording */
};

struct diff_input {
	const struct hist_table *table; /* NULL if the recording lacks the event */
	struct sums totals;
};

/* A zeroed one is empty. */
struct diff_table {
	VECTOR(struct diff_row) rows;
	struct arena arena;
};

/* The tables must share their keys and their interned strings. */
void diff_table__build(struct diff_table *diff, const struct diff_input *inputs, size_t nr_inputs,
		       const sort_key_list *keys, const struct diff_settings *settings);
void diff_table__free(struct diff_table *diff);
