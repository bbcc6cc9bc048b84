#include "ui/tui/tui.h"

#include <limits.h>
#include <poll.h>
#include <wchar.h>

#include "ui/hist.h"
#include "ui/output.h"
#include "ui/tui/help-view.h"
#include "util/base/text.h"

struct error *tui__decide(enum choice choice, bool suits, bool *is_interactive)
{
	*is_interactive = choice != CHOICE_NO && suits && screen__is_possible();
	if (choice != CHOICE_YES || *is_interactive)
		return NULL;
	return suits ? error__new("--tui needs a terminal, with prof in its foreground")
		     : error__usage("--tui cannot be used with options that shape text, JSON or CSV");
}

void tui__push(struct tui *tui, struct view *view)
{
	view->tui = tui;
	vector__push(&tui->views, view);
}

void tui__say(struct tui *tui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = memory__vformat(format, arguments);
	va_end(arguments);
	tui->message.count = 0;
	text__add_name(&tui->message, text);
}

void tui__say_failure(struct tui *tui, struct error *error)
{
	if (error)
		tui__say(tui, "%s", error->message);
	error__free(error);
}

enum style tui__percent_style(double percent)
{
	return percent >= HOT_PERCENT ? STYLE_HOT : percent > WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

static int first_line(const struct view *view)
{
	return 1 + (view->tui->feed != NULL) + (view->calls->draw_heading != NULL);
}

static size_t page_size(const struct view *view)
{
	return (size_t)MAX(screen__height() - first_line(view) - 1, 1);
}

void tui__center(struct view *view, size_t row)
{
	view->selected = row;
	view->is_to_be_centered = true;
}

static void scroll_to_selection(struct view *view)
{
	size_t page = page_size(view);

	view->selected = MIN(view->selected, MAX(view->nr_rows, 1) - 1);
	if (view->is_to_be_centered)
		view->top = view->selected - MIN(view->selected, page / 2);
	view->is_to_be_centered = false;
	view->top = MIN(MIN(view->top, view->selected), view->nr_rows - MIN(view->nr_rows, page));
	view->top = MAX(view->top, view->selected + 1 - MIN(view->selected + 1, page));
}

static void draw_line(int y, struct buffer *text, enum style style)
{
	struct pen pen = screen__pen(y);

	pen__write(&pen, buffer__text(text), style);
	pen__fill(&pen, pen.limit, style);
	text->count = 0;
}

static void draw(struct tui *tui)
{
	struct view *view = *vector__last(&tui->views);
	struct pen pen = screen__pen(first_line(view) - 1);
	AUTO_BUFFER(text);

	screen__clear();
	scroll_to_selection(view);
	view->calls->add_title(view, &text);
	draw_line(0, &text, STYLE_BAR);
	if (tui->feed) {
		buffer__add_text(&text, tui->has_ended ? "[ended] " : tui->is_frozen ? "[frozen] " : "");
		tui->feed->add_status(tui->feed, &text);
		draw_line(1, &text, STYLE_PLAIN);
	}
	if (view->calls->draw_heading)
		view->calls->draw_heading(view, &pen);
	for (size_t row = view->top; row < MIN(view->nr_rows, view->top + page_size(view)); row++) {
		pen = screen__pen(first_line(view) + (int)(row - view->top));
		pen.is_selected = row == view->selected && !view->calls->marks_selection;
		view->calls->draw_row(view, row, &pen);
		pen__fill(&pen, pen.limit, STYLE_PLAIN);
	}
	if (tui->is_prompting)
		buffer__format(&text, "Filter: %s_", buffer__text(&tui->filter));
	else
		buffer__format(&text, "%s", tui->message.count ? buffer__text(&tui->message) : view->calls->hints);
	draw_line(screen__height() - 1, &text, STYLE_BAR);
	screen__show();
}

static void pop(struct tui *tui)
{
	struct view *view = tui->views.items[--tui->views.count];

	view->calls->free(view);
	tui->live.is_done |= !tui->views.count;
}

static void update_views(struct tui *tui)
{
	/* One may push another. */
	for (size_t i = 0; i < tui->views.count; i++) {
		if (tui->views.items[i]->calls->update)
			tui->views.items[i]->calls->update(tui->views.items[i]);
	}
}

/* The view is filtered as the user types. Escape drops the filter. */
static void edit_filter(struct tui *tui, struct view *view, int key)
{
	struct buffer *filter = &tui->filter;
	char bytes[MB_LEN_MAX];
	size_t length = key >= ' ' && key < PRESS_UP && key != PRESS_ERASE ? wcrtomb(bytes, (wchar_t)key, NULL) : 0;

	tui->is_prompting = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ESCAPE)
		filter->count = 0;
	while (key == PRESS_ERASE && filter->count && ((u8)filter->items[--filter->count] & 0xc0) == 0x80)
		continue;
	if (length <= sizeof(bytes))
		buffer__add(filter, bytes, length);
	view->calls->take_filter(view, buffer__text(filter));
}

