#include "ui/stdio/hist-table.h"

#include "ui/output.h"
#include "ui/stdio/call-graph.h"
#include "util/base/text.h"

#define GAP "  "
#define LEVEL_INDENT 3
#define BATCH_TASKS 64
#define FLAT_ROWS_A_TASK 64

struct column {
	const struct hpp_column *number; /* NULL for text */
	u32 cell_width;			 /* of one member's number */
	size_t width;
	struct text_column text;
	u32 key;
};

struct printing {
	struct hist_view *view;
	const struct hist_table *table;
	const char *separator;
	VECTOR(struct column) columns; /* in a hierarchy, the numbers and then one key for each level */
	size_t nr_numbers;
	VECTOR(size_t) members;
	hist_rows rows;
	struct graph_paths paths;
	u64 least_period; /* in a call graph */

	size_t next_row, rows_a_task;
	struct buffer outputs[BATCH_TASKS];
};

static void printing__free(struct printing *printing)
{
	vector__free(&printing->columns);
	vector__free(&printing->members);
	vector__free(&printing->rows);
	graph_paths__free(&printing->paths);
	for (size_t i = 0; i < BATCH_TASKS; i++)
		buffer__free(&printing->outputs[i]);
}

void hist_table__add_name(const struct hist_view *view, const struct hist_table *table, struct buffer *out)
{
	const struct event *leader = table->members.items[0].event;
	bool is_recorded_group = table->members.count > 1 && leader->group_name;
	const char *before = is_recorded_group ? " { " : "";

	if (is_recorded_group)
		text__add_name(out, *leader->group_name ? leader->group_name : "anon group");
	for_each_item(member, &table->members) {
		if (!hist_view__shows_member(view, member))
			continue;
		buffer__add_text(out, before);
		text__add_name(out, member->event->name);
		before = ", ";
	}
	buffer__add_text(out, is_recorded_group ? " }" : "");
}

static bool has_member(const struct hist_table *table, const struct event *event)
{
	for_each_item(member, &table->members) {
		if (member->event == event)
			return true;
	}
	return false;
}

static void add_column(struct printing *printing, const struct hpp_field *field)
{
	const struct hist_view *view = printing->view;
	struct column column = { .number = field->column, .key = field->key };
	AUTO_BUFFER(scratch);

	if (field->column) {
		column.cell_width = field->width ? field->width : field->column->width;
		column.width = MAX(column.cell_width * printing->members.count,
				   strlen(hpp_column__title(field->column, view->style.has_children)));
		printing->nr_numbers++;
		vector__push(&printing->columns, column);
		return;
	}
	const struct sort_key *key = view->layout.keys.items[field->key];

	if (hist_view__sole_value(view, key) ||
	    (key->event && !has_member(printing->table, key->event) && !view->options->is_hierarchy))
		return;
	column.text = text_column__start(key);
	for_each_item(entry, &printing->table->entries) {
		if (!field->width && entry->level >= field->key)
			text_column__fit(&column.text, &entry->values[field->key], &scratch);
	}
	column.width = column.text.width = field->width ? field->width : column.text.width;
	vector__push(&printing->columns, column);
}

static void choose_columns(struct printing *printing)
{
	const struct hist_view *view = printing->view;
	bool is_hierarchy = view->options->is_hierarchy;

	for (size_t i = 0; i < printing->table->members.count; i++) {
		if (hist_view__shows_member(view, &printing->table->members.items[i]))
			vector__push(&printing->members, i);
	}
	for_each_item(field, &view->layout.shown) {
		if (field->column || !is_hierarchy)
			add_column(printing, field);
	}
	for (u32 level = 0; is_hierarchy && level < view->layout.keys.count; level++) {
		for_each_item(field, &view->layout.shown) {
			if (!field->column && field->key == level)
				add_column(printing, field);
		}
	}
}

static void add_number_title(const struct printing *printing, const struct column *column, struct buffer *out)
{
	buffer__format(out, "%*s", (int)column->width,
		       hpp_column__title(column->number, printing->view->style.has_children));
}

