/* The columns of `sched latency`: one table that serves text, JSON and CSV, sorting, gates and the help. */
#pragma once

#include "util/sched/latency.h"

enum latency_unit {
	UNIT_COUNT,
	UNIT_DURATION,
	UNIT_TIMESTAMP
};

struct latency_column {
	const char *name, *field;  /* for options, and in JSON and CSV */
	const char *title, *label; /* as perf pads them; the label comes before each value */
	u32 width;
	enum latency_unit unit;
	u64 (*value)(const struct latency_row *row);
	bool needs_distribution;
};
typedef VECTOR(const struct latency_column *) latency_columns;

#define LATENCY_DEFAULT_FIELDS "runtime,switch,avg,max,max_start,max_end"
#define LATENCY_DEFAULT_ORDER "avg,max,switch,runtime"

/* Adds the columns of a list that are not there yet. "all" is every column. */
MUST_CHECK struct error *latency_columns__add(latency_columns *columns, const char *names);
void latency_columns__add_names(struct buffer *names);
/* The value and its unit, as wide as the column if `is_padded`. */
void latency_column__format(const struct latency_column *column, const struct latency_row *row, bool is_padded,
			    struct buffer *out);
/* The largest first. */
void latency_table__sort(struct latency_table *table, latency_columns *order);
/* Adds "name:tid", "name:(N)", "CPU N" or the like. */
void latency_row__add_label(const struct latency_row *row, enum latency_grouping grouping, struct buffer *out);
