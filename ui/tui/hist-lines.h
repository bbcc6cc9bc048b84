/* The lines of the hist browser: a table's rows, and under those that are open, the frames of their call graphs. */
#pragma once

#include "ui/hist-view.h"

struct hist_line {
	u64 identity; /* the same after a refresh or a sort */
	const struct hist_entry *entry;
	const struct graph_node *node; /* NULL for a row */
	u32 frame;		       /* in the node */
	u32 indent;
	bool can_open, is_open;
};

enum fold_state {
	FOLD_INHERITED,
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_ALL_OPEN
};

struct fold_choice {
	u64 key; /* a line's identity */
	enum fold_state state;
};

/* A zeroed one is empty, with everything closed. */
struct hist_lines {
	VECTOR(struct hist_line) lines;
	TABLE(struct fold_choice) choices;
	bool opens_all; /* the rows that reach the graphs' threshold */
	bool shows_callees;

	/* Private. */
	struct graph_paths paths;
	struct arena arena;
};

/* Makes the lines anew, from rows in order. */
void hist_lines__build(struct hist_lines *lines, struct hist_view *view, const struct hist_table *table,
		       const hist_rows *rows);
void hist_lines__free(struct hist_lines *lines);
