/* `sched top`: the latency table of each interval. */
#include "ui/output.h"
#include "ui/sched/latency.h"
#include "ui/stdio/terminal.h"
#include "ui/tui/latency-browser.h"
#include "ui/tui/tui.h"

#define ROWS_IN_A_PIPE 20
#define LINES_AROUND_ROWS 10

struct latency_top {
	struct live_view live;
	struct latency_view view;
	struct sched_input *input;
	struct terminal terminal;
	struct export export;
};

static void latency_top__free(struct latency_top *top)
{
	terminal__restore(&top->terminal);
	export__free(&top->export);
	latency_view__free(&top->view);
}

static struct error *draw(struct latency_top *top, const char *loss)
{
	bool is_terminal = output__is_terminal();
	AUTO_BUFFER(out);

	if (!top->view.options->nr_entries)
		top->view.layout.max_rows =
			is_terminal ? (u32)MAX(terminal__nr_rows(), LINES_AROUND_ROWS + 1) - LINES_AROUND_ROWS
				    : ROWS_IN_A_PIPE;
	if (top->export.format != FORMAT_TEXT)
		return latency_table__export(&top->view.table, &top->view.layout, top->live.nr_refreshes, &top->export);
	buffer__add_text(&out, is_terminal ? TERMINAL_CLEAR TERMINAL_NO_WRAP : "");
	latency_table__add_text(&top->view.table, &top->view.layout, loss, &out);
	buffer__add_text(&out, is_terminal ? TERMINAL_WRAP : "");
	return output__flush(&out);
}

static struct error *refresh(struct live_view *live)
{
	struct latency_top *top = CONTAINER_OF(live, struct latency_top, live);

	AUTO_FREE char *loss = latency_view__end_interval(&top->view, top->input);

	return draw(top, loss);
}

static struct error *obey_key(struct live_view *live)
{
	struct latency_top *top = CONTAINER_OF(live, struct latency_top, live);
	char key = terminal__key(&top->terminal);

	live->is_done |= key == 'q' || key == 'Q';
	live->input_fd = terminal__input_fd(&top->terminal);
	return NULL;
}

struct error *latency__run_top(const struct latency_options *options, const struct refresh_options *refreshes,
			       struct sched_input *input)
{
	CLEANUP(latency_top__free) struct latency_top top = { .live = { .refresh = refresh, .take_input = obey_key },
							      .input = input,
							      .export = { .format = input->options.format,
									  .is_one_line = true } };

	TRY(tui__decide(options->tui, input->options.format == FORMAT_TEXT && !options->nr_entries,
			&input->options.is_interactive));
	TRY(latency_view__init(&top.view, options, input));
	TRY(tracker__init(&top.view.tracker, &input->analysis, &top.view.settings));
	TRY(analysis__start(&input->analysis, &top.view.tracker.sink));
	if (!input->options.command[0] && !input->options.is_interactive)
		terminal__read_keys(&top.terminal);
	top.live.input_fd = terminal__input_fd(&top.terminal);
	TRY(input->options.is_interactive ? latency_browser__show(&top.view, input, refreshes)
					  : live_view__run(&top.live, &input->analysis, refreshes));
	return analysis__conclude(&input->analysis);
}