static void add_titles(const struct printing *printing, struct buffer *out)
{
	for_each_item(column, &printing->columns) {
		buffer__add_text(out, column == printing->columns.items ? "# "
				      : printing->separator		? printing->separator
									: GAP);
		if (column->number)
			add_number_title(printing, column, out);
		else
			text_column__add_title(&column->text, printing->separator, out);
	}
	buffer__add_char(out, '\n');
	if (printing->separator)
		return;
	for_each_item(column, &printing->columns) {
		buffer__add_text(out, column == printing->columns.items ? "# " : GAP);
		buffer__fill(out, '.', column->width);
	}
	buffer__add_text(out, "\n#\n");
}

static size_t hierarchy_indent(const struct printing *printing)
{
	return (printing->columns.count - printing->nr_numbers - 1) * LEVEL_INDENT;
}

static void add_hierarchy_titles(const struct printing *printing, struct buffer *out)
{
	size_t start = out->count + strlen("# "), keys_width = 0;
	const char *between = printing->separator ? printing->separator : GAP;

	buffer__format(out, "# %*s", printing->separator ? 0 : (int)hierarchy_indent(printing), "");
	for (size_t i = 0; i < printing->nr_numbers; i++) {
		add_number_title(printing, &printing->columns.items[i], out);
		buffer__add_text(out, between);
	}
	size_t keys_start = out->count;

	for (size_t i = printing->nr_numbers; i < printing->columns.count; i++) {
		const struct column *column = &printing->columns.items[i];

		buffer__add_text(out, column->key ? " / " : "");
		text__add_name(out, column->text.key->title + strspn(column->text.key->title, " "));
		keys_width = MAX(keys_width, (size_t)column->key * LEVEL_INDENT + column->width);
	}
	text_column__replace_separator(out, keys_start, printing->separator);
	keys_width = MAX(keys_width, out->count - keys_start);
	buffer__add_text(out, "\n# ");
	buffer__fill(out, '.', keys_start - start - MIN(keys_start - start, strlen(between)));
	buffer__add_text(out, between);
	buffer__fill(out, '.', keys_width);
	buffer__add_text(out, "\n#\n");
}

static void add_numbers(const struct printing *printing, const struct column *column, const struct hist_entry *entry,
			bool ends_line, struct buffer *out)
{
	size_t start = out->count;

	for_each_item(member, &printing->members)
		hpp_column__format(column->number, &entry->stats[*member],
				   hist_view__totals(printing->view, &printing->table->members.items[*member])->period,
				   printing->separator ? 0 : column->cell_width, printing->view->style, out);
	if (!ends_line)
		buffer__pad(out, start, column->width);
}

static void add_cells(const struct printing *printing, const struct hist_entry *entry, size_t nr_columns,
		      struct buffer *out)
{
	for (size_t i = 0; i < nr_columns; i++) {
		const struct column *column = &printing->columns.items[i];
		bool ends_line = i + 1 == printing->columns.count;

		buffer__add_text(out, !printing->separator ? GAP : i ? printing->separator : "");
		if (column->number)
			add_numbers(printing, column, entry, ends_line, out);
		else
			text_column__add(&column->text, &entry->values[column->key], printing->separator, ends_line,
					 out);
	}
}

static void add_hierarchy_cells(const struct printing *printing, const struct hist_entry *entry, struct buffer *out)
{
	const struct column *column = &printing->columns.items[printing->nr_numbers + entry->level];
	size_t nr_spaces = 0;

	buffer__fill(out, ' ', (size_t)entry->level * LEVEL_INDENT);
	add_cells(printing, entry, printing->nr_numbers, out);
	if (!printing->separator)
		buffer__fill(out, ' ', hierarchy_indent(printing));
	buffer__add_text(out, printing->separator ? printing->separator : GAP);
	size_t start = out->count;

	text_column__add(&column->text, &entry->values[entry->level], printing->separator, true, out);
	while (start + nr_spaces < out->count && out->items[start + nr_spaces] == ' ')
		nr_spaces++;
	vector__splice(out, start, nr_spaces, "", 0);
}

static struct entry_paths *paths_of(const struct printing *printing, const struct hist_entry *entry)
{
	return graph_paths__of(&printing->paths, (u32)(entry - printing->table->entries.items));
}

