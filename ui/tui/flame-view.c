#include "ui/tui/flame-view.h"

#include "util/base/text.h"
#include "util/hist/stack-tree.h"

struct box {
	u32 node;
	int x, end;
};

struct flame_view {
	struct view view;
	struct hist_view *hists;
	const struct event *event;
	struct stack_tree tree;
	u32 zoomed, chosen; /* nodes */
	char *filter;
	VECTOR(struct box) boxes; /* those of a column or more, in preorder */
	int width;		  /* for which they were laid out */
};

static struct flame_view *flame_of(struct view *view)
{
	return CONTAINER_OF(view, struct flame_view, view);
}

static const struct stack_node *node_at(const struct flame_view *flame, u32 index)
{
	return &flame->tree.nodes.items[index];
}

static void add_boxes(struct flame_view *flame, u32 index, u64 before)
{
	double scale = flame->width / (double)MAX(node_at(flame, flame->zoomed)->period[0], 1);
	struct box box = { .node = index,
			   .x = (int)((double)before * scale + 0.5),
			   .end = (int)((double)(before + node_at(flame, index)->period[0]) * scale + 0.5) };

	if (box.end == box.x)
		return;
	vector__push(&flame->boxes, box);
	flame->view.nr_rows = MAX(flame->view.nr_rows, node_at(flame, index)->depth + 1U);
	for (u32 child = node_at(flame, index)->first_child; child; child = node_at(flame, child)->next_sibling) {
		add_boxes(flame, child, before);
		before += node_at(flame, child)->period[0];
	}
}

static const struct box *box_of(const struct flame_view *flame, u32 node)
{
	for_each_item(box, &flame->boxes) {
		if (box->node == node)
			return box;
	}
	return NULL;
}

static void choose(struct flame_view *flame, u32 node)
{
	while (node != ROOT_NODE && !box_of(flame, node))
		node = node_at(flame, node)->key.parent;
	flame->chosen = node;
	flame->view.selected = node_at(flame, node)->depth;
}

static void lay_out(struct flame_view *flame)
{
	flame->width = screen__width();
	flame->boxes.count = flame->view.nr_rows = 0;
	for (u32 node = flame->zoomed; node != ROOT_NODE;) {
		node = node_at(flame, node)->key.parent;
		vector__push(&flame->boxes, (struct box){ .node = node, .end = flame->width });
	}
	add_boxes(flame, flame->zoomed, 0);
	choose(flame, flame->chosen);
}

static void add_title(struct view *view, struct buffer *out)
{
	struct flame_view *flame = flame_of(view);
	const struct stack_node *node = node_at(flame, flame->chosen);

	if (flame->width != screen__width())
		lay_out(flame);
	buffer__format(out, "%.2f%%  %" PRIu64 " samples  ",
		       100.0 * (double)node->period[0] / (double)MAX(node_at(flame, ROOT_NODE)->period[0], 1),
		       node->samples[0]);
	text__add_name(out, stack_tree__name(&flame->tree, node));
	buffer__add_text(out, node->key.kind == FRAME_INLINED ? INLINED_SUFFIX : "");
}

static void draw_row(struct view *view, size_t row, struct pen *pen)
{
	const struct flame_view *flame = flame_of(view);
	AUTO_BUFFER(text);

	for_each_item(box, &flame->boxes) {
		const struct stack_node *node = node_at(flame, box->node);
		const char *name = stack_tree__name(&flame->tree, node);
		enum style style = box->node == flame->chosen			  ? STYLE_SELECTED
				   : flame->filter && strstr(name, flame->filter) ? STYLE_HOT
										  : STYLE_USER + node->key.kind;
		struct pen inside = { .y = pen->y, .x = box->x, .limit = box->end };

		if (node->depth != row)
			continue;
		text.count = 0;
		buffer__add_char(&text, '|');
		text__add_name(&text, name);
		pen__write(&inside, buffer__text(&text), style);
		pen__fill(&inside, box->end, style);
	}
	pen->x = pen->limit;
}

