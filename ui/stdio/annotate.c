/* Annotations as text in perf's layout, and as rows of JSON or CSV. */
#include "ui/annotate.h"
#include "ui/output.h"
#include "util/base/notice.h"
#include "util/base/text.h"

#define NR_HOTTEST 3

static void add_numbers(const struct annotate_view *view, const struct annotation_line *line, struct buffer *out)
{
	const struct hist_options *options = view->hists->options;
	double percent = annotate_view__percent(view, line);
	const char *color = view->hists->style.has_color ? hpp__percent_color(percent) : "";

	buffer__add_text(out, color);
	if (line->is_source)
		buffer__fill(out, ' ', options->shows_period ? 12 : 8);
	else if (options->shows_period || options->shows_samples)
		buffer__add_decimal(out, options->shows_period ? line->period : line->samples,
				    options->shows_period ? 12 : 8, ' ');
	else
		buffer__add_fixed(out, percent, 8, 2);
	buffer__add_text(out, *color ? COLOR_RESET " : " : " : ");
}

static void add_hottest(const struct annotate_view *view, struct buffer *out)
{
	size_t index = NO_LINE;

	for (int i = 0; i < NR_HOTTEST && (index = annotation__next_hottest(&view->annotation, index)) != NO_LINE;
	     i++) {
		const struct annotation_line *line = &view->annotation.lines.items[index];

		buffer__format(out, "%s%.2f%% at %" PRIx64, i ? ", " : " Hottest: ", annotate_view__percent(view, line),
			       line->address);
		if (!line->source.file)
			continue;
		buffer__add_text(out, " (");
		text__add_name(out, basename(line->source.file));
		buffer__format(out, ":%u)", line->source.number);
	}
	buffer__add_char(out, '\n');
}

void annotate_view__add_text(const struct annotate_view *view, size_t max_lines, struct buffer *out)
{
	const struct annotation *annotation = &view->annotation;
	const struct hist_options *options = view->hists->options;
	size_t start = out->count, count = MIN(annotation->lines.count, max_lines),
	       hottest = annotation__next_hottest(annotation, NO_LINE);
	size_t first = hottest == NO_LINE ? 0 : MIN(hottest - MIN(hottest, count / 2), annotation->lines.count - count);

	buffer__add_text(out, options->shows_period    ? "      Period"
			      : options->shows_samples ? " Samples"
						       : " Percent");
	buffer__add_text(out, " | Source code & Disassembly of ");
	annotate_view__add_title(view, out);
	buffer__add_char(out, '\n');
	buffer__fill(out, '-', out->count - start - 1);
	buffer__add_char(out, '\n');
	add_hottest(view, out);
	for (const struct annotation_line *line = annotation->lines.items + first; count--; line++) {
		add_numbers(view, line, out);
		annotate_view__add_line(view, line, out);
		buffer__add_char(out, '\n');
	}
}

/* A NULL view only gives the names of the fields. */
static void add_fields(const struct annotate_view *view, const struct annotation_line *line, struct export *export)
{
	AUTO_FREE char *address = memory__format("0x%" PRIx64, line->address);

	export__text(export, "event", view ? view->member->event->name : NULL);
	export__text(export, "dso",
		     view ? view->hists->aggregation.machine->objects.items[view->annotation.object]->is.name : NULL);
	export__text(export, "symbol", view ? view->annotation.symbol->name : NULL);
	export__text(export, "address", address);
	export__text(export, "instruction", line->text);
	export__real(export, "percent", view ? annotate_view__percent(view, line) : 0);
	export__unsigned(export, "sample", line->samples);
	export__unsigned(export, "period", line->period);
	export__text(export, "file", line->source.file);
	export__optional(export, "line", line->source.number, line->source.file);
}

static struct error *print(const struct annotate_view *view, struct export *export)
{
	AUTO_BUFFER(out);

	if (export->format == FORMAT_TEXT) {
		annotate_view__add_text(view, SIZE_MAX, &out);
		buffer__add_char(&out, '\n');
		return output__flush(&out);
	}
	for_each_item(line, &view->annotation.lines) {
		if (line->is_source)
			continue;
		add_fields(view, line, export);
		TRY(export__end_row(export));
	}
	return NULL;
}

struct progress {
	size_t nr_shown, nr_failed;
	struct error *first_failure;
};

static void progress__free(struct progress *progress)
{
	error__free(progress->first_failure);
}

struct error *annotate__print_rows(struct hist_view *hists, const struct annotate_options *options)
{
	CLEANUP(progress__free) struct progress progress = { 0 };
	AUTO_EXPORT(export, hists->options->format);
	AUTO_FREE hist_rows rows = { 0 };

	add_fields(NULL, &(struct annotation_line){ 0 }, &export);
	export__end_header(&export);
	for_each_item(table, &hists->aggregation.hists.tables) {
		hist_view__list_rows(hists, table, &rows);
		for_each_item(row, &rows) {
			CLEANUP(annotate_view__free) struct annotate_view view = { .options = options,
										   .hists = hists,
										   .member = &table->members.items[0] };
			struct error *failure =
				(*row)->symbol ? annotate_view__open(&view, (*row)->object, (*row)->symbol) : NULL;

			progress.nr_failed += failure != NULL;
			progress.first_failure = error__first(progress.first_failure, failure);
			if (!(*row)->symbol || failure)
				continue;
			TRY(print(&view, &export));
			progress.nr_shown++;
		}
	}
	if (!progress.nr_shown)
		return error__first(TAKE(progress.first_failure), annotate__explain_nothing(hists));
	if (progress.nr_failed)
		notice__post(NOTICE_WARNING, "left out %zu function%s. The hottest: %s", progress.nr_failed,
			     progress.nr_failed == 1 ? "" : "s", progress.first_failure->message);
	return export__end_table(&export);
}
