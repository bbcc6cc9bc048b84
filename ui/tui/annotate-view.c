#include "ui/tui/annotate-view.h"

#define NUMBER_WIDTH 12

enum number {
	NUMBER_PERCENT,
	NUMBER_SAMPLES,
	NUMBER_PERIOD,
	NR_NUMBERS
};

struct listing {
	struct view view;
	struct annotate_view annotate;
	struct annotate_options options;
	enum number number;
};

static struct listing *listing_of(struct view *view)
{
	return CONTAINER_OF(view, struct listing, view);
}

static void add_title(struct view *view, struct buffer *out)
{
	annotate_view__add_title(&listing_of(view)->annotate, out);
}

static void draw_heading(struct view *view, struct pen *pen)
{
	static const char *const titles[] = { "Percent", "Samples", "      Period" };

	pen__write(pen, titles[listing_of(view)->number], STYLE_BOLD);
}

static void draw_jump(const struct view *view, size_t target, size_t row, struct pen *pen)
{
	size_t first = MIN(view->selected, target), last = MAX(view->selected, target);

	if (target == NO_LINE || row < first || row > last) {
		pen__write(pen, "  ", STYLE_PLAIN);
		return;
	}
	pen__stroke(pen, row == first ? STROKE_TOP : row == last ? STROKE_BOTTOM : STROKE_VERTICAL);
	if (row == first || row == last)
		pen__stroke(pen, STROKE_HORIZONTAL);
	else
		pen__write(pen, " ", STYLE_PLAIN);
}

static void draw_row(struct view *view, size_t row, struct pen *pen)
{
	const struct listing *listing = listing_of(view);
	const struct annotation_line *lines = listing->annotate.annotation.lines.items, *line = &lines[row];
	double percent = annotate_view__percent(&listing->annotate, line);
	size_t width = listing->number == NUMBER_PERIOD ? NUMBER_WIDTH : strlen("Percent");
	AUTO_BUFFER(text);

	if (line->period && listing->number == NUMBER_PERCENT)
		buffer__add_fixed(&text, percent, width, 2);
	else if (line->period)
		buffer__add_decimal(&text, listing->number == NUMBER_PERIOD ? line->period : line->samples, width, ' ');
	buffer__pad(&text, 0, width + 1);
	pen__write(pen, buffer__text(&text), tui__percent_style(percent));
	draw_jump(view, lines[view->selected].target_line, row, pen);
	text.count = 0;
	annotate_view__add_line(&listing->annotate, line, &text);
	pen__write(pen, buffer__text(&text), line->is_source ? STYLE_FAINT : tui__percent_style(percent));
}

static void go_to_hot_line(struct listing *listing, size_t after)
{
	size_t line = annotation__next_hottest(&listing->annotate.annotation, after);

	line = line == NO_LINE ? annotation__next_hottest(&listing->annotate.annotation, NO_LINE) : line;
	if (line != NO_LINE)
		tui__center(&listing->view, line);
}

/* The selection stays at its instruction. */
static void rebuild(struct listing *listing)
{
	struct annotate_view old = listing->annotate;
	const struct annotation_line *selected = &old.annotation.lines.items[listing->view.selected];
	u64 address = selected[selected->is_source].address;

	listing->annotate.annotation = (struct annotation){ 0 };

	struct error *error = annotate_view__open(&listing->annotate, old.annotation.object, old.annotation.symbol);

	annotate_view__free(error ? &listing->annotate : &old);
	if (error)
		listing->annotate = old;
	tui__say_failure(listing->view.tui, error);
	listing->view.nr_rows = listing->annotate.annotation.lines.count;
	for_each_item(line, &listing->annotate.annotation.lines) {
		if (!line->is_source && line->address == address)
			tui__center(&listing->view, (size_t)(line - listing->annotate.annotation.lines.items));
	}
}

static bool take_key(struct view *view, int key)
{
	struct listing *listing = listing_of(view);
	struct annotate_view *annotate = &listing->annotate;
	const struct annotation_line *line = &annotate->annotation.lines.items[view->selected];

	if ((key == PRESS_ENTER || key == PRESS_RIGHT) && line->target_line != NO_LINE) {
		view->selected = line->target_line;
	} else if ((key == PRESS_ENTER || key == PRESS_RIGHT) && line->callee) {
		tui__say_failure(view->tui,
				 annotate_view__push(view->tui, annotate->hists, &listing->options, annotate->member,
						     annotate->annotation.object, line->callee));
	} else if (key == 'H' || key == PRESS_TAB) {
		go_to_hot_line(listing, key == 'H' || !line->period ? NO_LINE : view->selected);
	} else if (key == 's') {
		listing->options.settings.hides_source ^= true;
		rebuild(listing);
	} else if (key == 't') {
		listing->number = (listing->number + 1) % NR_NUMBERS;
	} else if (key == 'p') {
		listing->options.is_global ^= true;
	} else {
		return false;
	}
	return true;
}

static void update(struct view *view)
{
	annotate_view__count(&listing_of(view)->annotate);
}

static void free_view(struct view *view)
{
	annotate_view__free(&listing_of(view)->annotate);
	free(listing_of(view));
}

struct error *annotate_view__push(struct tui *tui, struct hist_view *hists, const struct annotate_options *options,
				  const struct hist_member *member, u32 object, const struct symbol *symbol)
{
	static const struct view_calls calls = {
		.help = "Enter, Right\tFollow a jump or a call\nH\tGo to the hottest instruction\nTab\tGo to the next hottest\ns\tShow or hide the source\n"
			"t\tShow percentages, samples or periods\np\tPercentages of the function, or of all samples\n",
		.hints = "Enter follow  H hottest  Tab next  s source  t numbers  h help  q back",
		.add_title = add_title,
		.draw_heading = draw_heading,
		.draw_row = draw_row,
		.take_key = take_key,
		.update = update,
		.free = free_view,
	};
	struct listing *listing = NEW(struct listing);

	*listing = (struct listing){ .view.calls = &calls,
				     .options = *options,
				     .annotate = { .options = &listing->options, .hists = hists, .member = member },
				     .number = hists->options->shows_period    ? NUMBER_PERIOD
					       : hists->options->shows_samples ? NUMBER_SAMPLES
									       : NUMBER_PERCENT };

	struct error *error = annotate_view__open(&listing->annotate, object, symbol);

	if (error) {
		free_view(&listing->view);
		return error;
	}
	listing->view.nr_rows = listing->annotate.annotation.lines.count;
	go_to_hot_line(listing, NO_LINE);
	tui__push(tui, &listing->view);
	return NULL;
}
