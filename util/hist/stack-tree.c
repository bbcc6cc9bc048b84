#include "util/hist/stack-tree.h"

#include "util/base/sort.h"

#define UNKNOWN UINT32_MAX

struct label {
	u32 name, kind;
};

/* A frame of the profile, under one command. */
struct frame_memo {
	struct frame_memo_key {
		u32 frame, root;
	} key;
	u32 node;
};

struct adder {
	struct stack_tree *tree;
	const struct profile *profile;
	const struct machine *machine;
	struct label *labels; /* by place; zero until known */
	TABLE(struct frame_memo) memos;
	VECTOR(u32) pending;
	struct buffer scratch;
};

static u32 intern_node(struct stack_tree *tree, u32 parent, struct label label)
{
	struct stack_node_key key = { .parent = parent,
				      .name = label.name,
				      .kind = tree->is_by_name_alone ? FRAME_USER : label.kind };
	const struct stack_node *node = table__intern(&tree->nodes, &key);

	return table__index(&tree->nodes, node);
}

static struct label label_of(struct adder *adder, u32 index)
{
	const struct place *place = &adder->profile->places.items[index];
	const struct object *object = adder->machine->objects.items[where__object(place->key.where)];
	struct label *label = &adder->labels[index];

	if (label->name)
		return *label;
	adder->scratch.count = 0;
	buffer__format(&adder->scratch, place->name || *object->is.name == '[' ? "%s" : "[%s]",
		       place->name ? place->name : object->is.name);
	label->name = interner__add(&adder->tree->names, adder->scratch.items, adder->scratch.count);
	label->kind = place__is_inlined(place)					    ? FRAME_INLINED
		      : object->jit						    ? FRAME_JIT
		      : where__cpumode(place->key.where) == PERF_RECORD_MISC_KERNEL ? FRAME_KERNEL
										    : FRAME_USER;
	return *label;
}

static u32 node_of(struct adder *adder, u32 frame, u32 root)
{
	const struct frame_memo *known = NULL;

	for (; frame != NO_FRAME &&
	       !(known = table__find(&adder->memos, (&(struct frame_memo_key){ .frame = frame, .root = root })));
	     frame = profile__frame(adder->profile, frame)->key.caller)
		vector__push(&adder->pending, frame);

	u32 node = known ? known->node : root;

	while (adder->pending.count) {
		struct frame_memo_key key = { .frame = adder->pending.items[--adder->pending.count], .root = root };

		node = intern_node(adder->tree, node,
				   label_of(adder, profile__frame(adder->profile, key.frame)->key.place));
		table__intern(&adder->memos, &key)->node = node;
	}
	return node;
}

static void add_root(struct stack_tree *tree)
{
	intern_node(tree, UNKNOWN,
		    (struct label){ .name = interner__add_string(&tree->names, "all"), .kind = FRAME_COMMAND });
}

void stack_tree__add(struct stack_tree *tree, struct hists *hists, const struct profile *profile,
		     const struct event *event, u32 side)
{
	struct adder adder = { .tree = tree,
			       .profile = profile,
			       .machine = hists->environment.machine,
			       .labels = NEW_ARRAY(struct label, profile->places.count) };
	AUTO_FREE u32 *roots = NEW_ARRAY(u32, profile->contexts.count);

	add_root(tree);
	for_each_item(tally, &profile->tallies) {
		const struct context_key *context = &profile->contexts.items[tally->key.context].key;
		u32 *root = &roots[tally->key.context];

		if (context->event != event->index || !hists__selects_tally(hists, profile, tally))
			continue;
		if (!*root && (context->comm != NAME_UNKNOWN || context->tid)) {
			adder.scratch.count = 0;
			machine__add_thread_name(adder.machine, context->comm, context->tid, &adder.scratch);
			*root = intern_node(tree, ROOT_NODE,
					    (struct label){ .name = interner__add_string(&tree->names,
											 buffer__text(&adder.scratch)),
							    .kind = FRAME_COMMAND });
		}

		struct stack_end_key key = { .node = node_of(&adder, tally->key.frame, *root),
					     .side = side,
					     .comm = tree->nodes.items[*root].key.name,
					     .tid = context->tid };

		if (tally__ends_at_place(tally))
			key.node = intern_node(tree, key.node, label_of(&adder, tally->key.place));

		struct stack_end *end = table__intern(&tree->ends, &key);

		end->samples += tally->samples;
		end->period += tally->period;
	}
	free(adder.labels);
	table__free(&adder.memos);
	vector__free(&adder.pending);
	buffer__free(&adder.scratch);
}

