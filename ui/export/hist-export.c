#include "ui/export/hist-export.h"

#include "util/base/text.h"

void hist_export__key(const struct sort_key *key, const struct sort_value *value, struct export *export)
{
	AUTO_BUFFER(text);

	if (value && key->is_number) {
		export__signed(export, key->name, (s64)value->number);
		return;
	}
	if (value)
		sort_key__add_plain(key, value, &text);
	export__text(export, key->name, value ? buffer__text(&text) : NULL);
}

/* Several tracepoints may have a field of one name, and share its place in a row. */
static void add_key(const struct hpp_layout *layout, u32 index, const struct event *event,
		    const struct hist_entry *entry, struct export *export)
{
	const struct sort_key *key = layout->keys.items[index];
	const struct sort_value *value = NULL;

	for (u32 i = 0; i < layout->keys.count; i++) {
		const struct sort_key *other = layout->keys.items[i];

		if (other != key && !(other->field && key->field && text__equal(other->name, key->name)))
			continue;
		if (i < index)
			return;
		if (entry && i <= entry->level && (!other->event || other->event == event))
			value = &entry->values[i];
	}
	hist_export__key(key, value, export);
}

static void add_row(const struct hist_view *view, u64 refresh, const struct hist_member *member,
		    const struct hist_entry *entry, const struct hist_stat *stat, struct export *export)
{
	if (refresh)
		export__unsigned(export, "refresh", refresh);
	export__text(export, "event", member->event->name);
	if (view->options->is_hierarchy)
		export__unsigned(export, "level", entry ? entry->level : 0);
	for_each_item(field, &view->layout.shown) {
		const struct hpp_column *column = field->column;

		if (!column)
			add_key(&view->layout, field->key, member->event, entry, export);
		else if (hpp_column__is_children(column) && !view->style.has_children)
			export__text(export, column->name, NULL);
		else if (column->kind == HPP_COUNT)
			export__unsigned(export, column->name, column->value(stat));
		else
			export__real(export, column->name,
				     hpp_column__real(column, stat, hist_view__totals(view, member)->period));
	}
}

struct error *hist_export__write(const struct hist_view *view, u64 refresh, size_t max_rows, struct export *export)
{
	const struct hists *hists = &view->aggregation.hists;
	AUTO_FREE hist_rows rows = { 0 };

	add_row(view, refresh, &hists->tables.items[0].members.items[0], NULL, &(struct hist_stat){ 0 }, export);
	export__end_header(export);
	for_each_item(table, &hists->tables) {
		hist_view__list_rows(view, table, &rows);
		rows.count = max_rows ? MIN(rows.count, max_rows) : rows.count;
		for_each_item(row, &rows) {
			for_each_item(member, &table->members) {
				if (!hist_view__shows_member(view, member))
					continue;
				add_row(view, refresh, member, *row, &(*row)->stats[member - table->members.items],
					export);
				TRY(export__end_row(export));
			}
		}
	}
	return export__end_table(export);
}