static void add_row(struct printing *printing, const struct hist_entry *entry, struct buffer *out)
{
	const struct hist_view *view = printing->view;
	struct entry_paths *paths = paths_of(printing, entry);

	if (view->options->is_hierarchy)
		add_hierarchy_cells(printing, entry, out);
	else
		add_cells(printing, entry, printing->columns.count, out);
	buffer__add_char(out, '\n');
	if (!paths)
		return;
	CLEANUP(arena__free) struct arena arena = { 0 };
	struct graph_drawing drawing = { .settings = &view->graph,
					 .profile = &view->aggregation.profile,
					 .total_period =
						 hist_view__totals(view, &printing->table->members.items[0])->period,
					 .entry_period = entry->stats[0].children_period,
					 .least_period = printing->least_period,
					 .skips_first_frame = view->graph_starts_at_symbol,
					 .has_color = view->style.has_color };

	call_graph__draw(call_graph__build(&printing->paths, paths, drawing.profile, drawing.settings,
					   drawing.least_period, &arena),
			 &drawing, out);
}

static void add_rows_task(void *context, size_t task, u32 worker)
{
	struct printing *printing = context;
	size_t first = printing->next_row + task * printing->rows_a_task;
	struct buffer out = printing->outputs[task];

	out.count = 0;
	for (size_t row = first; row < MIN(first + printing->rows_a_task, printing->rows.count); row++)
		add_row(printing, hist_rows__walk(&printing->rows, row), &out);
	printing->outputs[task] = out;
}

static struct error *add_rows(struct printing *printing, bool streams, struct buffer *out)
{
	while (printing->next_row < printing->rows.count) {
		size_t left = printing->rows.count - printing->next_row;

		printing->rows_a_task =
			paths_of(printing, printing->rows.items[printing->next_row]) ? 1 : FLAT_ROWS_A_TASK;
		size_t nr_tasks = MIN(BATCH_TASKS, (left - 1) / printing->rows_a_task + 1);

		pool__run(printing->view->pool, nr_tasks, add_rows_task, printing);
		printing->next_row += nr_tasks * printing->rows_a_task;
		for (size_t task = 0; task < nr_tasks; task++) {
			buffer__add(out, printing->outputs[task].items, printing->outputs[task].count);
			if (streams)
				TRY(output__flush_some(out));
		}
	}
	return NULL;
}

static void collect_paths(struct printing *printing)
{
	struct hist_view *view = printing->view;
	struct aggregation *aggregation = &view->aggregation;
	u64 total = hist_view__totals(view, &printing->table->members.items[0])->period;

	printing->least_period = (u64)((double)total * (view->graph.threshold / 100));
	graph_paths__collect(&printing->paths, &aggregation->hists, &aggregation->profile,
			     &(struct path_choice){
				     .table = (u32)(printing->table - aggregation->hists.tables.items),
				     .key = view->graph.key,
				     .least_period = view->graph.style == GRAPH_FRACTAL ? 0 : printing->least_period });
}

enum {
	PREPARE_ROWS,
	PREPARE_COLUMNS,
	PREPARE_PATHS
};

static void prepare_task(void *context, size_t task, u32 worker)
{
	struct printing *printing = context;

	if (task == PREPARE_ROWS)
		hist_view__list_rows(printing->view, printing->table, &printing->rows);
	else if (task == PREPARE_COLUMNS)
		choose_columns(printing);
	else
		collect_paths(printing);
}

struct error *hist_table__print(struct hist_view *view, const struct hist_table *table, struct hist_table_style style,
				struct buffer *out)
{
	CLEANUP(printing__free) struct printing printing = { .view = view,
							     .table = table,
							     .separator = view->options->separator };

	pool__run(view->pool, view->graph.style == GRAPH_NONE ? PREPARE_PATHS : PREPARE_PATHS + 1, prepare_task,
		  &printing);
	if (style.max_rows)
		printing.rows.count = MIN(printing.rows.count, style.max_rows);
	if (style.has_titles)
		(view->options->is_hierarchy ? add_hierarchy_titles : add_titles)(&printing, out);
	return add_rows(&printing, style.streams, out);
}
