#include "ui/sched/latency.h"

#include "ui/output.h"
#include "util/base/notice.h"
#include "util/base/text.h"

struct error *latency_options__parse_grouping(const struct option *option, const char *argument, bool negated)
{
	enum latency_grouping *grouping = option->value;

	*grouping = BY_TASK;
	return argument ? option__find_choice(option, argument, grouping) : NULL;
}

void latency_options__free(struct latency_options *options)
{
	free(options->fields);
	free(options->sort);
	free(options->gates);
}

/* "KEY=LIMIT", or a limit on the longest delay. */
static struct error *add_gate(struct latency_view *view, char *text)
{
	const char *name = strpbrk(text, "=:") ? strsep(&text, "=:") : "max";
	AUTO_FREE latency_columns named = { 0 };
	u64 limit;

	TRY(latency_columns__add(&named, name));
	if (named.count != 1 || named.items[0]->unit == UNIT_TIMESTAMP || !named.items[0]->field)
		return error__usage("'%s' is not a statistic", name);
	if (named.items[0]->unit == UNIT_COUNT ? !text__to_u64(text, UINT64_MAX, &limit)
					       : !text__to_duration(text, NSEC_PER_MSEC, &limit))
		return error__usage("'%s' is not a limit for %s, as in p99=5ms or migrations=100", text, name);
	vector__push(&view->gates, (struct latency_gate){ .column = named.items[0], .limit = limit });
	return NULL;
}

/* What is sorted by or limited is shown too, unless the columns are given in full. */
static struct error *choose_columns(struct latency_view *view, enum output_format format)
{
	const struct latency_options *options = view->options;
	latency_columns *shown = &view->layout.shown;
	bool has_default = !options->fields || options->fields[0] == '+';
	size_t kept = 0;

	TRY(latency_columns__add(shown, !has_default ? "" : format == FORMAT_TEXT ? LATENCY_DEFAULT_FIELDS : "all"));

	size_t nr_default = shown->count;

	TRY(error__prefix(latency_columns__add(shown, options->fields ? options->fields : ""), "--fields"));
	TRY(error__prefix(latency_columns__add(&view->order, options->sort ? options->sort : LATENCY_DEFAULT_ORDER),
			  "--sort"));
	TRY(latency_columns__add(shown, options->sort && has_default ? options->sort : ""));
	for_each_word(word, options->gates ? options->gates : "", ", ") {
		TRY(error__prefix(add_gate(view, word), "--fail-above"));
		TRY(latency_columns__add(shown, has_default ? vector__last(&view->gates)->column->name : ""));
	}
	for_each_item(column, shown) {
		if ((*column)->field)
			shown->items[kept++] = *column;
	}
	shown->count = kept;
	view->layout.is_default = has_default && kept == nr_default;
	return NULL;
}

struct error *latency_view__init(struct latency_view *view, const struct latency_options *options,
				 struct sched_input *input)
{
	view->options = options;
	view->layout.max_rows = options->nr_entries;
	view->settings =
		(struct tracker_settings){ .filter = &input->filter, .keeps_distributions = options->wants_histogram };
	TRY(choose_columns(view, input->options.format));
	for_each_item(column, &view->layout.shown)
		view->settings.keeps_distributions |= (*column)->needs_distribution;
	for_each_item(column, &view->order)
		view->settings.keeps_distributions |= (*column)->needs_distribution;
	for_each_item(gate, &view->gates)
		view->settings.keeps_distributions |= gate->column->needs_distribution;
	input->options.wants_cgroups = options->grouping == BY_CGROUP;
	TRY(sched_input__open(input));
	return latency__prepare(options->grouping, input->analysis.recording, &view->settings);
}

static void build_table(struct latency_view *view, const struct sched_input *input)
{
	latency_table__free(&view->table);
	view->table = (struct latency_table){ 0 };
	latency_table__build(&view->table, view->options->grouping, &view->tracker, input->analysis.machine);
	latency_table__sort(&view->table, &view->order);
}

char *latency_view__end_interval(struct latency_view *view, const struct sched_input *input)
{
	char *loss = tracker__describe_loss(&view->tracker);

	tracker__settle(&view->tracker);
	build_table(view, input);
	tracker__start_afresh(&view->tracker);
	machine__evict_objects(input->analysis.machine, NULL);
	return loss;
}

void latency_view__free(struct latency_view *view)
{
	vector__free(&view->layout.shown);
	vector__free(&view->order);
	vector__free(&view->gates);
	latency_table__free(&view->table);
	tracker__free(&view->tracker);
}

static struct error *check_gate(const struct latency_table *table, const struct latency_gate *gate)
{
	const struct latency_row *worst = NULL;
	size_t count = 0;
	AUTO_BUFFER(text);

	if (!table->rows.count)
		return error__new("--fail-above: there is no task to judge");
	for_each_item(row, &table->rows) {
		if (gate->column->value(row) <= gate->limit)
			continue;
		worst = count++ && gate->column->value(worst) >= gate->column->value(row) ? worst : row;
	}
	if (!worst)
		return NULL;
	latency_column__format(gate->column, worst, false, &text);
	buffer__add_text(&text, ": ");
	latency_row__add_label(worst, table->grouping, &text);
	return error__new("%s is above its limit in %zu row%s. The most, %s", gate->column->name, count,
			  count == 1 ? "" : "s", buffer__text(&text));
}

struct error *latency__run(const struct latency_options *options, struct sched_input *input)
{
	CLEANUP(latency_view__free) struct latency_view view = { 0 };
	AUTO_EXPORT(export, input->options.format);
	AUTO_BUFFER(out);

	TRY(latency_view__init(&view, options, input));
	if (view.gates.count)
		output__ignore_closed_reader();
	TRY(tracker__run(&view.tracker, &input->analysis, &view.settings));
	TRY(tracker__check_delays(&view.tracker, input->analysis.recording));
	build_table(&view, input);

	AUTO_FREE char *loss = tracker__describe_loss(&view.tracker);

	if (!view.table.rows.count)
		sched_input__warn_of_no_tasks(input);
	if (export.format == FORMAT_TEXT)
		latency_table__add_text(&view.table, &view.layout, loss, &out);
	else if (loss)
		notice__post(NOTICE_LOSS, "%s", loss);
	if (options->wants_histogram)
		TRY(latency_table__add_histogram(&view.table, &export, &out));
	else if (export.format != FORMAT_TEXT)
		TRY(latency_table__export(&view.table, &view.layout, 0, &export));
	TRY(output__flush(&out));
	TRY(analysis__conclude(&input->analysis));
	for_each_item(gate, &view.gates)
		TRY(check_gate(&view.table, gate));
	return NULL;
}
