/* One event's comparison as rows of JSON or CSV: one for each entry and each recording after the baseline. */
#include "ui/diff.h"
#include "ui/export/hist-export.h"

static void add_row(const struct diff_report *report, const struct sort_value *values, const struct diff_cell *cells,
		    size_t recording, struct export *export)
{
	static const char *const changes[] = {
		[DIFF_DELTA_ABS] = "delta", [DIFF_DELTA] = "delta", [DIFF_RATIO] = "ratio", [DIFF_WEIGHTED] = "wdiff"
	};
	const sort_key_list *keys = &report->baseline->layout.keys;
	const struct diff_cell *cell = &cells[recording];

	export__text(export, "event", report->event->name);
	export__text(export, "file", report->options->paths[recording]);
	export__real(export, "baseline", cells[0].share);
	export__unsigned(export, "baseline_sample", cells[0].samples);
	export__unsigned(export, "baseline_period", cells[0].period);
	export__real(export, "overhead", cell->share);
	export__unsigned(export, "sample", cell->samples);
	export__unsigned(export, "period", cell->period);
	export__real(export, changes[report->options->settings.method], cell->change);
	export__boolean(export, "significant", cell->exceeds_noise);
	for (size_t i = 0; i < keys->count; i++)
		hist_export__key(keys->items[i], values ? &values[i] : NULL, export);
}

struct error *diff_report__export(const struct diff_report *report, struct export *export)
{
	add_row(report, NULL, &(struct diff_cell){ 0 }, 0, export);
	export__end_header(export);
	for_each_item(row, &report->table.rows) {
		for (size_t i = 1; i < report->options->nr_paths; i++) {
			add_row(report, row->values, row->cells, i, export);
			TRY(export__end_row(export));
		}
	}
	return NULL;
}
