#include "ui/stdio/call-graph.h"

#include "ui/hist.h"
#include "util/base/text.h"

#define MARGIN "            "
#define LEVEL "          "

struct pen {
	const struct graph_drawing *drawing;
	struct buffer *out;
	struct buffer prefix; /* the margin, and the lines of the branches that go on below */
};

void call_graph__add_frame(const struct place *place, struct buffer *out)
{
	if (place->name) {
		text__add_name(out, place->name);
	} else {
		buffer__add_text(out, place->key.address ? "0x" : "");
		buffer__add_hex(out, place->key.address, 0, ' ');
	}
	if (place->line && *place->file) {
		buffer__add_char(out, ' ');
		text__add_name(out, place->line);
	} else if (place->line && place->symbol) {
		buffer__format(out, " +%s", strrchr(place->line, '+') + 1);
	}
	if (place__is_inlined(place))
		buffer__add_text(out, INLINED_SUFFIX);
}

static void add_frame(const struct pen *pen, u32 index)
{
	call_graph__add_frame(&pen->drawing->profile->places.items[index], pen->out);
}

static void add_value(const struct pen *pen, u64 period, u64 samples, u64 total)
{
	double percent = total ? 100.0 * (double)period / (double)total : 0;
	const char *color = pen->drawing->has_color ? hpp__percent_color(percent) : "";

	if (pen->drawing->settings->value != GRAPH_PERCENT) {
		buffer__add_decimal(pen->out, pen->drawing->settings->value == GRAPH_PERIOD ? period : samples, 0, ' ');
		return;
	}
	buffer__add_text(pen->out, color);
	buffer__add_fixed(pen->out, percent, 0, 2);
	buffer__add_text(pen->out, *color ? "%" COLOR_RESET : "%");
}

static void start_line(const struct pen *pen, const char *rest)
{
	buffer__add(pen->out, pen->prefix.items, pen->prefix.count);
	buffer__add_text(pen->out, rest);
}

static void add_frame_lines(const struct pen *pen, const struct graph_node *node, u32 first)
{
	for (u32 i = first; i < node->nr_places; i++) {
		start_line(pen, "");
		add_frame(pen, node->places[i]);
		buffer__add_char(pen->out, '\n');
	}
}

/* Percentages are of `total`. A fractal graph shows what its branches leave of that as "[...]". */
static void add_branches(struct pen *pen, const struct graph_node *node, u64 total)
{
	const struct graph_settings *settings = pen->drawing->settings;
	bool is_fractal = settings->style == GRAPH_FRACTAL;
	size_t count = settings->print_limit ? MIN(node->nr_children, settings->print_limit) : node->nr_children;
	u64 period_left = total, samples_left = node->samples - node->self_samples;

	for (size_t i = 0; i < count; i++) {
		const struct graph_node *child = &node->children[i];
		size_t prefix_length = pen->prefix.count;

		period_left -= MIN(period_left, child->period);
		samples_left -= child->samples;
		bool is_last = i + 1 == node->nr_children && (!is_fractal || !period_left);

		start_line(pen, "|" LEVEL "\n");
		start_line(pen, is_last ? " --" : "|--");
		add_value(pen, child->period, child->samples, total);
		buffer__add_text(pen->out, "--");
		add_frame(pen, child->places[0]);
		buffer__add_char(pen->out, '\n');
		buffer__add_text(&pen->prefix, is_last ? " " LEVEL : "|" LEVEL);
		add_frame_lines(pen, child, 1);
		add_branches(pen, child, is_fractal ? child->period - child->self_period : total);
		pen->prefix.count = prefix_length;
	}
	if (!is_fractal || !period_left || period_left == total)
		return;
	start_line(pen, " --");
	add_value(pen, period_left, samples_left, total);
	buffer__add_text(pen->out, "--[...]\n");
}

static void add_tree(struct pen *pen, const struct graph_node *root)
{
	const struct graph_drawing *drawing = pen->drawing;
	size_t start = pen->out->count;

	buffer__add_text(&pen->prefix, MARGIN);
	/* A trunk that holds the whole row needs no percentage. */
	if (root->nr_children == 1 && root->children[0].period == drawing->entry_period) {
		u32 first = drawing->skips_first_frame &&
			    !place__is_inlined(&drawing->profile->places.items[root->children[0].places[0]]);

		root = &root->children[0];
		if (first < root->nr_places) {
			start_line(pen, "|\n" MARGIN "---");
			add_frame(pen, root->places[first]);
			buffer__add_char(pen->out, '\n');
			buffer__add_text(&pen->prefix, "   ");
			add_frame_lines(pen, root, first + 1);
		}
	}
	add_branches(pen, root,
		     drawing->settings->style == GRAPH_FRACTAL ? drawing->entry_period : drawing->total_period);
	if (pen->out->count > start)
		buffer__add_char(pen->out, '\n');
}

static void list_chain_ends(const struct graph_node *node, u64 least_period, keyed_vector *ends)
{
	if (node->self_period && node->self_period >= least_period)
		vector__push(ends, (struct keyed){ .key = ~node->self_period, .pointer = node });
	for (size_t i = 0; i < node->nr_children; i++)
		list_chain_ends(&node->children[i], least_period, ends);
}

static void add_chain(const struct pen *pen, const struct graph_node *node, const char *separator)
{
	if (node->parent->parent) {
		add_chain(pen, node->parent, separator);
		buffer__add_text(pen->out, separator);
	}
	for (u32 i = 0; i < node->nr_places; i++) {
		buffer__add_text(pen->out, i ? separator : "");
		add_frame(pen, node->places[i]);
	}
}

static void add_chains(const struct pen *pen, const struct graph_node *root)
{
	const struct graph_settings *settings = pen->drawing->settings;
	bool is_folded = settings->style == GRAPH_FOLDED;
	const char *next_line = "\n" MARGIN "    ";
	AUTO_FREE keyed_vector ends = { 0 };
	AUTO_FREE keyed_vector scratch = { 0 };

	list_chain_ends(root, pen->drawing->least_period, &ends);
	keyed__sort(&ends, &scratch);
	if (settings->print_limit)
		ends.count = MIN(ends.count, settings->print_limit);
	for_each_item(end, &ends) {
		const struct graph_node *node = end->pointer;

		buffer__add_text(pen->out, is_folded ? "" : " " LEVEL);
		/* As in perf, a flat chain also counts those that go on from it. */
		add_value(pen, is_folded ? node->self_period : node->period,
			  is_folded ? node->self_samples : node->samples, pen->drawing->total_period);
		buffer__add_text(pen->out, is_folded ? " " : next_line);
		add_chain(pen, node, is_folded ? ";" : next_line);
		buffer__add_text(pen->out, is_folded ? "\n" : "\n\n");
	}
}

void call_graph__draw(const struct graph_node *root, const struct graph_drawing *drawing, struct buffer *out)
{
	struct pen pen = { .drawing = drawing, .out = out };

	if (drawing->settings->style == GRAPH_FLAT || drawing->settings->style == GRAPH_FOLDED)
		add_chains(&pen, root);
	else
		add_tree(&pen, root);
	buffer__free(&pen.prefix);
}
