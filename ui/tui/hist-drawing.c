#include "ui/tui/hist-drawing.h"

#include "ui/stdio/call-graph.h"
#include "ui/stdio/hist-table.h"
#include "util/base/text.h"

#define ROWS_MEASURED 200
#define INDENT 2

static const char *format_key(const struct browser *browser, const struct hist_entry *entry, u32 key,
			      struct buffer *text)
{
	text->count = 0;
	sort_key__format(browser->hists->layout.keys.items[key], &entry->values[key], text);
	return buffer__text(text);
}

static int measure_column(const struct browser *browser, const struct hpp_field *field)
{
	const struct hist_view *hists = browser->hists;
	AUTO_BUFFER(text);
	size_t width = 0;

	if (field->column) {
		for_each_item(member, &table_of(browser)->members)
			width += hist_view__shows_member(hists, member)
					 ? field->width ? field->width : field->column->width
					 : 0;
		return (int)width;
	}
	if (hists->options->is_hierarchy ||
	    (hists->layout.keys.items[field->key]->event &&
	     hists->layout.keys.items[field->key]->event != table_of(browser)->members.items[0].event))
		return 0;
	for (size_t i = 0; i < MIN(browser->rows.count, ROWS_MEASURED); i++) {
		size_t measured = screen__measure(format_key(browser, browser->rows.items[i], field->key, &text));

		width = MAX(width, measured);
	}
	return (int)(field->width ? field->width : MAX(width, strlen(hists->layout.keys.items[field->key]->title)));
}

static void add_zoom(const struct browser *browser, const struct zoom *zoom, const char *label, struct buffer *out)
{
	if (!zoom->is_on)
		return;
	buffer__add_text(out, label);
	sort_key__format(browser->hists->layout.keys.items[zoom->key], &zoom->value, out);
}

void browser__add_title(struct view *view, struct buffer *out)
{
	const struct browser *browser = browser_of(view);
	const struct hist_table *table = table_of(browser);
	u64 nr_samples = 0;

	for_each_item(member, &table->members)
		nr_samples += hist_view__totals(browser->hists, member)->samples;
	buffer__format(out, "Samples: %" PRIu64 " of '", nr_samples);
	hist_table__add_name(browser->hists, table, out);
	buffer__add_char(out, '\'');
	if (browser->hists->graph.style != GRAPH_NONE)
		buffer__add_text(out, browser->lines.shows_callees ? ", with callees" : ", with callers");
	add_zoom(browser, &browser->by_thread, ", Thread: ", out);
	add_zoom(browser, &browser->by_object, ", DSO: ", out);
	if (browser->filter) {
		buffer__add_text(out, ", Filter: ");
		text__add_name(out, browser->filter);
	}
}

/* The last column takes the rest of the line, and no other text more than a quarter. */
static struct pen start_cell(const struct browser *browser, size_t index, const struct pen *pen)
{
	const hpp_field_list *shown = &browser->hists->layout.shown;
	const struct hpp_field *field = &shown->items[index];
	struct pen cell = *pen;
	int width = field->column || field->width ? browser->widths.items[index]
						  : MIN(browser->widths.items[index], screen__width() / 4);

	if (index + 1 < shown->count || field->column)
		cell.limit = MIN(pen->limit, pen->x + width);
	return cell;
}

static void end_cell(struct pen *cell, struct pen *pen)
{
	pen__fill(cell, cell->limit, STYLE_PLAIN);
	pen->x = cell->x;
	pen__write(pen, "  ", STYLE_PLAIN);
}