static bool move_selection(struct view *view, int key)
{
	size_t distance = key == PRESS_UP || key == PRESS_DOWN	  ? 1
			  : key == PRESS_HOME || key == PRESS_END ? view->nr_rows
								  : page_size(view);

	if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME) {
		view->selected -= MIN(view->selected, distance);
		view->top -= key == PRESS_UP ? 0 : MIN(view->top, distance);
	} else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ' || key == PRESS_END) {
		view->selected += distance;
		view->top += key == PRESS_DOWN ? 0 : distance;
	} else {
		return false;
	}
	scroll_to_selection(view);
	return true;
}

static void take_key(struct tui *tui, int key)
{
	struct view *view = *vector__last(&tui->views);

	tui->message.count = 0;
	if (tui->is_prompting) {
		edit_filter(tui, view, key);
	} else if (view->calls->take_key(view, key) || move_selection(view, key)) {
		return;
	} else if (key == 'q' || key == 'Q' || ((key == PRESS_ESCAPE || key == PRESS_LEFT) && tui->views.count > 1)) {
		pop(tui);
	} else if (key == 'h' || key == '?') {
		tui__push(tui, help_view__new(view->calls->help, tui->feed ? tui->feed->help : NULL));
	} else if (key == '/' && view->calls->take_filter) {
		tui->is_prompting = true;
		tui->filter.count = 0;
		view->calls->take_filter(view, "");
	} else if (key == 'f' && tui->feed) {
		tui->is_frozen = !tui->is_frozen;
	} else if (tui->feed && tui->feed->take_key && tui->feed->take_key(tui->feed, key)) {
		update_views(tui);
	}
}

static struct error *take_input(struct live_view *live)
{
	struct tui *tui = CONTAINER_OF(live, struct tui, live);

	for (int key; !live->is_done && (key = screen__next_key());) {
		if (key == PRESS_INTERRUPT)
			live->is_done = true;
		else if (key != PRESS_REDRAW)
			take_key(tui, key);
	}
	if (!live->is_done)
		draw(tui);
	return NULL;
}

/* While it is frozen the samples gather, so none is lost. */
static struct error *refresh(struct live_view *live)
{
	struct tui *tui = CONTAINER_OF(live, struct tui, live);

	if (tui->is_frozen || !tui->views.count)
		return NULL;
	tui->feed->advance(tui->feed);
	update_views(tui);
	draw(tui);
	return NULL;
}

static struct error *follow_feed(struct tui *tui, struct analysis *analysis, const struct refresh_options *options)
{
	tui->live.is_eager = true;
	TRY(live_view__run(&tui->live, analysis, options));
	/* What the user was watching has ended by itself, and stays to be looked at. */
	tui->has_ended = analysis->live.source.state == SOURCE_ENDED &&
			 !analysis->capture->session.signals.has_stopped && tui->views.count && !options->nr_iterations;
	tui->live.is_done = !tui->has_ended;
	if (!tui->has_ended)
		return NULL;
	screen__take_stop_signals();
	if (tui->is_frozen) {
		tui->is_frozen = false;
		return refresh(&tui->live);
	}
	draw(tui);
	return NULL;
}

static struct error *interact(struct tui *tui, struct analysis *analysis, const struct refresh_options *options)
{
	TRY(screen__open());
	tui->live = (struct live_view){ .refresh = refresh, .take_input = take_input, .input_fd = screen__input_fd() };
	draw(tui);
	if (tui->feed)
		TRY(follow_feed(tui, analysis, options));
	while (!tui->live.is_done) {
		poll(&(struct pollfd){ .fd = screen__input_fd(), .events = POLLIN }, 1, -1);
		TRY(take_input(&tui->live));
	}
	return NULL;
}

struct error *tui__run(struct tui *tui, struct analysis *analysis, const struct refresh_options *options)
{
	struct error *error = interact(tui, analysis, options);

	screen__close();
	if (analysis && analysis->capture)
		workload__show_output(&analysis->capture->session.workload);
	return error;
}

void tui__free(struct tui *tui)
{
	while (tui->views.count)
		pop(tui);
	vector__free(&tui->views);
	buffer__free(&tui->message);
	buffer__free(&tui->filter);
}
