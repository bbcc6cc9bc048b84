#include <math.h>

#include "ui/flame/flame.h"
#include "ui/output.h"
#include "util/base/clock.h"
#include "util/base/embed.h"
#include "util/base/text.h"

#define WIDTH 1200
#define MARGIN 10
#define TOP 36
#define ROW_HEIGHT 17
#define CHARACTER_WIDTH 7.0
#define LEAST_WIDTH 0.2
#define NR_SHADES 4
#define NR_DEGREES 4 /* of change */

EMBED(svg_style, "ui/flame/picture.css");

/* At most `limit` characters, with ".." for the rest. U+FFFE and U+FFFF are not allowed in XML. */
static void add_xml(const char *name, size_t limit, struct buffer *out)
{
	AUTO_BUFFER(text);
	size_t count = 0;

	text__add_name(&text, name);
	buffer__text(&text);
	for (size_t at = 0, length; at < text.count; at += length, count++) {
		const char *character = text.items + at;

		length = text__character_length(character, text.count - at);
		if (count + 2 == limit && text.count - at > 2) {
			buffer__add_text(out, "..");
			break;
		}
		if (strchr("<>&\"", *character))
			buffer__format(out, "&#%d;", *character);
		else if (text__starts_with(character, "\xef\xbf\xbe") || text__starts_with(character, "\xef\xbf\xbf"))
			buffer__add_char(out, '?');
		else
			buffer__add(out, character, length);
	}
}

static double share_of(const struct stack_tree *tree, const struct stack_node *node, u32 side)
{
	u64 total = tree->nodes.items[ROOT_NODE].period[side];

	return total ? (double)node->period[side] / (double)total : 0;
}

static void add_class(const struct flame *flame, const struct stack_node *node, struct buffer *out)
{
	static const char *const kinds[] = { "user", "kernel", "inlined", "jit", "command" };
	const char *name = stack_tree__name(flame->tree, node);
	double now = share_of(flame->tree, node, 0), before = share_of(flame->tree, node, 1);

	if (flame->has_baseline)
		buffer__format(out, "%s%d", now > before ? "grew" : "shrank",
			       (int)lround(fabs(now - before) / MAX(now, before) * NR_DEGREES));
	else
		buffer__format(out, "%s shade%d", kinds[node->key.kind],
			       (int)(hash__bytes(name, strlen(name)) % NR_SHADES));
}

static void add_frame(const struct flame *flame, const struct stack_node *node, double x, double width, u32 y,
		      struct buffer *out)
{
	const char *name = stack_tree__name(flame->tree, node);

	buffer__add_text(out, "<g><title>");
	add_xml(name, SIZE_MAX, out);
	buffer__format(out, "%s (%" PRIu64 " samples, %.2f%%", node->key.kind == FRAME_INLINED ? INLINED_SUFFIX : "",
		       node->samples[0], 100 * share_of(flame->tree, node, 0));
	if (flame->is_time)
		buffer__format(out, ", %.3f ms", clock__milliseconds(node->period[0]));
	if (flame->has_baseline)
		buffer__format(out, "; was %.2f%%", 100 * share_of(flame->tree, node, 1));
	buffer__format(out, ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" class=\"", x, y, width,
		       ROW_HEIGHT - 1);
	add_class(flame, node, out);
	buffer__add_text(out, "\"/>");
	if (width >= 4 * CHARACTER_WIDTH) {
		buffer__format(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + 12);
		add_xml(name, (size_t)(width / CHARACTER_WIDTH) - 1, out);
		buffer__add_text(out, "</text>");
	}
	buffer__add_text(out, "</g>\n");
}

struct error *flame__write_svg(const struct flame *flame)
{
	const struct stack_tree *tree = flame->tree;
	AUTO_VECTOR(double) next_x = { 0 }; /* by depth */
	u32 depth = 0;
	AUTO_BUFFER(out);

	for_each_item(node, &tree->nodes)
		depth = share_of(tree, node, 0) * (WIDTH - 2 * MARGIN) >= LEAST_WIDTH ? MAX(depth, node->depth) : depth;

	u32 height = TOP + (depth + 1) * ROW_HEIGHT + MARGIN;

	buffer__format(
		&out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n<style>\n%s</style>\n",
		WIDTH, height, WIDTH, height, svg_style);
	buffer__format(
		&out,
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/><text class=\"heading\" x=\"%d\" y=\"22\">",
		MARGIN);
	add_xml(flame->title, SIZE_MAX, &out);
	buffer__add_text(&out, ": ");
	add_xml(flame->event, SIZE_MAX, &out);
	buffer__add_text(&out, "</text>\n");
	for_each_item(node, &tree->nodes) {
		double x = *vector__at(&next_x, node->depth), width = share_of(tree, node, 0) * (WIDTH - 2 * MARGIN);

		*vector__at(&next_x, node->depth + 1) = x;
		next_x.items[node->depth] = x + width;
		if (width >= LEAST_WIDTH)
			add_frame(flame, node, MARGIN + x, width, TOP + (depth - node->depth) * ROW_HEIGHT, &out);
		TRY(output__flush_some(&out));
	}
	buffer__add_text(&out, "</svg>\n");
	return output__flush(&out);
}