static int compare_names(const void *left, const void *right, void *names)
{
	return strcmp(interner__get(names, *(const u32 *)left), interner__get(names, *(const u32 *)right));
}

/* Gives the names new ids, in their order. */
static void sort_names(struct stack_tree *tree)
{
	u32 count = tree->names.table.count;
	AUTO_FREE u32 *order = NEW_ARRAY(u32, count), *new_ids = NEW_ARRAY(u32, count);
	struct interner sorted = { 0 };

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_names, &tree->names);
	for (u32 i = 0; i < count; i++)
		new_ids[order[i]] = interner__add_string(&sorted, interner__get(&tree->names, order[i]));
	for_each_item(node, &tree->nodes)
		node->key.name = new_ids[node->key.name];
	for_each_item(end, &tree->ends)
		end->key.comm = new_ids[end->key.comm];
	interner__free(&tree->names);
	tree->names = sorted;
}

static void link_children(struct stack_tree *tree)
{
	struct stack_node *nodes = tree->nodes.items;
	AUTO_FREE keyed_vector order = { 0 };
	AUTO_FREE keyed_vector scratch = { 0 };

	for (u32 i = 1; i < tree->nodes.count; i++)
		vector__push(&order,
			     (struct keyed){ .key = ~((u64)nodes[i].key.name << 8 | nodes[i].key.kind), .number = i });
	keyed__sort(&order, &scratch);
	for_each_item(item, &order) {
		struct stack_node *parent = &nodes[nodes[item->number].key.parent];

		nodes[item->number].next_sibling = parent->first_child;
		parent->first_child = (u32)item->number;
	}
}

static void renumber_in_preorder(struct stack_tree *tree)
{
	AUTO_FREE struct stack_node *old = tree->nodes.items;
	AUTO_FREE u32 *numbers = NEW_ARRAY(u32, tree->nodes.count);
	u32 count = 1;

	for (u32 at = old[ROOT_NODE].first_child; at != ROOT_NODE;) {
		numbers[at] = count++;
		if (old[at].first_child) {
			at = old[at].first_child;
			continue;
		}
		while (at != ROOT_NODE && !old[at].next_sibling)
			at = old[at].key.parent;
		at = old[at].next_sibling;
	}
	tree->nodes.items = NEW_ARRAY(struct stack_node, count);
	for (u32 i = 0; i < count; i++) {
		struct stack_node *node = &tree->nodes.items[numbers[i]];

		*node = (struct stack_node){ .key = old[i].key,
					     .first_child = numbers[old[i].first_child],
					     .next_sibling = numbers[old[i].next_sibling] };
		node->key.parent = i ? numbers[old[i].key.parent] : ROOT_NODE;
	}
	for_each_item(end, &tree->ends)
		end->key.node = numbers[end->key.node];
}

static int compare_ends(const void *left, const void *right)
{
	const struct stack_end_key *a = left, *b = right;

	return a->node != b->node   ? COMPARE(a->node, b->node)
	       : a->side != b->side ? COMPARE(a->side, b->side)
				    : COMPARE(a->tid, b->tid);
}

void stack_tree__finish(struct stack_tree *tree)
{
	add_root(tree);
	table__seal(&tree->nodes);
	table__seal(&tree->ends);
	sort_names(tree);
	link_children(tree);
	renumber_in_preorder(tree);
	if (tree->ends.count)
		qsort(tree->ends.items, tree->ends.count, sizeof(*tree->ends.items), compare_ends);

	struct stack_node *nodes = tree->nodes.items;

	for_each_item(end, &tree->ends) {
		nodes[end->key.node].period[end->key.side] += end->period;
		nodes[end->key.node].samples[end->key.side] += end->samples;
	}
	for (u32 i = 1; i < tree->nodes.count; i++)
		nodes[i].depth = nodes[nodes[i].key.parent].depth + 1;
	for (u32 i = tree->nodes.count - 1; i > 0; i--) {
		for (u32 side = 0; side < NR_SIDES; side++) {
			nodes[nodes[i].key.parent].period[side] += nodes[i].period[side];
			nodes[nodes[i].key.parent].samples[side] += nodes[i].samples[side];
		}
	}
}

void stack_tree__free(struct stack_tree *tree)
{
	table__free(&tree->nodes);
	table__free(&tree->ends);
	interner__free(&tree->names);
}
