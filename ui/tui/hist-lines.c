#include "ui/tui/hist-lines.h"

static enum fold_state state_of(const struct hist_lines *lines, u64 identity, enum fold_state above)
{
	const struct fold_choice *choice = table__find(&lines->choices, &identity);

	return choice ? choice->state : above == FOLD_ALL_OPEN ? FOLD_ALL_OPEN : FOLD_CLOSED;
}

/* A branch is named by its first frame, and opens to its other frames and its own branches. */
static void add_branches(struct hist_lines *lines, const struct profile *profile, struct hist_line above,
			 const struct graph_node *node, enum fold_state state)
{
	for (const struct graph_node *child = node->children; child < node->children + node->nr_children; child++) {
		const struct code_address *key = &profile->places.items[child->places[0]].key;
		struct hist_line line = { .identity = hash__mix(above.identity, hash__bytes(key, sizeof(*key))),
					  .entry = above.entry,
					  .node = child,
					  .indent = above.indent + 1,
					  .can_open = child->nr_places > 1 || child->nr_children };
		/* With no choice of branch there is nothing to ask. */
		enum fold_state own = state_of(lines, line.identity, state);

		if (node->nr_children == 1 && !table__find(&lines->choices, &line.identity))
			own = state;
		line.is_open = line.can_open && own != FOLD_CLOSED;
		vector__push(&lines->lines, line);
		for (u32 frame = 1; line.is_open && frame < child->nr_places; frame++)
			vector__push(&lines->lines, (struct hist_line){ .identity = line.identity + frame,
									.entry = line.entry,
									.node = child,
									.frame = frame,
									.indent = line.indent });
		if (line.is_open)
			add_branches(lines, profile, line, child, own);
	}
}

static u64 identity_of(const struct hist_entry *entry)
{
	return hash__bytes(entry->values, (entry->level + 1) * sizeof(*entry->values));
}

static enum fold_state state_of_row(const struct hist_lines *lines, const struct hist_entry *entry, u64 least_period)
{
	return state_of(lines, identity_of(entry),
			lines->opens_all && entry->stats[0].children_period >= least_period ? FOLD_ALL_OPEN
											    : FOLD_CLOSED);
}

static void add_graph(struct hist_lines *lines, const struct hist_view *view, u32 index, struct hist_line row,
		      enum fold_state state)
{
	struct entry_paths *paths = graph_paths__of(&lines->paths, index);
	struct graph_settings settings = view->graph;

	settings.style = GRAPH_ABSOLUTE;
	if (!paths)
		return;

	const struct graph_node *root = call_graph__build(
		&lines->paths, paths, &view->aggregation.profile, &settings,
		(u64)((double)row.entry->stats[0].children_period * settings.threshold / 100), &lines->arena);

	add_branches(lines, &view->aggregation.profile, row, root, state);
}

void hist_lines__build(struct hist_lines *lines, struct hist_view *view, const struct hist_table *table,
		       const hist_rows *rows)
{
	struct aggregation *aggregation = &view->aggregation;
	u64 least_period =
		(u64)((double)hist_view__totals(view, &table->members.items[0])->period * view->graph.threshold / 100);
	u32 last_level = (u32)MAX(view->layout.keys.count, 1) - 1, shut_level = UINT32_MAX;
	bool has_graphs = view->graph.style != GRAPH_NONE, has_open_graph = false;
	AUTO_FREE bool *is_wanted = NEW_ARRAY(bool, table->entries.count);

	lines->lines.count = 0;
	graph_paths__free(&lines->paths);
	arena__free(&lines->arena);
	for (size_t i = 0; has_graphs && (lines->opens_all || lines->choices.count) && i < rows->count; i++)
		has_open_graph |= is_wanted[rows->items[i] - table->entries.items] =
			state_of_row(lines, rows->items[i], least_period) != FOLD_CLOSED;
	aggregation->hists.settings.is_caller_first = lines->shows_callees;
	if (has_open_graph)
		graph_paths__collect(&lines->paths, &aggregation->hists, &aggregation->profile,
				     &(struct path_choice){ .table = (u32)(table - aggregation->hists.tables.items),
							    .key = view->graph.key,
							    .is_wanted = is_wanted,
							    .starts_at_row = view->style.has_children });
	for (size_t i = 0; i < rows->count; i++) {
		const struct hist_entry *entry = hist_rows__walk(rows, i);
		struct hist_line line = { .identity = identity_of(entry),
					  .entry = entry,
					  .indent = view->options->is_hierarchy ? entry->level : 0,
					  .can_open = has_graphs || entry->level < last_level };
		enum fold_state state = state_of_row(lines, entry, entry->level < last_level ? 0 : least_period);

		if (entry->level > shut_level)
			continue;
		line.is_open = line.can_open && state != FOLD_CLOSED;
		shut_level = line.is_open ? UINT32_MAX : entry->level;
		vector__push(&lines->lines, line);
		if (line.is_open && entry->level == last_level)
			add_graph(lines, view, (u32)(entry - table->entries.items), line, state);
	}
}

void hist_lines__free(struct hist_lines *lines)
{
	vector__free(&lines->lines);
	table__free(&lines->choices);
	graph_paths__free(&lines->paths);
	arena__free(&lines->arena);
}
