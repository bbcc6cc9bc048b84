#include "ui/tui/help-view.h"

#include "util/base/text.h"

#define KEY_WIDTH 20

struct help_view {
	struct view view;
	VECTOR(char *) lines;
};

static void add_title(struct view *view, struct buffer *out)
{
	buffer__add_text(out, "Keys");
}

static void draw_row(struct view *view, size_t row, struct pen *pen)
{
	AUTO_FREE char *line = memory__copy_string(CONTAINER_OF(view, struct help_view, view)->lines.items[row]);
	char *meaning = line;

	pen__write(pen, strsep(&meaning, "\t"), STYLE_BOLD);
	pen__fill(pen, KEY_WIDTH, STYLE_PLAIN);
	pen__write(pen, meaning, STYLE_PLAIN);
}

static bool take_key(struct view *view, int key)
{
	return key == 'h' || key == '?';
}

static void free_view(struct view *view)
{
	struct help_view *help = CONTAINER_OF(view, struct help_view, view);

	for_each_item(line, &help->lines)
		free(*line);
	vector__free(&help->lines);
	free(help);
}

struct view *help_view__new(const char *of_view, const char *of_feed)
{
	static const struct view_calls calls = {
		.hints = "q back", .add_title = add_title, .draw_row = draw_row, .take_key = take_key, .free = free_view
	};
	struct help_view *help = NEW(struct help_view);
	AUTO_FREE char *text = memory__format(
		"Up, Down\tMove; also PgUp, PgDn, Space, Home and End\n%s%s%sh, ?\tThis help\nq\tGo back, or quit\n",
		of_view, of_feed ? "f\tFreeze the screen, or let it go on\n" : "", of_feed ? of_feed : "");

	for_each_word(line, text, "\n")
		vector__push(&help->lines, memory__copy_string(line));
	help->view = (struct view){ .calls = &calls, .nr_rows = help->lines.count };
	return &help->view;
}
