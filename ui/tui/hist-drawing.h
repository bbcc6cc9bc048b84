/* Inside the hist browser: its state, and the calls that draw it. */
#pragma once

#include "ui/annotate.h"
#include "ui/tui/hist-lines.h"
#include "ui/tui/tui.h"

/* Keeps only the rows with one value of a key. */
struct zoom {
	bool is_on;
	u32 key;
	struct sort_value value;
};

struct browser {
	struct view view;
	struct hist_view *hists;
	const struct annotate_options *annotate;
	const char *awaited;
	size_t table;
	struct zoom by_object, by_thread;
	char *filter;
	hist_rows rows;
	struct hist_lines lines;
	VECTOR(int) widths; /* by shown field; 0 for one that is left out */
	bool has_moved;	    /* until then, the selection stays at the top */
};

static inline struct browser *browser_of(struct view *view)
{
	return CONTAINER_OF(view, struct browser, view);
}

static inline const struct hist_table *table_of(const struct browser *browser)
{
	return &browser->hists->aggregation.hists.tables.items[browser->table];
}

void browser__add_title(struct view *view, struct buffer *out);
void browser__draw_heading(struct view *view, struct pen *pen);
void browser__draw_row(struct view *view, size_t row, struct pen *pen);
