#include "ui/tui/hist-browser.h"

#include "ui/tui/annotate-view.h"
#include "ui/tui/flame-view.h"
#include "ui/tui/hist-drawing.h"
#include "util/base/text.h"

static const struct hist_line *selected_line(const struct browser *browser)
{
	return browser->view.selected < browser->lines.lines.count ? &browser->lines.lines.items[browser->view.selected]
								   : NULL;
}

static bool passes_zoom(const struct zoom *zoom, const struct hist_entry *entry)
{
	return !zoom->is_on || entry->level < zoom->key ||
	       !memcmp(&entry->values[zoom->key], &zoom->value, sizeof(zoom->value));
}

/* The filter is on the symbol, or failing that on the last key. */
static bool passes(const struct browser *browser, const struct hist_entry *entry, u32 filtered_key)
{
	const char *text = hist_entry__value(entry, filtered_key)->text;

	return passes_zoom(&browser->by_object, entry) && passes_zoom(&browser->by_thread, entry) &&
	       (!browser->filter || entry->level < filtered_key || (text && strstr(text, browser->filter)));
}

/* The first key that needs just this of a sample. */
static bool find_key(const struct browser *browser, unsigned int needs, u32 *index)
{
	const sort_key_list *keys = &browser->hists->layout.keys;

	for (*index = 0; *index < keys->count; ++*index) {
		if (keys->items[*index]->needs && !(keys->items[*index]->needs & ~needs))
			return true;
	}
	return false;
}

/* The selection stays on its line, or failing that on the line's row. */
static void rebuild_lines(struct browser *browser, u64 identity, u64 row_identity)
{
	struct view *view = &browser->view;
	size_t offset = view->selected - view->top;

	hist_lines__build(&browser->lines, browser->hists, table_of(browser), &browser->rows);
	view->nr_rows = browser->lines.lines.count;
	for_each_item(line, &browser->lines.lines) {
		if (browser->has_moved && (line->identity == identity || line->identity == row_identity))
			view->selected = (size_t)(line - browser->lines.lines.items);
	}
	view->selected = MIN(view->selected, MAX(view->nr_rows, 1) - 1);
	view->top = view->selected - MIN(view->selected, offset);
}

static void rebuild(struct browser *browser, bool lists_rows)
{
	const struct hist_line *line = selected_line(browser), *row = line;
	size_t kept = 0;
	u32 filtered_key;

	while (row && row->node)
		row--;
	if (lists_rows) {
		if (!find_key(browser, NEEDS_SYMBOL, &filtered_key))
			filtered_key = (u32)MAX(browser->hists->layout.keys.count, 1) - 1;
		hist_view__list_rows(browser->hists, table_of(browser), &browser->rows);
		for_each_item(entry, &browser->rows) {
			if (passes(browser, *entry, filtered_key))
				browser->rows.items[kept++] = *entry;
		}
		browser->rows.count = kept;
		browser->widths.count = 0;
	}
	rebuild_lines(browser, line ? line->identity : 0, row ? row->identity : 0);
}

static struct error *annotate(struct browser *browser, u32 object, const struct symbol *symbol)
{
	u32 key;

	if (!symbol || !find_key(browser, NEEDS_SYMBOL | NEEDS_ADDRESS | NEEDS_LINE, &key))
		return error__new("there is no function here to annotate");
	return annotate_view__push(browser->view.tui, browser->hists, browser->annotate,
				   &table_of(browser)->members.items[0], object, symbol);
}

static void annotate_line(struct browser *browser, const struct hist_line *line)
{
	const struct place *place =
		line->node ? &browser->hists->aggregation.profile.places.items[line->node->places[line->frame]] : NULL;

	tui__say_failure(browser->view.tui, place ? annotate(browser, where__object(place->key.where), place->symbol)
						  : annotate(browser, line->entry->object, line->entry->symbol));
}

