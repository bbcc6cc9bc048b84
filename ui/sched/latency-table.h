/* The table and the histogram of `sched latency`, as text in perf 6.1's layout, and as JSON or CSV. */
#pragma once

#include "ui/export/export.h"
#include "ui/sched/latency-columns.h"

#define LATENCY_LABEL_WIDTH 24

struct latency_layout {
	latency_columns shown;
	bool is_default; /* so the text is perf's to the byte */
	u32 max_rows;	 /* 0 for all */
};

/* `loss` is a line to put under the table, or NULL. */
void latency_table__add_text(const struct latency_table *table, const struct latency_layout *layout, const char *loss,
			     struct buffer *out);
void latency_table__add_titles(const struct latency_layout *layout, enum latency_grouping grouping, size_t label_width,
			       struct buffer *out);
/* The first `count` of a row. */
void latency_table__add_cells(const struct latency_layout *layout, const struct latency_row *row, size_t count,
			      struct buffer *out);
/* `refresh`, unless 0, is a field of every row. */
MUST_CHECK struct error *latency_table__export(const struct latency_table *table, const struct latency_layout *layout,
					       u64 refresh, struct export *export);

/* Of all the delays in the table. With a format other than text, it goes to `export` and not to `out`. */
MUST_CHECK struct error *latency_table__add_histogram(const struct latency_table *table, struct export *export,
						      struct buffer *out);
