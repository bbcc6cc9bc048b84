/* A flame graph of a finished stack tree, as a page or as a picture. Each goes to the output. */
#pragma once

#include "util/hist/stack-tree.h"

struct flame {
	const struct stack_tree *tree;
	const char *title, *event;
	bool is_time; /* periods are nanoseconds */
	bool has_baseline;
};

/* One HTML file, which makes no request. */
MUST_CHECK struct error *flame__write_page(const struct flame *flame);
MUST_CHECK struct error *flame__write_svg(const struct flame *flame);
