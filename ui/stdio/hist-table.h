/* A hist table as text, in perf's layout. */
#pragma once

#include "ui/hist-view.h"

struct hist_table_style {
	bool has_titles;
	bool streams;	 /* `out` is written whenever it has grown large */
	size_t max_rows; /* 0 for all */
};

MUST_CHECK struct error *hist_table__print(struct hist_view *view, const struct hist_table *table,
					   struct hist_table_style style, struct buffer *out);

/* The event's name, "GROUP { A, B }", or "A, B" for events that were recorded apart. */
void hist_table__add_name(const struct hist_view *view, const struct hist_table *table, struct buffer *out);

/* A column of text. */
struct text_column {
	const struct sort_key *key;
	size_t width;
};

/* As wide as its title and the least that the key asks for. */
struct text_column text_column__start(const struct sort_key *key);
void text_column__fit(struct text_column *column, const struct sort_value *value, struct buffer *scratch);
/* Inside the text, '.' stands in for the separator, which may be NULL. */
void text_column__add(const struct text_column *column, const struct sort_value *value, const char *separator,
		      bool ends_line, struct buffer *out);
void text_column__add_title(const struct text_column *column, const char *separator, struct buffer *out);
/* Makes that replacement in `out`, from the offset `start` on. */
void text_column__replace_separator(struct buffer *out, size_t start, const char *separator);
