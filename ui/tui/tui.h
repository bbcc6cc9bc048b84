/* The one engine of the interactive views: a stack of them, the selection and scrolling, the prompt and the help. */
#pragma once

#include "ui/live-view.h"
#include "ui/tui/screen.h"
#include "util/base/buffer.h"
#include "util/base/options.h"

struct tui;
struct view;

struct view_calls {
	const char *help;     /* a line for each key, with a tab after the key */
	const char *hints;    /* for the bottom line */
	bool marks_selection; /* so the engine does not light the whole row */
	void (*add_title)(struct view *view, struct buffer *out);
	void (*draw_heading)(struct view *view, struct pen *pen); /* optional */
	void (*draw_row)(struct view *view, size_t row, struct pen *pen);
	/* Gets each key first, and returns whether it took it. */
	bool (*take_key)(struct view *view, int key);
	void (*take_filter)(struct view *view, const char *text); /* optional; for the key / */
	/* Optional. The data behind it has changed. It keeps its selection on the same thing. */
	void (*update)(struct view *view);
	void (*free)(struct view *view);
};

/* A view embeds this. */
struct view {
	const struct view_calls *calls;
	struct tui *tui;
	size_t nr_rows, selected, top;
	bool is_to_be_centered; /* private */
};

/* What a live command gives the engine. */
struct tui_feed {
	/* Takes in the samples since the last time. */
	void (*advance)(struct tui_feed *feed);
	void (*add_status)(struct tui_feed *feed, struct buffer *out);
	/* Optional. Gets the keys that the view leaves, and returns whether the data has changed. */
	bool (*take_key)(struct tui_feed *feed, int key);
	const char *help;
};

/* A zeroed one has no views. */
struct tui {
	struct tui_feed *feed; /* NULL for a recording */

	/* Private. */
	struct live_view live;
	VECTOR(struct view *) views;
	struct buffer message, filter;
	bool is_prompting, is_frozen, has_ended;
};

/* Whether to be interactive. `suits` says that the other options allow it. */
MUST_CHECK struct error *tui__decide(enum choice choice, bool suits, bool *is_interactive);
/* Takes over a view, and shows it above the others until it is left. */
void tui__push(struct tui *tui, struct view *view);
/* For the bottom line, until the next key. */
void tui__say(struct tui *tui, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says it and frees it. Accepts NULL. */
void tui__say_failure(struct tui *tui, struct error *error);
/* Puts a view's row in the middle of the screen. */
void tui__center(struct view *view, size_t row);
/* Until the last view is left. With a feed, the analysis must have been started, and else both may be NULL. */
MUST_CHECK struct error *tui__run(struct tui *tui, struct analysis *analysis, const struct refresh_options *refresh);
void tui__free(struct tui *tui);
enum style tui__percent_style(double percent);
