/* The hpp columns: one table of definitions that serves text, JSON and CSV, sorting and the help. */
#pragma once

#include "util/hist/hists.h"

enum hpp_kind {
	HPP_PERCENT, /* of the event's total period */
	HPP_COUNT,
	HPP_AVERAGE, /* over the row's samples */
};

struct hpp_column {
	const char *name, *title;
	u32 width;
	enum hpp_kind kind;
	u64 (*value)(const struct hist_stat *stat);
};

/* A number or a sort key. */
struct hpp_field {
	const struct hpp_column *column; /* NULL for a key */
	u32 key;			 /* its index in the layout's keys, and so in an entry's values */
	u32 width;			 /* from -w, or 0 */
};

typedef VECTOR(struct hpp_field) hpp_field_list;

/* A zeroed layout is empty. */
struct hpp_layout {
	hpp_field_list shown, order;
	sort_key_list keys;
	struct arena arena;
};

/* Adds the fields of a comma-separated list that are not in `list` yet. */
MUST_CHECK struct error *hpp_layout__add(struct hpp_layout *layout, hpp_field_list *list, const char *names,
					 const struct event_list *events);
/* The same for --fields, where an abbreviation prefers a numeric column. */
MUST_CHECK struct error *hpp_layout__add_output_fields(struct hpp_layout *layout, hpp_field_list *list,
						       const char *names, const struct event_list *events);
bool hpp_layout__has_field(const hpp_field_list *list, struct hpp_field field);
void hpp_layout__add_field(hpp_field_list *list, struct hpp_field field);
void hpp_layout__free(struct hpp_layout *layout);

void hpp__add_names(struct buffer *names);

bool hpp_column__is_children(const struct hpp_column *column);
const char *hpp_column__title(const struct hpp_column *column, bool shows_children);

/* A percentage or an average. */
double hpp_column__real(const struct hpp_column *column, const struct hist_stat *stat, u64 total_period);

struct hpp_style {
	bool has_color;
	bool has_children; /* without them, Children is N/A */
};

/* Adds one cell: a space, and the number right-aligned so that both take `width`. A number is never cut. */
void hpp_column__format(const struct hpp_column *column, const struct hist_stat *stat, u64 total_period, u32 width,
			struct hpp_style style, struct buffer *out);

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/* Perf's colours for a hot and a warm percentage, or "". End one with COLOR_RESET. */
const char *hpp__percent_color(double percent);
#define COLOR_RESET "\033[m"
