#include "ui/diff.h"

#include "ui/output.h"
#include "util/base/notice.h"
#include "util/base/text.h"

struct side {
	struct analysis analysis;
	struct hist_view view;
};

struct comparison {
	const struct diff_options *options;
	struct side *sides;
	struct interner strings;
	struct export export;
	size_t nr_tables;

	u64 nr_failures;
	double worst_growth;
	struct buffer worst_row;
};

static void comparison__free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->options->nr_paths; i++) {
		hist_view__free(&comparison->sides[i].view);
		analysis__close(&comparison->sides[i].analysis);
	}
	free(comparison->sides);
	interner__free(&comparison->strings);
	export__free(&comparison->export);
	buffer__free(&comparison->worst_row);
}

static struct error *read_side(struct comparison *comparison, size_t index)
{
	struct hist_view_defaults defaults = { .sort = DIFF_DEFAULT_SORT,
					       .matches_by_name = true,
					       .strings = &comparison->strings };
	struct analysis_options input = comparison->options->analysis;
	struct side *side = &comparison->sides[index];
	u64 nr_samples;

	input.path = comparison->options->paths[index];
	TRY(analysis__open(&side->analysis, &input));
	TRY(hist_view__init(&side->view, &comparison->options->hist, &defaults, &side->analysis));
	TRY(hist_view__fill(&side->view, &side->analysis, &nr_samples));
	if (!nr_samples)
		return error__first(analysis__conclude(&side->analysis),
				    error__new("%s has no samples to compare", input.path));
	object_store__report_problems(&side->view.aggregation.machine->objects);
	if (side->view.layout.keys.count != comparison->sides[0].view.layout.keys.count)
		return error__new("%s and %s do not hold the same kind of events", comparison->options->paths[0],
				  input.path);
	return analysis__conclude(&side->analysis);
}

/* A tracepoint's number differs between kernels. */
static bool is_same_event(const struct event *a, const struct event *b)
{
	return a->attr.type == b->attr.type && a->attr.type != PERF_TYPE_TRACEPOINT && a->attr.config == b->attr.config;
}

static struct diff_input find_input(const struct hist_view *view, const struct event *event)
{
	for (int by_name = 1; by_name >= 0; by_name--) {
		for_each_item(table, &view->aggregation.hists.tables) {
			const struct hist_member *member = &table->members.items[0];

			if (by_name ? text__equal(member->event->name, event->name)
				    : is_same_event(member->event, event))
				return (struct diff_input){ .table = table,
							    .totals = *hist_view__totals(view, member) };
		}
	}
	return (struct diff_input){ 0 };
}

static void check_gate(struct comparison *comparison, const struct diff_report *report)
{
	const sort_key_list *keys = &report->baseline->layout.keys;

	for_each_item(row, &report->table.rows) {
		for (const struct diff_cell *cell = row->cells + 1; cell < row->cells + report->options->nr_paths;
		     cell++) {
			if (!cell->exceeds_noise || !(cell->growth > report->options->fail_above))
				continue;
			if (comparison->nr_failures++ && cell->growth <= comparison->worst_growth)
				continue;
			comparison->worst_growth = cell->growth;
			comparison->worst_row.count = 0;
			for (size_t i = 0; i < keys->count; i++) {
				buffer__add_text(&comparison->worst_row, i ? " " : "");
				sort_key__format(keys->items[i], &row->values[i], &comparison->worst_row);
			}
		}
	}
}

static void diff_report__free(struct diff_report *report)
{
	diff_table__free(&report->table);
}

static struct error *compare_event(struct comparison *comparison, const struct hist_table *table)
{
	const struct diff_options *options = comparison->options;
	CLEANUP(diff_report__free) struct diff_report report = { .options = options,
								 .baseline = &comparison->sides[0].view,
								 .event = table->members.items[0].event };
	AUTO_FREE struct diff_input *inputs = NEW_ARRAY(struct diff_input, options->nr_paths);
	bool has_samples = false;

	for (size_t i = 0; i < options->nr_paths; i++) {
		inputs[i] = find_input(&comparison->sides[i].view, report.event);
		if (!inputs[i].table && table->entries.count)
			notice__post(NOTICE_WARNING, "%s lacks the event %s", options->paths[i], report.event->name);
		if (!inputs[i].table)
			return NULL;
		has_samples |= inputs[i].table->members.items[0].all.samples != 0;
	}
	inputs[0] = (struct diff_input){ .table = table,
					 .totals = *hist_view__totals(report.baseline, &table->members.items[0]) };
	if (!has_samples)
		return NULL;
	diff_table__build(&report.table, inputs, options->nr_paths, &report.baseline->layout.keys, &options->settings);
	if (options->fail_above >= 0)
		check_gate(comparison, &report);
	comparison->nr_tables++;
	return options->hist.format == FORMAT_TEXT ? diff_report__print(&report, comparison->nr_tables == 1)
						   : diff_report__export(&report, &comparison->export);
}

struct error *diff__run(const struct diff_options *options)
{
	CLEANUP(comparison__free) struct comparison comparison = { .options = options,
								   .sides = NEW_ARRAY(struct side, options->nr_paths),
								   .export.format = options->hist.format };

	if (options->fail_above >= 0)
		output__ignore_closed_reader();
	for (size_t i = 0; i < options->nr_paths; i++)
		TRY(read_side(&comparison, i));
	for_each_item(table, &comparison.sides[0].view.aggregation.hists.tables)
		TRY(compare_event(&comparison, table));
	if (!comparison.nr_tables)
		return error__new("the recordings have no event in common. See 'prof evlist -i FILE'.");
	TRY(export__end_table(&comparison.export));
	if (!comparison.nr_failures)
		return NULL;
	return error__new("%" PRIu64
			  " row%s grew by more than %g%% and more than sampling noise. The most, %+.2f%%: %s",
			  comparison.nr_failures, comparison.nr_failures == 1 ? "" : "s", options->fail_above,
			  comparison.worst_growth, buffer__text(&comparison.worst_row));
}
