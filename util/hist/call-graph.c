#include "util/hist/call-graph.h"

#include <math.h>

#include "util/base/sort.h"
#include "util/base/text.h"

static bool parse_word(struct graph_settings *settings, const char *word)
{
	enum {
		STYLE,
		ORDER,
		VALUE,
		KEY
	};
	static const struct {
		const char *name;
		int what, choice;
	} words[] = {
		{ "graph", STYLE, GRAPH_ABSOLUTE },	 { "fractal", STYLE, GRAPH_FRACTAL },
		{ "flat", STYLE, GRAPH_FLAT },		 { "folded", STYLE, GRAPH_FOLDED },
		{ "none", STYLE, GRAPH_NONE },		 { "caller", ORDER, GRAPH_CALLER_FIRST },
		{ "callee", ORDER, GRAPH_CALLEE_FIRST }, { "percent", VALUE, GRAPH_PERCENT },
		{ "period", VALUE, GRAPH_PERIOD },	 { "count", VALUE, GRAPH_COUNT },
		{ "function", KEY, GRAPH_BY_FUNCTION },	 { "srcline", KEY, GRAPH_BY_LINE },
		{ "address", KEY, GRAPH_BY_ADDRESS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!text__starts_with(words[i].name, word))
			continue;
		if (words[i].what == STYLE)
			settings->style = (enum graph_style)words[i].choice;
		else if (words[i].what == ORDER)
			settings->order = (enum graph_order)words[i].choice;
		else if (words[i].what == VALUE)
			settings->value = (enum graph_value)words[i].choice;
		else
			settings->key = (enum graph_key)words[i].choice;
		return true;
	}
	return false;
}

struct error *graph_settings__parse(struct graph_settings *settings, const char *text)
{
	size_t nr_numbers = 0;
	u64 limit;

	settings->was_given = true;
	for_each_word(word, text ? text : "", ", ") {
		if (nr_numbers == 0 && text__to_percent(word, &settings->threshold)) {
			nr_numbers++;
		} else if (nr_numbers == 1 && text__to_u64(word, UINT32_MAX, &limit)) {
			settings->print_limit = (u32)limit;
			nr_numbers++;
		} else if (!parse_word(settings, word)) {
			return error__usage(
				"'%s' is not supported. Give any of: graph|fractal|flat|folded|none, a threshold in "
				"percent, a limit, caller|callee, function|srcline|address, percent|period|count",
				word);
		}
	}
	return NULL;
}

struct collection {
	struct graph_paths *paths;
	const struct hists *hists;
	const struct profile *profile;
	const struct path_choice *choice;
	const bool *is_wanted; /* by entry */
	size_t chain_start;    /* where the current tally's chain is in `frames`, or SIZE_MAX */
};

static void copy_chain(struct collection *collection)
{
	const struct hists *hists = collection->hists;
	struct graph_paths *paths = collection->paths;
	bool joins_lines =
		collection->choice->key == GRAPH_BY_FUNCTION && (hists->needs & (NEEDS_LINE | NEEDS_ADDRESS));

	collection->chain_start = paths->frames.count;
	vector__append(&paths->frames, hists->chain.items, hists->chain.count);
	for (size_t i = collection->chain_start; joins_lines && i < paths->frames.count; i++)
		paths->frames.items[i] = collection->profile->places.items[paths->frames.items[i]].function;
	vector__push(&paths->frames, END_OF_CHAIN);
}

static u32 find_own_frame(const struct collection *collection, const struct tally *tally)
{
	const struct place *places = collection->profile->places.items;

	for_each_item(place, &collection->hists->chain) {
		if (places[*place].function == places[tally->key.place].function)
			return (u32)(place - collection->hists->chain.items);
	}
	return 0;
}

static void collect_path(void *context, struct hist_position position, u32 entry, const struct tally *tally,
			 u32 first_frame, bool is_self)
{
	struct collection *collection = context;
	const struct hists *hists = collection->hists;
	const struct path_choice *choice = collection->choice;

	if (!collection->is_wanted[entry])
		return;
	if (collection->chain_start == SIZE_MAX)
		copy_chain(collection);
	if (is_self && choice->starts_at_row && hists->settings.is_caller_first && (hists->needs & NEEDS_SYMBOL))
		first_frame = find_own_frame(collection, tally);

	struct entry_paths *of_entry = table__intern(&collection->paths->by_entry, &entry);

	vector__push(&of_entry->paths, (struct graph_path){ .next = collection->chain_start + first_frame,
							    .period = tally->period,
							    .samples = tally->samples });
}

