/* `top`: runs the pipeline on the live rings, and shows the hist tables at each refresh. */
#pragma once

#include "ui/annotate.h"
#include "ui/live-view.h"
#include "ui/top-header.h"

struct top_options {
	struct capture_settings capture;
	struct analysis_options analysis;
	struct hist_options hist;
	struct annotate_options annotate;
	struct refresh_options refresh;
	const char *annotated; /* a function to show in place of the table, or NULL */
	u32 nr_entries;	       /* 0 to fit the screen */
	enum choice tui;
	bool zeroes, hides_kernel, hides_user;
};

/* `status` is the command's, if it ended by itself. */
MUST_CHECK struct error *top__run(const struct top_options *options, int *status);

/* What its text and its interactive form share. */
struct top {
	const struct top_options *options;
	struct analysis analysis;
	struct hist_view view;
	struct top_header header;
	bool zeroes;
	u64 eviction_time; /* of the last eviction of unused objects */
};

/* Decays the tables, and adds the samples since the last time. */
void top__advance(struct top *top);
/* z, K and U. Returns whether the tables have been emptied. */
bool top__take_key(struct top *top, int key);
/* Prints the tables at each refresh. */
MUST_CHECK struct error *top__print(struct top *top);