static void toggle_zoom(struct browser *browser, struct zoom *zoom, const struct hist_line *line, unsigned int needs,
			const char *key_name)
{
	if (zoom->is_on) {
		zoom->is_on = false;
	} else if (line && find_key(browser, needs, &zoom->key) && line->entry->level >= zoom->key) {
		zoom->is_on = true;
		zoom->value = line->entry->values[zoom->key];
	} else {
		tui__say(browser->view.tui, "To zoom, the rows must have it: --sort with %s", key_name);
	}
}

static void sort_by_next_column(struct browser *browser, bool goes_back)
{
	struct hpp_layout *layout = &browser->hists->layout;
	size_t at = 0;

	while (layout->shown.items[at].column != layout->order.items[0].column ||
	       layout->shown.items[at].key != layout->order.items[0].key)
		at++;

	struct hpp_field next =
		layout->shown.items[(at + (goes_back ? layout->shown.count - 1 : 1)) % layout->shown.count];

	for (at = 0; layout->order.items[at].column != next.column || layout->order.items[at].key != next.key;)
		at++;
	vector__splice(&layout->order, at, 1, &next, 0);
	vector__splice(&layout->order, 0, 0, &next, 1);
}

static void choose_next_table(struct browser *browser, bool goes_back)
{
	size_t count = browser->hists->aggregation.hists.tables.count;

	for (size_t tried = 0; tried < count; tried++) {
		browser->table = (browser->table + (goes_back ? count - 1 : 1)) % count;
		if (hist_view__shows_table(browser->hists, table_of(browser)))
			break;
	}
}

/* Returns whether the key was one that opens or closes lines. */
static bool fold(struct browser *browser, const struct hist_line *line, int key)
{
	struct hist_lines *lines = &browser->lines;

	if (key == 'E' || key == 'C') {
		table__clear(&lines->choices);
		lines->opens_all = key == 'E';
	} else if (key == 'c' && browser->hists->graph.style != GRAPH_NONE) {
		lines->shows_callees = !lines->shows_callees;
	} else if (line && line->can_open &&
		   (key == PRESS_ENTER || key == '+' || key == 'e' ||
		    key == (line->is_open ? PRESS_LEFT : PRESS_RIGHT))) {
		table__intern(&lines->choices, &line->identity)->state = key == 'e'	 ? FOLD_ALL_OPEN
									 : line->is_open ? FOLD_CLOSED
											 : FOLD_OPEN;
	} else {
		return false;
	}
	rebuild(browser, false);
	return true;
}

/* The same for those that change which rows there are, or their order. */
static bool rearrange(struct browser *browser, const struct hist_line *line, int key)
{
	if (key == 'd') {
		toggle_zoom(browser, &browser->by_object, line, NEEDS_OBJECT, "dso");
	} else if (key == 't') {
		toggle_zoom(browser, &browser->by_thread, line, NEEDS_COMM | NEEDS_PID | NEEDS_TID, "comm or tid");
	} else if (key == PRESS_ESCAPE || key == PRESS_LEFT) {
		browser->by_object.is_on = browser->by_thread.is_on = false;
		free(TAKE(browser->filter));
	} else if (key == '<' || key == '>' || key == PRESS_TAB || key == PRESS_BACK_TAB) {
		(key == '<' || key == '>' ? sort_by_next_column
					  : choose_next_table)(browser, key == '<' || key == PRESS_BACK_TAB);
		browser->view.selected = browser->view.top = 0;
		browser->has_moved = false;
	} else {
		return false;
	}
	rebuild(browser, true);
	return true;
}

