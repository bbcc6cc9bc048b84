#include "ui/export/formats.h"
#include "ui/output.h"
#include "util/base/text.h"
#include "util/hist/stack-tree.h"

static void add_frame(const char *name, struct buffer *line)
{
	size_t start = line->count;

	text__add_name(line, name);
	for (size_t i = start; i < line->count; i++)
		line->items[i] = (char)(line->items[i] == ';' ? ':' : line->items[i]);
}

static u64 weight_of(const struct stack_node *node, bool is_time)
{
	return is_time ? node->period[0] : node->samples[0];
}

/* Off the CPU a sample is a sleep of any length, so the weight is nanoseconds. */
static struct error *print(const struct stack_tree *tree, bool is_time)
{
	const struct stack_node *nodes = tree->nodes.items;
	AUTO_VECTOR(size_t) lengths = { 0 }; /* of the line, by depth */
	AUTO_BUFFER(line);
	AUTO_BUFFER(out);

	for (const struct stack_node *node = nodes + 1; node < nodes + tree->nodes.count; node++) {
		u64 own = weight_of(node, is_time);

		line.count = *vector__at(&lengths, node->depth - 1);
		buffer__add_text(&line, node->depth > 1 ? ";" : "");
		add_frame(stack_tree__name(tree, node), &line);
		*vector__at(&lengths, node->depth) = line.count;
		for (u32 child = node->first_child; child; child = nodes[child].next_sibling)
			own -= weight_of(&nodes[child], is_time);
		if (!own)
			continue;
		buffer__add(&out, line.items, line.count);
		buffer__add_char(&out, ' ');
		buffer__add_decimal(&out, own, 0, ' ');
		buffer__add_char(&out, '\n');
		TRY(output__flush_some(&out));
	}
	return output__flush(&out);
}

struct error *folded__write(const struct stacks_options *options, const path_list *paths)
{
	CLEANUP(stack_tree__free) struct stack_tree tree = { .is_by_name_alone = true };
	struct error *damage = NULL;

	for_each_item(path, paths) {
		AUTO_STACKS(stacks);
		struct error *error =
			stacks__collect(&stacks, options, *path, source_options__needs(&options->hist.source));

		if (error)
			return error__first(error, damage);
		stack_tree__add(&tree, &stacks.aggregation.hists, &stacks.aggregation.profile, stacks.event, 0);
		damage = error__first(damage, stacks__conclude(&stacks));
	}
	stack_tree__finish(&tree);
	return error__first(print(&tree, options->hist.is_off_cpu), damage);
}
