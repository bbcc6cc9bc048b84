#include "ui/export/export.h"
#include "ui/flame/flame.h"
#include "ui/output.h"
#include "util/base/embed.h"
#include "util/base/text.h"

EMBED(page_frame, "ui/flame/page.html");
EMBED(page_style, "ui/flame/page.css");
EMBED(page_script, "ui/flame/page.js");

/* Inside a script element, "</script" and "<!--" would end or upset it. */
static void add_string(const char *text, struct buffer *out)
{
	AUTO_BUFFER(printable);
	AUTO_BUFFER(json);

	text__add_name(&printable, text);
	export__add_json_string(&json, buffer__text(&printable));
	for_each_item(character, &json) {
		if (*character == '<')
			buffer__add_text(out, "\\u003c");
		else
			buffer__add_char(out, *character);
	}
}

static void add_numbers(const u64 *numbers, size_t count, bool is_first, struct buffer *out)
{
	for (size_t i = 0; i < count; i++) {
		if (i || !is_first)
			buffer__add_char(out, ',');
		buffer__add_decimal(out, numbers[i], 0, ' ');
	}
}

/* page.js describes the fields. */
static struct error *add_data(const struct flame *flame, struct buffer *out)
{
	const struct stack_tree *tree = flame->tree;
	u32 last_node = 0;

	buffer__add_text(out, "{\"title\":");
	add_string(flame->title, out);
	buffer__add_text(out, ",\"event\":");
	add_string(flame->event, out);
	buffer__format(out, ",\"isTime\":%s,\"hasBaseline\":%s,\"names\":[", flame->is_time ? "true" : "false",
		       flame->has_baseline ? "true" : "false");
	for_each_item(name, &tree->names.table) {
		buffer__add_text(out, name == tree->names.table.items ? "" : ",");
		add_string(name->bytes, out);
	}
	buffer__add_text(out, "],\n\"nodes\":[");
	for_each_item(node, &tree->nodes) {
		add_numbers((u64[]){ node->depth, node->key.name, node->key.kind }, 3, node == tree->nodes.items, out);
		TRY(output__flush_some(out));
	}
	buffer__add_text(out, "],\n\"ends\":[");
	for_each_item(end, &tree->ends) {
		add_numbers((u64[]){ end->key.node - last_node, end->key.side, (u32)end->key.tid, end->key.comm,
				     end->samples, end->period },
			    6, end == tree->ends.items, out);
		last_node = end->key.node;
		TRY(output__flush_some(out));
	}
	buffer__add_text(out, "]}");
	return NULL;
}

/* The frame has an empty element for each part, in this order. */
struct error *flame__write_page(const struct flame *flame)
{
	static const char *const openings[] = { "<style>", "<script id=\"data\" type=\"application/json\">",
						"<script>" };
	const char *const parts[] = { page_style, NULL, page_script };
	const char *rest = page_frame;
	AUTO_BUFFER(out);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const char *inside = strstr(rest, openings[i]) + strlen(openings[i]);

		buffer__add(&out, rest, (size_t)(inside - rest));
		rest = inside;
		if (parts[i])
			buffer__add_text(&out, parts[i]);
		else
			TRY(add_data(flame, &out));
	}
	buffer__add_text(&out, rest);
	return output__flush(&out);
}