void browser__draw_heading(struct view *view, struct pen *pen)
{
	struct browser *browser = browser_of(view);
	const struct hist_view *hists = browser->hists;
	const struct hpp_field *first = hists->layout.order.items;
	AUTO_BUFFER(text);

	for (size_t i = browser->widths.count; i < hists->layout.shown.count; i++)
		vector__push(&browser->widths, measure_column(browser, &hists->layout.shown.items[i]));
	pen__write(pen, " ", STYLE_PLAIN);
	for (size_t i = 0; i < hists->layout.shown.count; i++) {
		const struct hpp_field *field = &hists->layout.shown.items[i];
		struct pen cell = start_cell(browser, i, pen);

		if (!browser->widths.items[i])
			continue;
		text.count = 0;
		text__add_name(&text, field->column ? hpp_column__title(field->column, hists->style.has_children)
						    : hists->layout.keys.items[field->key]->title);
		buffer__align_right(&text, 0, field->column ? (size_t)browser->widths.items[i] : 0);
		pen__write(&cell, buffer__text(&text),
			   field->column == first->column && field->key == first->key ? STYLE_SELECTED : STYLE_BOLD);
		end_cell(&cell, pen);
	}
	for (size_t i = 0; hists->options->is_hierarchy && i < hists->layout.keys.count; i++) {
		pen__write(pen, i ? " / " : "", STYLE_BOLD);
		pen__write(pen, hists->layout.keys.items[i]->title, STYLE_BOLD);
	}
}

static void draw_numbers(const struct browser *browser, const struct hist_entry *entry, const struct hpp_field *field,
			 struct pen *pen)
{
	const struct hist_view *hists = browser->hists;
	const struct hist_table *table = table_of(browser);
	AUTO_BUFFER(text);

	for_each_item(member, &table->members) {
		const struct hist_stat *stat = &entry->stats[member - table->members.items];
		u64 total = hist_view__totals(hists, member)->period;

		if (!hist_view__shows_member(hists, member))
			continue;
		text.count = 0;
		hpp_column__format(field->column, stat, total, field->width ? field->width : field->column->width,
				   (struct hpp_style){ .has_children = hists->style.has_children }, &text);
		pen__write(pen, buffer__text(&text),
			   field->column->kind == HPP_PERCENT
				   ? tui__percent_style(hpp_column__real(field->column, stat, total))
				   : STYLE_PLAIN);
	}
}

static void draw_frame(const struct browser *browser, const struct hist_line *line, struct pen *pen)
{
	const struct graph_settings *graph = &browser->hists->graph;
	const struct graph_node *node = line->node;
	u64 total = graph->style == GRAPH_FRACTAL
			    ? node->parent->period
			    : hist_view__totals(browser->hists, &table_of(browser)->members.items[0])->period;
	double percent = 100.0 * (double)node->period / (double)MAX(total, 1);
	AUTO_BUFFER(text);

	if (graph->value == GRAPH_PERCENT)
		buffer__format(&text, " %.2f%% ", percent);
	else
		buffer__format(&text, " %" PRIu64 " ", graph->value == GRAPH_PERIOD ? node->period : node->samples);
	if (line->frame)
		memset(text.items, ' ', text.count);
	pen__write(pen, buffer__text(&text), tui__percent_style(percent));
	text.count = 0;
	call_graph__add_frame(&browser->hists->aggregation.profile.places.items[node->places[line->frame]], &text);
	pen__write(pen, buffer__text(&text), STYLE_PLAIN);
}

void browser__draw_row(struct view *view, size_t row, struct pen *pen)
{
	const struct browser *browser = browser_of(view);
	const struct hist_line *line = &browser->lines.lines.items[row];
	const hpp_field_list *shown = &browser->hists->layout.shown;
	AUTO_BUFFER(text);

	/* Deep branches start again from the left, so that their names stay in sight. */
	pen__fill(pen, (int)(line->indent * INDENT % (u32)MAX(screen__width() / 2, 1)), STYLE_PLAIN);
	pen__write(pen, !line->can_open ? " " : line->is_open ? "-" : "+", STYLE_PLAIN);
	if (line->node) {
		draw_frame(browser, line, pen);
		return;
	}
	for (size_t i = 0; i < shown->count; i++) {
		struct pen cell = start_cell(browser, i, pen);

		if (!browser->widths.items[i])
			continue;
		if (shown->items[i].column)
			draw_numbers(browser, line->entry, &shown->items[i], &cell);
		else
			pen__write(&cell, format_key(browser, line->entry, shown->items[i].key, &text), STYLE_PLAIN);
		end_cell(&cell, pen);
	}
	if (browser->hists->options->is_hierarchy)
		pen__write(pen, format_key(browser, line->entry, line->entry->level, &text), STYLE_PLAIN);
}
