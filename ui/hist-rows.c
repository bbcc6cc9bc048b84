/*
 * Puts a table's rows in order. Most rows tie on their numbers, so comparing them in pairs is slow. They are sorted
 * stably by one integer at a time instead, from the least important to the most.
 */
#include "ui/hist-view.h"

#include "util/base/sort.h"

struct text_rank {
	const char *key;
	u64 rank;
};

struct sorter {
	const struct hist_view *view;
	const struct hist_table *table;
	keyed_vector rows, scratch; /* each one's number is an entry's index */
	u64 *keys;		    /* by entry: reading entries in sorted order would miss the cache at each */
};

static void sort_by_keys(struct sorter *sorter)
{
	for_each_item(row, &sorter->rows)
		row->key = sorter->keys[row->number];
	keyed__sort(&sorter->rows, &sorter->scratch);
}

/* `expression` is in `entry`. */
#define SORT_BY(sorter, entry, expression)                                                                             \
	do {                                                                                                           \
		for_each_item(entry, &(sorter)->table->entries)                                                        \
			(sorter)->keys[(entry) - (sorter)->table->entries.items] = (expression);                       \
		sort_by_keys(sorter);                                                                                  \
	} while (0)

static u64 magnitude(const struct hpp_column *column, const struct hist_stat *stat)
{
	if (column->kind != HPP_AVERAGE)
		return column->value(stat);
	double average = hpp_column__real(column, stat, 0);

	/* Doubles that are not negative are ordered as their bits are. */
	return load_u64(&average);
}

static void sort_by_column(struct sorter *sorter, const struct hpp_column *column, size_t nr_members,
			   size_t first_member)
{
	const struct hist_view *view = sorter->view;

	/* Of a caller and a callee that tie, the caller goes above. */
	if (view->graph.style != GRAPH_NONE && view->style.has_children && hpp_column__is_children(column))
		SORT_BY(sorter, entry,
			view->graph.order == GRAPH_CALLER_FIRST ? ~entry->stack_depth : entry->stack_depth);
	for (size_t member = nr_members; member--;) {
		if (member != first_member)
			SORT_BY(sorter, entry, ~magnitude(column, &entry->stats[member]));
	}
	SORT_BY(sorter, entry, ~magnitude(column, &entry->stats[first_member]));
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp((*(const struct text_rank *const *)left)->key, (*(const struct text_rank *const *)right)->key);
}

/* Each distinct string is compared once, for its rank. NULL comes last. */
static void sort_by_text(struct sorter *sorter, u32 key, bool by_scope)
{
	TABLE(struct text_rank) texts = { 0 };
	AUTO_VECTOR(struct text_rank *) named = { 0 };

	for (size_t i = 0; i < sorter->table->entries.count; i++) {
		const struct sort_value *value = hist_entry__value(&sorter->table->entries.items[i], key);
		const struct text_rank *text = table__intern(&texts, by_scope ? &value->scope : &value->text);

		sorter->keys[i] = table__index(&texts, text);
	}
	for_each_item(text, &texts) {
		text->rank = texts.count;
		if (text->key)
			vector__push(&named, text);
	}
	if (named.count)
		qsort(named.items, named.count, sizeof(*named.items), compare_texts);
	for_each_item(text, &named)
		(*text)->rank = (u64)(text - named.items);
	for (size_t i = 0; i < sorter->table->entries.count; i++)
		sorter->keys[i] = texts.items[sorter->keys[i]].rank;
	sort_by_keys(sorter);
	table__free(&texts);
}

static void sort_by_key(struct sorter *sorter, u32 key)
{
	const u64 sign = UINT64_C(1) << 63;

	if (sorter->view->layout.keys.items[key]->is_number) {
		SORT_BY(sorter, entry, hist_entry__value(entry, key)->number ^ sign);
		return;
	}
	if (sorter->view->layout.keys.items[key]->needs & NEEDS_SYMBOL) {
		sort_by_text(sorter, key, true);
		SORT_BY(sorter, entry, hist_entry__value(entry, key)->number);
	}
	sort_by_text(sorter, key, false);
}

static bool reaches_limit(const struct hist_view *view, const struct hist_table *table, const struct hist_entry *entry,
			  size_t member)
{
	u64 total = hist_view__totals(view, &table->members.items[member])->period;

	return view->options->percent_limit == 0 ||
	       (total &&
		100.0 * (double)entry->stats[member].children_period / (double)total >= view->options->percent_limit);
}

/* `by_parent` holds the rows in order, keyed by their parent's index + 1. */
static void add_subtree(const struct hist_view *view, const struct hist_table *table, const keyed_vector *by_parent,
			u64 parent_number, hist_rows *rows)
{
	size_t first = PARTITION_POINT(by_parent->count, at, by_parent->items[at].key < parent_number);

	for (size_t i = first; i < by_parent->count && by_parent->items[i].key == parent_number; i++) {
		const struct hist_entry *entry = &table->entries.items[by_parent->items[i].number];

		vector__push(rows, entry);
		if (view->options->is_hierarchy)
			add_subtree(view, table, by_parent, by_parent->items[i].number + 1, rows);
	}
}

void hist_view__list_rows(const struct hist_view *view, const struct hist_table *table, hist_rows *rows)
{
	size_t first_member =
		view->options->group_sort_index < table->members.count ? view->options->group_sort_index : 0;
	struct sorter sorter = { .view = view, .table = table, .keys = NEW_ARRAY(u64, table->entries.count) };

	for_each_item(entry, &table->entries) {
		if (reaches_limit(view, table, entry, first_member))
			vector__push(&sorter.rows, (struct keyed){ .number = (u64)(entry - table->entries.items) });
	}
	for (size_t i = view->layout.order.count; i--;) {
		const struct hpp_field *field = &view->layout.order.items[i];

		if (field->column)
			sort_by_column(&sorter, field->column, table->members.count, first_member);
		else
			sort_by_key(&sorter, field->key);
	}
	SORT_BY(&sorter, entry, (u32)(entry->parent + 1));
	rows->count = 0;
	add_subtree(view, table, &sorter.rows, 0, rows);
	free(sorter.keys);
	vector__free(&sorter.rows);
	vector__free(&sorter.scratch);
}
