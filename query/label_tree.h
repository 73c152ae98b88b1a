/*
 * Stacks merged by label: frames that differ, but are called the same, are one node.
 *
 * The merged tree is never stored, for it can have millions of nodes of which few are wanted. A
 * node is a list of spans, each a subtree of the profile's stack table, and a walk works out a
 * node's children only when it is asked to descend.
 */
#pragma once

#include "query/costs.h"

/* It owns nothing and is only read, so threads can share it. */
struct label_tree {
	const struct call_tree *calls; /* sealed */
	enum value_kind weight;
	const uint32_t *frame_labels;
	size_t label_count; /* every label is below this */
	/* Or NULL. By frame: makes the samples that end there a sibling of those that go on. */
	const uint32_t *leaf_labels;
	/* Or NULL. By context: a frame above its stacks, or 0 for none. */
	const uint32_t *context_labels;
	const stack_id *ends; /* from subtree_ends() */
};

/* By stack: the first stack after its subtree. The caller frees the array. */
stack_id *subtree_ends(const struct profile *profile);

static inline uint64_t entries_weight(const struct label_tree *tree, uint32_t first, uint32_t end)
{
	const struct tree_entry *entries = tree->calls->entries.items;

	return entries[end].before.values[tree->weight] -
	       entries[first].before.values[tree->weight];
}

static inline bool stack_leads_to(const struct label_tree *tree, stack_id caller, stack_id stack)
{
	return caller <= stack && stack < tree->ends[caller];
}

/* The entries of one context that are in the subtree of `stack`. Stack 0 is the whole context. */
struct tree_span {
	stack_id stack;
	uint32_t first; /* entry */
	uint64_t weight;
};
typedef VECTOR(struct tree_span) span_list;

/*
 * Where the graph of a group's total cost starts, so that it has each sample once: for callees at
 * the group's outermost frame, and for callers at its innermost. Other calls get no weight.
 */
static inline struct tree_span span_of_call(const struct call *call, enum value_kind weight,
					    bool to_callers)
{
	return (struct tree_span){ call->stack, call->first,
				   to_callers		? call->as_innermost.values[weight]
				   : call->is_outermost ? call->cost.values[weight]
							: 0 };
}

/* Adds a span for each context, in order. */
void label_tree_contexts(const struct label_tree *tree, span_list *spans);
/* Adds a span for each entry, which is where a walk to callers starts. */
void label_tree_leaves(const struct label_tree *tree, span_list *spans);

struct tree_node {
	uint32_t label, depth;
	uint32_t first_span, span_count; /* in the walk's `spans`, until the next step */
	uint64_t total;
	uint64_t siblings_total; /* with its own, and with those too light to be visited */
	bool first, last;	 /* of the siblings that are visited */
};

enum walk_flag {
	WALK_BY_WEIGHT = 1 << 0, /* heaviest sibling first; else, and among equals, by label */
	/* Children are callers; a span then tells only a stack, a context and a weight. */
	WALK_TO_CALLERS = 1 << 1,
};

/* Depth first. Set the first three members and zero the rest. It can be started many times. */
struct label_walk {
	const struct label_tree *tree;
	unsigned flags;
	double least_share;    /* of its siblings' total, below which a node is left out */
	struct tree_node node; /* the current one */
	span_list spans;
	VECTOR(struct tree_node) pending;
	VECTOR(struct labelled_span) found;
	uint32_t *sibling_of_label;
};

void label_walk_free(struct label_walk *walk);
#define AUTO_LABEL_WALK AUTO(label_walk_free)

/*
 * The top nodes, at depth 0, are the spans' own frames, or for a whole context its label or else
 * its roots. Here and below, nodes lighter than `least` are left out.
 */
void label_walk_start(struct label_walk *walk, const span_list *spans, uint64_t least);
/* Starts at a node that another walk has visited, whose spans are now in `spans`. */
void label_walk_resume(struct label_walk *walk, const struct tree_node *node,
		       const span_list *spans);
/* NULL at the end. The last node's children come next only if the walk descended. */
const struct tree_node *label_walk_next(struct label_walk *walk);
/*
 * For a walk that wants only the ends of paths. Where all of the node's weight goes on to one
 * callee after another, it may move down to one of those. Its label and depth stay as they were.
 */
void label_walk_skip_lone_callees(struct label_walk *walk);
/* At most once for a node. Returns its self weight: the total less that of all its children. */
uint64_t label_walk_descend(struct label_walk *walk, uint64_t least);
