#include "ui/tui/latency-browser.h"

#include "ui/tui/tui.h"
#include "util/base/text.h"

struct latency_browser {
	struct view view;
	struct tui_feed feed;
	struct latency_view *latency;
	struct sched_input *input;
	VECTOR(const struct latency_row *) rows;
	char *filter, *loss;
	struct buffer selected; /* the label of the row that the user chose; empty until then */
};

static struct latency_browser *browser_of(struct view *view)
{
	return CONTAINER_OF(view, struct latency_browser, view);
}

/* The number of tasks with one name changes from one interval to the next, so it is no part of a row's identity. */
static void add_identity(const struct latency_browser *browser, const struct latency_row *row, struct buffer *out)
{
	out->count = 0;
	if (browser->latency->table.grouping == BY_NAME)
		text__add_name(out, row->name);
	else
		latency_row__add_label(row, browser->latency->table.grouping, out);
	buffer__text(out);
}

static void update(struct view *view)
{
	struct latency_browser *browser = browser_of(view);
	AUTO_BUFFER(identity);

	browser->rows.count = 0;
	latency_table__sort(&browser->latency->table, &browser->latency->order);
	for_each_item(row, &browser->latency->table.rows) {
		add_identity(browser, row, &identity);
		if (browser->filter && !strstr(identity.items, browser->filter))
			continue;
		if (browser->selected.count && text__equal(identity.items, browser->selected.items))
			view->selected = browser->rows.count;
		vector__push(&browser->rows, row);
	}
	view->nr_rows = browser->rows.count;
}

static void remember_selection(struct latency_browser *browser)
{
	if ((browser->view.selected || browser->selected.count) && browser->view.selected < browser->rows.count)
		add_identity(browser, browser->rows.items[browser->view.selected], &browser->selected);
}

static void add_title(struct view *view, struct buffer *out)
{
	const struct latency_browser *browser = browser_of(view);

	buffer__format(out, "Scheduling delays in the last interval, by %s", browser->latency->order.items[0]->name);
	if (browser->filter) {
		buffer__add_text(out, ", Filter: ");
		text__add_name(out, browser->filter);
	}
}

static void draw_heading(struct view *view, struct pen *pen)
{
	const struct latency_view *latency = browser_of(view)->latency;
	AUTO_BUFFER(text);

	latency_table__add_titles(&latency->layout, latency->options->grouping, LATENCY_LABEL_WIDTH, &text);
	pen__write(pen, buffer__text(&text), STYLE_BOLD);
}

static void draw_row(struct view *view, size_t row, struct pen *pen)
{
	const struct latency_browser *browser = browser_of(view);
	struct pen label = { .y = pen->y,
			     .limit = MIN(LATENCY_LABEL_WIDTH, pen->limit),
			     .is_selected = pen->is_selected };
	AUTO_BUFFER(text);

	buffer__add_text(&text, "  ");
	latency_row__add_label(browser->rows.items[row], browser->latency->table.grouping, &text);
	pen__write(&label, buffer__text(&text), STYLE_PLAIN);
	pen__fill(&label, LATENCY_LABEL_WIDTH, STYLE_PLAIN);
	pen->x = label.x;
	text.count = 0;
	latency_table__add_cells(&browser->latency->layout, browser->rows.items[row],
				 browser->latency->layout.shown.count, &text);
	pen__write(pen, buffer__text(&text), STYLE_PLAIN);
}

static bool take_key(struct view *view, int key)
{
	struct latency_browser *browser = browser_of(view);
	const latency_columns *shown = &browser->latency->layout.shown;
	latency_columns *order = &browser->latency->order;
	size_t at = 0;

	if ((key != '<' && key != '>') || !shown->count)
		return false;
	while (at < shown->count && shown->items[at] != order->items[0])
		at++;
	order->items[0] = shown->items[(at + (key == '>' ? 1 : shown->count - 1)) % shown->count];
	view->selected = browser->selected.count = 0;
	update(view);
	return true;
}

static void take_filter(struct view *view, const char *text)
{
	free(browser_of(view)->filter);
	browser_of(view)->filter = *text ? memory__copy_string(text) : NULL;
	update(view);
}

static void free_view(struct view *view)
{
	struct latency_browser *browser = browser_of(view);

	vector__free(&browser->rows);
	buffer__free(&browser->selected);
	free(TAKE(browser->filter));
	free(TAKE(browser->loss));
}

static void advance(struct tui_feed *feed)
{
	struct latency_browser *browser = CONTAINER_OF(feed, struct latency_browser, feed);

	remember_selection(browser);
	free(browser->loss);
	browser->loss = latency_view__end_interval(browser->latency, browser->input);
}

static void add_status(struct tui_feed *feed, struct buffer *out)
{
	const struct latency_browser *browser = CONTAINER_OF(feed, struct latency_browser, feed);
	const struct task_totals *totals = &browser->latency->table.sum.totals;

	buffer__format(out, "runtime %.3f ms  delay %.3f ms in %" PRIu64 " switches  %s",
		       clock__milliseconds(totals->runtime), clock__milliseconds(totals->total_delay),
		       totals->nr_delays, browser->loss ? browser->loss : "");
}

struct error *latency_browser__show(struct latency_view *latency, struct sched_input *input,
				    const struct refresh_options *refresh)
{
	static const struct view_calls calls = {
		.help = "<, >\tSort by another column\n/\tKeep the rows whose names hold some text\n",
		.hints = "</> sort  / filter  f freeze  h help  q quit",
		.add_title = add_title,
		.draw_heading = draw_heading,
		.draw_row = draw_row,
		.take_key = take_key,
		.take_filter = take_filter,
		.update = update,
		.free = free_view,
	};
	struct latency_browser browser = { .view.calls = &calls,
					   .feed = { .advance = advance, .add_status = add_status, .help = "" },
					   .latency = latency,
					   .input = input };
	CLEANUP(tui__free) struct tui tui = { .feed = &browser.feed };

	tui__push(&tui, &browser.view);
	return tui__run(&tui, &input->analysis, refresh);
}
