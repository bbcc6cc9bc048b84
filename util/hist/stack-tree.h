/* Whole stacks as one tree of names, from the command down. Several recordings can share a tree. */
#pragma once

#include "util/hist/hists.h"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_INLINED,
	FRAME_JIT,
	FRAME_COMMAND
};

#define ROOT_NODE 0
#define NR_SIDES 2 /* a recording, and a baseline to compare it with */

struct stack_node {
	struct stack_node_key {
		u32 parent;
		u32 name; /* an id in `names` */
		u32 kind;
	} key;
	/* Once the tree is finished. A node comes before its children, and they are in the order of their names. */
	u32 depth, first_child, next_sibling;	 /* ROOT_NODE for none */
	u64 period[NR_SIDES], samples[NR_SIDES]; /* with all below it */
};

/* The samples of one thread whose stack ends at one node. */
struct stack_end {
	struct stack_end_key {
		u32 node, side;
		u32 comm; /* an id in `names` */
		s32 tid;
	} key;
	u64 samples, period;
};

/* A zeroed tree is empty. */
struct stack_tree {
	TABLE(struct stack_node) nodes;
	TABLE(struct stack_end) ends;
	struct interner names;
	bool is_by_name_alone; /* for a form that cannot tell kinds apart */
};

/* Adds the samples of an event that the hists' filter passes. An address with no name goes by its object. */
void stack_tree__add(struct stack_tree *tree, struct hists *hists, const struct profile *profile,
		     const struct event *event, u32 side);
/* Puts the nodes and the ends in an order that depends on their contents alone, and adds them up. */
void stack_tree__finish(struct stack_tree *tree);
void stack_tree__free(struct stack_tree *tree);

static inline const char *stack_tree__name(const struct stack_tree *tree, const struct stack_node *node)
{
	return interner__get(&tree->names, node->key.name);
}
