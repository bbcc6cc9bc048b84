/* A call graph as text, in perf's styles. */
#pragma once

#include "util/hist/call-graph.h"

struct graph_drawing {
	const struct graph_settings *settings;
	const struct profile *profile;
	u64 total_period, entry_period, least_period;
	bool skips_first_frame, has_color;
};

void call_graph__draw(const struct graph_node *root, const struct graph_drawing *drawing, struct buffer *out);
void call_graph__add_frame(const struct place *place, struct buffer *out);
