/* The text `top`. */
#include "ui/top.h"
#include "ui/export/hist-export.h"
#include "ui/output.h"
#include "ui/stdio/hist-table.h"
#include "ui/stdio/terminal.h"

#define ROWS_IN_A_PIPE 20

struct text_top {
	struct live_view live;
	struct top *top;
	struct terminal terminal;
	struct export export;
	struct annotate_view annotate; /* once --sym-annotate's function has had samples */
};

static void text_top__free(struct text_top *text)
{
	terminal__restore(&text->terminal);
	export__free(&text->export);
	annotate_view__free(&text->annotate);
}

static void cut_to_lines(struct buffer *text, size_t nr_lines)
{
	for (size_t i = 0; i < text->count; i++) {
		if (text->items[i] == '\n' && !--nr_lines)
			text->count = i + 1;
	}
}

static struct error *add_tables(struct hist_view *view, size_t nr_tables, struct hist_table_style style,
				struct buffer *out)
{
	const struct hists *hists = &view->aggregation.hists;

	for_each_item(table, &hists->tables) {
		if (!hist_view__shows_table(view, table))
			continue;
		if (nr_tables > 1) {
			buffer__add_text(out, table == hists->tables.items ? "# " : "\n# ");
			hist_table__add_name(view, table, out);
			buffer__add_char(out, '\n');
		}
		TRY(hist_table__print(view, table, style, out));
	}
	return NULL;
}

static struct error *update_annotation(struct text_top *text)
{
	struct top *top = text->top;
	const struct hist_table *table = &top->view.aggregation.hists.tables.items[0];

	if (text->annotate.hists) {
		annotate_view__count(&text->annotate);
		return NULL;
	}

	const struct hist_entry *entry =
		top->options->annotated ? annotate__find(table, top->options->annotated) : NULL;

	if (!entry)
		return NULL;
	text->annotate = (struct annotate_view){ .options = &top->options->annotate,
						 .hists = &top->view,
						 .member = &table->members.items[0] };
	return annotate_view__open(&text->annotate, entry->object, entry->symbol);
}

static struct error *draw(struct text_top *text)
{
	struct top *top = text->top;
	bool is_terminal = output__is_terminal();
	size_t nr_tables = 0, nr_lines = MAX(terminal__nr_rows(), 2) - 1;
	struct hist_table_style style = { .max_rows = top->options->nr_entries };
	AUTO_BUFFER(out);

	for_each_item(table, &top->view.aggregation.hists.tables)
		nr_tables += !event__is_dummy(table->members.items[0].event);
	if (!style.max_rows)
		style.max_rows = is_terminal ? MAX(nr_lines / MAX(nr_tables, 1), 4) - 3 : ROWS_IN_A_PIPE;
	if (text->export.format != FORMAT_TEXT)
		return hist_export__write(&top->view, text->live.nr_refreshes, style.max_rows, &text->export);
	TRY(update_annotation(text));
	buffer__add_text(&out, is_terminal ? TERMINAL_CLEAR : "\n");
	top_header__add(&top->header, &out);
	buffer__add_text(&out, is_terminal ? TERMINAL_NO_WRAP : "");
	if (text->annotate.hists)
		annotate_view__add_text(&text->annotate, style.max_rows, &out);
	else
		TRY(add_tables(&top->view, nr_tables, style, &out));
	/* One line less, since the header may have wrapped. */
	if (is_terminal && !top->options->nr_entries)
		cut_to_lines(&out, MAX(nr_lines, 2) - 1);
	buffer__add_text(&out, is_terminal ? TERMINAL_WRAP : "");
	return output__flush(&out);
}

static struct error *refresh(struct live_view *live)
{
	struct text_top *text = CONTAINER_OF(live, struct text_top, live);

	top__advance(text->top);
	return draw(text);
}

/* A key redraws what is known, and leaves decay to the clock. */
static struct error *obey_key(struct live_view *live)
{
	struct text_top *text = CONTAINER_OF(live, struct text_top, live);
	char key = terminal__key(&text->terminal);

	live->is_done |= key == 'q' || key == 'Q';
	live->input_fd = terminal__input_fd(&text->terminal);
	top__take_key(text->top, key);
	return live->is_done || text->export.format != FORMAT_TEXT ? NULL : draw(text);
}

struct error *top__print(struct top *top)
{
	CLEANUP(text_top__free) struct text_top text = { .live = { .refresh = refresh, .take_input = obey_key },
							 .top = top,
							 .export = { .format = top->options->hist.format,
								     .is_one_line = true } };

	/* A command that we run has the keyboard. */
	if (!top->options->capture.command[0])
		terminal__read_keys(&text.terminal);
	text.live.input_fd = terminal__input_fd(&text.terminal);
	return live_view__run(&text.live, &top->analysis, &top->options->refresh);
}