void graph_paths__collect(struct graph_paths *paths, struct hists *hists, const struct profile *profile,
			  const struct path_choice *choice)
{
	const struct hist_table *table = &hists->tables.items[choice->table];
	AUTO_FREE bool *is_wanted = NEW_ARRAY(bool, table->entries.count);
	struct collection collection = {
		.paths = paths, .hists = hists, .profile = profile, .choice = choice, .is_wanted = is_wanted
	};

	for (size_t i = 0; i < table->entries.count; i++)
		is_wanted[i] = (!choice->is_wanted || choice->is_wanted[i]) &&
			       table->entries.items[i].stats[0].children_period >= choice->least_period;
	for_each_item(tally, &profile->tallies) {
		struct hist_position position = hists->positions[profile->contexts.items[tally->key.context].key.event];

		collection.chain_start = SIZE_MAX;
		if (position.table == choice->table && position.member == 0 &&
		    (tally->key.frame != NO_FRAME || tally->key.heads_stack))
			hists__visit_tally(hists, profile, tally, collect_path, &collection);
	}
}

void graph_paths__free(struct graph_paths *paths)
{
	for_each_item(entry, &paths->by_entry)
		vector__free(&entry->paths);
	table__free(&paths->by_entry);
	vector__free(&paths->frames);
}

struct builder {
	const u32 *frames;
	const struct profile *profile;
	const struct graph_settings *settings;
	u64 least_period;
	struct arena *arena;
	struct graph_path *paths;
	keyed_vector scratch;
};

/* The paths of a node. Each one's key is the place that comes next + 1, or 0 if it has ended. */
static void sort_by_next_place(struct builder *builder, const struct keyed *paths, size_t count, keyed_vector *sorted)
{
	vector__append(sorted, paths, count);
	for_each_item(item, sorted)
		item->key = (u32)(builder->frames[builder->paths[item->number].next] + 1);
	keyed__sort(sorted, &builder->scratch);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct graph_node *a = left, *b = right;
	const struct profile *profile = ((const struct builder *)context)->profile;

	if (a->period != b->period)
		return COMPARE(b->period, a->period);
	return place__compare(&profile->places.items[a->places[0]], &profile->places.items[b->places[0]]);
}

/* Moves the paths past the frames that they all share. */
static u32 skip_shared(const struct builder *builder, const struct keyed *items, size_t count)
{
	const u32 *first = builder->frames + builder->paths[items[0].number].next;
	size_t shared = SIZE_MAX;

	for (size_t i = 0; i < count && shared > 1; i++) {
		const u32 *frames = builder->frames + builder->paths[items[i].number].next;
		size_t limit = shared;

		for (shared = 1; shared < limit && frames[shared] == first[shared] && first[shared] != END_OF_CHAIN;)
			shared++;
	}
	for (size_t i = 0; i < count; i++)
		builder->paths[items[i].number].next += shared;
	return (u32)shared;
}

static void adopt(struct graph_node *node)
{
	for (size_t i = 0; i < node->nr_children; i++)
		node->children[i].parent = node;
}

static u64 least_branch_period(const struct builder *builder, const struct graph_node *node)
{
	if (builder->settings->style != GRAPH_FRACTAL)
		return builder->least_period;
	return (u64)ceil((double)(node->period - node->self_period) * builder->settings->threshold / 100);
}

/* Each item's number is the index of a path. */
static void branch(struct builder *builder, struct graph_node *node, const struct keyed *items, size_t count)
{
	AUTO_VECTOR(struct graph_node) children = { 0 };
	AUTO_FREE keyed_vector sorted = { 0 };

	sort_by_next_place(builder, items, count, &sorted);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct keyed *group = &sorted.items[first];
		struct graph_node child = { .places = builder->frames + builder->paths[group->number].next };

		for (; end < count && sorted.items[end].key == group->key; end++) {
			child.period += builder->paths[sorted.items[end].number].period;
			child.samples += builder->paths[sorted.items[end].number].samples;
		}
		if (!group->key) {
			node->self_period = child.period;
			node->self_samples = child.samples;
		} else if (child.period >= least_branch_period(builder, node)) {
			child.nr_places = skip_shared(builder, group, end - first);
			branch(builder, &child, group, end - first);
			vector__push(&children, child);
		}
	}
	if (!children.count)
		return;
	qsort_r(children.items, children.count, sizeof(*children.items), compare_nodes, builder);
	node->children = arena__copy(builder->arena, children.items, children.count * sizeof(*children.items));
	node->nr_children = children.count;
	for (size_t i = 0; i < node->nr_children; i++)
		adopt(&node->children[i]);
}

struct graph_node *call_graph__build(const struct graph_paths *paths, struct entry_paths *entry,
				     const struct profile *profile, const struct graph_settings *settings,
				     u64 least_period, struct arena *arena)
{
	struct builder builder = { .frames = paths->frames.items,
				   .profile = profile,
				   .settings = settings,
				   .least_period = least_period,
				   .arena = arena };
	struct graph_node *root = arena__allocate(arena, sizeof(*root));
	AUTO_FREE keyed_vector items = { 0 };

	builder.paths = entry->paths.items;
	for_each_item(path, &entry->paths) {
		vector__push(&items, (struct keyed){ .number = items.count });
		root->period += path->period;
		root->samples += path->samples;
	}
	branch(&builder, root, items.items, items.count);
	adopt(root);
	vector__free(&entry->paths);
	vector__free(&builder.scratch);
	return root;
}