static bool take_key(struct view *view, int key)
{
	struct browser *browser = browser_of(view);
	const struct hist_line *line = selected_line(browser);

	browser->has_moved |= key != 'f' && key != 'z' && key != '/';
	if (fold(browser, line, key) || rearrange(browser, line, key))
		return true;
	if (line && (key == 'a' || key == PRESS_ENTER))
		annotate_line(browser, line);
	else if (key == 'g' && (browser->hists->aggregation.fold.settings.needs & NEEDS_STACK))
		tui__push(view->tui, flame_view__new(browser->hists, table_of(browser)->members.items[0].event));
	else if (key == 'g')
		tui__say(view->tui, "A flame graph needs call chains: record with -g");
	else
		return false;
	return true;
}

static void take_filter(struct view *view, const char *text)
{
	struct browser *browser = browser_of(view);

	free(browser->filter);
	browser->filter = *text ? memory__copy_string(text) : NULL;
	view->selected = view->top = 0;
	browser->has_moved = false;
	rebuild(browser, true);
}

static void update(struct view *view)
{
	struct browser *browser = browser_of(view);

	if (!hist_view__shows_table(browser->hists, table_of(browser)) && !browser->has_moved)
		choose_next_table(browser, false);
	rebuild(browser, true);

	const struct hist_entry *awaited =
		browser->awaited && view->tui ? annotate__find(table_of(browser), browser->awaited) : NULL;

	if (!awaited)
		return;
	browser->awaited = NULL;
	tui__say_failure(view->tui, annotate(browser, awaited->object, awaited->symbol));
}

static void free_view(struct view *view)
{
	struct browser *browser = browser_of(view);

	hist_lines__free(&browser->lines);
	vector__free(&browser->rows);
	vector__free(&browser->widths);
	free(browser->filter);
	free(browser);
}

struct view *hist_browser__new(struct hist_view *hists, const struct annotate_options *annotate, const char *awaited)
{
	static const struct view_calls calls = {
		.help = "Enter, +\tOpen or close a call graph or a branch; also Right and Left\ne\tOpen all under this line\nE, C\tOpen all, or close all\n"
			"c\tSwitch between callers and callees\na\tAnnotate the function\ng\tDraw a flame graph\nd, t\tZoom into the row's shared object or thread, or out again\n"
			"/\tKeep the symbols that hold some text\nEscape\tDrop the zooms and the filter\n<, >\tSort by another column\nTab\tShow the next event\n",
		.hints = "Enter open  a annotate  g flames  d/t zoom  / filter  </> sort  h help  q quit",
		.add_title = browser__add_title,
		.draw_heading = browser__draw_heading,
		.draw_row = browser__draw_row,
		.take_key = take_key,
		.take_filter = take_filter,
		.update = update,
		.free = free_view,
	};
	struct browser *browser = NEW(struct browser);

	*browser = (struct browser){ .view.calls = &calls,
				     .hists = hists,
				     .annotate = annotate,
				     .awaited = awaited,
				     .lines.shows_callees = hists->graph.order == GRAPH_CALLER_FIRST };
	update(&browser->view);
	return &browser->view;
}

struct error *hist_browser__show(struct hist_view *hists, const struct annotate_options *annotate)
{
	CLEANUP(tui__free) struct tui tui = { 0 };

	tui__push(&tui, hist_browser__new(hists, annotate, NULL));
	return tui__run(&tui, NULL, NULL);
}

struct error *hist_browser__show_annotations(struct hist_view *hists, const struct annotate_options *options)
{
	CLEANUP(tui__free) struct tui tui = { 0 };
	struct browser *browser = browser_of(hist_browser__new(hists, options, NULL));
	const struct hist_entry *hottest = NULL;

	tui__push(&tui, &browser->view);
	for_each_item(row, &browser->rows)
		hottest = hottest || !(*row)->symbol ? hottest : *row;
	if (!hottest)
		return annotate__explain_nothing(hists);

	struct error *error = annotate(browser, hottest->object, hottest->symbol);

	if (browser->rows.count == 1)
		TRY(error);
	tui__say_failure(&tui, browser->rows.count == 1 ? NULL : error);
	return tui__run(&tui, NULL, NULL);
}
