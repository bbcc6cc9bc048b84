/* One event's comparison as text, in perf's layout. */
#include <math.h>
#include <stdio.h>

#include "ui/diff.h"
#include "ui/output.h"
#include "ui/stdio/hist-table.h"
#include "util/base/text.h"

#define NOISE_MARK '*'
#define GAP "  "

enum content {
	SHARE,
	PERIOD,
	CHANGE
};

struct number_column {
	enum content content;
	size_t recording, width;
	char title[32];
};

struct printing {
	const struct diff_report *report;
	const char *separator;
	VECTOR(struct number_column) numbers;
	VECTOR(struct text_column) keys; /* a NULL key has no column */
	struct buffer out;
};

static void printing__free(struct printing *printing)
{
	vector__free(&printing->numbers);
	vector__free(&printing->keys);
	buffer__free(&printing->out);
}

static void add_number_column(struct printing *printing, enum content content, size_t recording, const char *title,
			      size_t width)
{
	struct number_column column = { .content = content, .recording = recording };

	snprintf(column.title, sizeof(column.title), printing->report->options->nr_paths > 2 ? "%s/%zu" : "%s%.0zu",
		 title, printing->report->options->nr_paths > 2 ? recording : 0);
	column.width = MAX(width, strlen(column.title));
	vector__push(&printing->numbers, column);
}

static void choose_columns(struct printing *printing)
{
	static const struct {
		const char *title;
		size_t width;
	} changes[] = { [DIFF_DELTA_ABS] = { "Delta Abs", 7 },
			[DIFF_DELTA] = { "Delta", 7 },
			[DIFF_RATIO] = { "Ratio", 14 },
			[DIFF_WEIGHTED] = { "Weighted diff", 14 } };
	const struct diff_report *report = printing->report;
	enum diff_method method = report->options->settings.method;
	const sort_key_list *keys = &report->baseline->layout.keys;
	AUTO_BUFFER(scratch);

	for (size_t i = 0; i < report->options->nr_paths; i++) {
		add_number_column(printing, i ? CHANGE : SHARE, i, i ? changes[method].title : "Baseline",
				  i ? changes[method].width : 0);
		if (report->options->shows_periods)
			add_number_column(printing, PERIOD, i, i ? "Period" : "Base period", 14);
	}
	for (size_t i = 0; i < keys->count; i++) {
		struct text_column column = text_column__start(keys->items[i]);

		for_each_item(row, &report->table.rows)
			text_column__fit(&column, &row->values[i], &scratch);
		if (hist_view__sole_value(report->baseline, column.key))
			column.key = NULL;
		vector__push(&printing->keys, column);
	}
}

static void add_titles(struct printing *printing, bool as_dots)
{
	const char *between = printing->separator ? printing->separator : GAP;
	struct buffer *out = &printing->out;

	for_each_item(column, &printing->numbers) {
		buffer__add_text(out, column == printing->numbers.items ? "# " : between);
		if (as_dots)
			buffer__fill(out, '.', column->width);
		else
			buffer__format(out, "%*s", (int)column->width, column->title);
	}
	for_each_item(column, &printing->keys) {
		buffer__add_text(out, column->key ? between : "");
		if (column->key && as_dots)
			buffer__fill(out, '.', column->width);
		else if (column->key)
			text_column__add_title(column, printing->separator, out);
	}
	buffer__add_text(out, as_dots ? "\n#\n" : "\n");
}

static void add_preface(struct printing *printing, bool is_first)
{
	const struct diff_options *options = printing->report->options;
	struct buffer *out = &printing->out;

	buffer__add_text(out, is_first ? "# Event '" : "\n# Event '");
	text__add_name(out, printing->report->event->name);
	if (printing->separator)
		buffer__add_text(out, "'\n#\n");
	else
		buffer__format(out, "'\n# A change marked %c exceeds sampling noise.\n", NOISE_MARK);
	for (size_t i = 0; i < options->nr_paths && options->nr_paths > 2; i++) {
		buffer__format(out, "%s#  [%zu] ", i ? "" : "# Data files:\n", i);
		text__add_name(out, options->paths[i]);
		buffer__format(out, " %s\n%s", i ? "" : "(Baseline)", i + 1 < options->nr_paths ? "" : "#\n");
	}
	add_titles(printing, false);
	if (!printing->separator)
		add_titles(printing, true);
}

static void add_number(struct printing *printing, const struct number_column *column, const struct diff_cell *cell)
{
	enum diff_method method = printing->report->options->settings.method;
	const char *percent_sign = printing->separator ? "" : "%";
	struct buffer *out = &printing->out;

	if (column->content == PERIOD && (cell->is_present || !column->recording))
		buffer__add_decimal(out, cell->period, 0, ' ');
	else if (column->content == PERIOD || (!cell->is_present && !cell->exceeds_noise))
		return;
	else if (column->content == SHARE)
		buffer__format(out, "%.2f%s", cell->share, percent_sign);
	else if (isnan(cell->change))
		buffer__add_text(out, "N/A");
	else if (method == DIFF_RATIO)
		buffer__format(out, "%.6f", cell->change);
	else if (method == DIFF_WEIGHTED)
		buffer__format(out, "%.0f", cell->change);
	else
		buffer__format(out, "%+.2f%s", cell->change, percent_sign);
}

static void add_row(struct printing *printing, const struct diff_row *row)
{
	struct buffer *out = &printing->out;
	const char *between = printing->separator ? "" : GAP;

	for_each_item(column, &printing->numbers) {
		const struct diff_cell *cell = &row->cells[column->recording];
		bool is_marked = column->content == CHANGE && cell->exceeds_noise && !printing->separator;

		buffer__add_text(out, between);
		size_t start = out->count;

		add_number(printing, column, cell);
		if (!printing->separator)
			buffer__align_right(out, start, column->width);
		if (is_marked)
			buffer__add_char(out, NOISE_MARK);
		/* The mark takes half of the gap, so that the columns stay where perf has them. */
		between = printing->separator ? printing->separator : is_marked ? " " : GAP;
	}
	for_each_item(column, &printing->keys) {
		if (!column->key)
			continue;
		buffer__add_text(out, between);
		text_column__add(column, &row->values[column - printing->keys.items], printing->separator,
				 column == vector__last(&printing->keys), out);
		between = printing->separator ? printing->separator : GAP;
	}
	buffer__add_char(out, '\n');
}

struct error *diff_report__print(const struct diff_report *report, bool is_first)
{
	CLEANUP(printing__free) struct printing printing = { .report = report,
							     .separator = report->options->hist.separator };

	choose_columns(&printing);
	if (!report->options->is_quiet)
		add_preface(&printing, is_first);
	for_each_item(row, &report->table.rows) {
		add_row(&printing, row);
		TRY(output__flush_some(&printing.out));
	}
	return output__flush(&printing.out);
}
