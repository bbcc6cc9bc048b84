/* A user's view of a recording: the options turned into columns, filters and an aggregation that fills them. */
#pragma once

#include "ui/hist-options.h"
#include "util/hist/aggregation.h"
#include "util/pipeline/analysis.h"

/* What differs between the commands. */
struct hist_view_defaults {
	const char *sort;
	const char *kernel_name;
	bool matches_by_name;
	bool keeps_instructions;  /* for annotation */
	struct interner *strings; /* to share with other views, or NULL */
	struct fold_settings fold;
};

struct hist_view {
	const struct hist_options *options;
	struct hpp_layout layout;
	struct hpp_style style;
	struct graph_settings graph; /* with nothing left to default; GRAPH_NONE if there is no graph to draw */
	bool graph_starts_at_symbol; /* so its first frame would only repeat the row */
	struct filter filter;
	struct aggregation aggregation;
	struct pool *pool;

	/* Private. */
	struct interner strings;
	regex_t parent_pattern;
	bool has_parent_pattern;
};

/* Fills a zeroed view, which must then stay where it is. It must be freed even after a failure. */
MUST_CHECK struct error *hist_view__init(struct hist_view *view, const struct hist_options *options,
					 const struct hist_view_defaults *defaults, struct analysis *analysis);
/* Runs the analysis to its end, and fills the tables. Gives the number of samples. */
MUST_CHECK struct error *hist_view__fill(struct hist_view *view, struct analysis *analysis, u64 *nr_samples);
void hist_view__free(struct hist_view *view);

#define AUTO_HIST_VIEW(name) CLEANUP(hist_view__free) struct hist_view name = { 0 }

/* The one value that a filter leaves for a key, which then needs no column. NULL if there may be more. */
const char *hist_view__sole_value(const struct hist_view *view, const struct sort_key *key);

/* The totals that percentages are of. */
static inline const struct sums *hist_view__totals(const struct hist_view *view, const struct hist_member *member)
{
	return view->options->is_relative ? &member->selected : &member->all;
}

bool hist_view__shows_table(const struct hist_view *view, const struct hist_table *table);
bool hist_view__shows_member(const struct hist_view *view, const struct hist_member *member);

typedef VECTOR(const struct hist_entry *) hist_rows;

/* The row at `index`. Sorted order is no order in memory, so this starts to fetch the next ones. */
static inline const struct hist_entry *hist_rows__walk(const hist_rows *rows, size_t index)
{
	const size_t lookahead = 8;
	const struct hist_entry *ahead = rows->items[MIN(index + lookahead, rows->count - 1)];

	__builtin_prefetch(ahead->stats);
	__builtin_prefetch(ahead->values);
	__builtin_prefetch(ahead->values + ahead->level);
	__builtin_prefetch(rows->items[MIN(index + 2 * lookahead, rows->count - 1)]);
	return rows->items[index];
}

/* The rows to show, in order. In a hierarchy, each is followed by those below it. */
void hist_view__list_rows(const struct hist_view *view, const struct hist_table *table, hist_rows *rows);