/* The nearest box in the same row, or the widest in the row below. */
static u32 find_neighbour(const struct flame_view *flame, int key)
{
	const struct box *from = box_of(flame, flame->chosen), *best = NULL;

	for_each_item(box, &flame->boxes) {
		const struct stack_node *node = node_at(flame, box->node);

		if (key == PRESS_DOWN ? box->node != ROOT_NODE && node->key.parent == flame->chosen &&
						(!best || box->end - box->x > best->end - best->x)
				      : from && node->depth == flame->view.selected &&
						(key == PRESS_LEFT ? box->x < from->x : box->x > from->x && !best))
			best = box;
	}
	return best ? best->node : flame->chosen;
}

static bool take_key(struct view *view, int key)
{
	struct flame_view *flame = flame_of(view);
	size_t nr_steps = key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN || key == ' ' ? (size_t)screen__height()
			  : key == PRESS_HOME || key == PRESS_END		       ? view->nr_rows
										       : 1;

	if (key == PRESS_ENTER || (key == PRESS_ESCAPE && flame->zoomed != ROOT_NODE)) {
		flame->zoomed = key == PRESS_ENTER ? flame->chosen : ROOT_NODE;
		lay_out(flame);
		return true;
	}
	if ((key < PRESS_UP || key > PRESS_END) && key != ' ')
		return false;
	while (nr_steps--) {
		if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME)
			choose(flame, node_at(flame, flame->chosen)->key.parent);
		else
			choose(flame,
			       find_neighbour(flame, key == PRESS_LEFT || key == PRESS_RIGHT ? key : PRESS_DOWN));
	}
	return true;
}

static void take_filter(struct view *view, const char *text)
{
	free(flame_of(view)->filter);
	flame_of(view)->filter = *text ? memory__copy_string(text) : NULL;
}

/* The node of the new tree with the same names on its way, or as far along that way as there is one. */
static u32 find_again(const struct stack_tree *tree, const struct stack_tree *old, u32 index)
{
	const struct stack_node *node = &old->nodes.items[index];
	u32 parent = index == ROOT_NODE ? ROOT_NODE : find_again(tree, old, node->key.parent);

	for (u32 child = tree->nodes.items[parent].first_child; child && tree->nodes.items[child].depth == node->depth;
	     child = tree->nodes.items[child].next_sibling) {
		if (tree->nodes.items[child].key.kind == node->key.kind &&
		    text__equal(stack_tree__name(tree, &tree->nodes.items[child]), stack_tree__name(old, node)))
			return child;
	}
	return parent;
}

static void update(struct view *view)
{
	struct flame_view *flame = flame_of(view);
	CLEANUP(stack_tree__free) struct stack_tree old = flame->tree;

	flame->tree = (struct stack_tree){ 0 };
	stack_tree__add(&flame->tree, &flame->hists->aggregation.hists, &flame->hists->aggregation.profile,
			flame->event, 0);
	stack_tree__finish(&flame->tree);
	if (old.nodes.count) {
		flame->zoomed = find_again(&flame->tree, &old, flame->zoomed);
		flame->chosen = find_again(&flame->tree, &old, flame->chosen);
	}
	lay_out(flame);
}

static void free_view(struct view *view)
{
	struct flame_view *flame = flame_of(view);

	stack_tree__free(&flame->tree);
	vector__free(&flame->boxes);
	free(flame->filter);
	free(flame);
}

struct view *flame_view__new(struct hist_view *hists, const struct event *event)
{
	static const struct view_calls calls = {
		.help = "Left, Right\tMove along the row\nEnter\tZoom into the frame\nEscape\tZoom out\n/\tMark the frames whose names hold some text\n",
		.hints = "Arrows move  Enter zoom  Esc zoom out  / search  h help  q back",
		.marks_selection = true,
		.add_title = add_title,
		.draw_row = draw_row,
		.take_key = take_key,
		.take_filter = take_filter,
		.update = update,
		.free = free_view,
	};
	struct flame_view *flame = NEW(struct flame_view);

	*flame = (struct flame_view){ .view.calls = &calls, .hists = hists, .event = event };
	update(&flame->view);
	return &flame->view;
}
