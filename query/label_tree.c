#include "query/label_tree.h"

#include "base/parallel.h"
#include "base/sort.h"

struct end_finder {
	const struct profile *profile;
	stack_id *ends;
};

/* Each stack ends the subtrees from the one before it out to its own caller. */
static void end_subtrees(void *context, size_t first, size_t end)
{
	const struct end_finder *finder = context;
	const struct profile_stack *stacks = finder->profile->stacks.items;
	stack_id count = (stack_id)finder->profile->stacks.count, *ends = finder->ends;

	for (stack_id stack = (stack_id)first + 1; stack <= end; stack++)
		for (stack_id open = stack - 1, caller = stack < count ? stacks[stack].caller : 0;
		     open > caller; open = caller_of(stacks, open))
			ends[open] = stack;
}

stack_id *subtree_ends(const struct profile *profile)
{
	enum {
		STACKS_IN_RANGE = 1 << 17
	};
	stack_id *ends = xreallocarray(NULL, profile->stacks.count, sizeof(*ends));

	parallel_ranges(profile->stacks.count, STACKS_IN_RANGE, end_subtrees,
			&(struct end_finder){ profile, ends });
	ends[0] = (stack_id)profile->stacks.count;
	return ends;
}

/* The first entry after `from` whose key is at least `key`. It is usually near. */
static uint32_t first_entry_from(const struct label_tree *tree, uint32_t from, uint64_t key)
{
	const struct tree_entry *entries = tree->calls->entries.items + from;
	size_t left = tree->calls->entries.count - from, step = 1;

	while (step < left && entries[step].key < key)
		step *= 2;

	size_t passed = step / 2 + 1;

	return from + passed +
	       count_keys_up_to(entries + passed, MIN(step, left) - passed, sizeof(*entries),
				key - 1);
}

/* `first` must be the first entry of its context under `stack`. Sets `*end` to the one after. */
static struct tree_span span_at(const struct label_tree *tree, stack_id stack, uint32_t first,
				uint32_t *end)
{
	const struct tree_entry *entries = tree->calls->entries.items;

	*end = first_entry_from(tree, first,
				(uint64_t)entry_context(&entries[first]) << 32 | tree->ends[stack]);
	return (struct tree_span){ stack, first, entries_weight(tree, first, *end) };
}

void label_tree_contexts(const struct label_tree *tree, span_list *spans)
{
	for (uint32_t at = 0; at + 1 < tree->calls->entries.count;)
		VECTOR_PUSH(spans, span_at(tree, 0, at, &at));
}

void label_tree_leaves(const struct label_tree *tree, span_list *spans)
{
	for (uint32_t at = 0; at + 1 < tree->calls->entries.count; at++)
		VECTOR_PUSH(spans, { entry_stack(&tree->calls->entries.items[at]), at,
				     entries_weight(tree, at, at + 1) });
}

struct labelled_span {
	struct tree_span span;
	uint32_t label;
};

void label_walk_free(struct label_walk *walk)
{
	vector_free(&walk->spans);
	vector_free(&walk->pending);
	vector_free(&walk->found);
	free(TAKE(walk->sibling_of_label));
}

ALWAYS_INLINE void found_frame(struct label_walk *walk, struct tree_span span)
{
	const struct label_tree *tree = walk->tree;

	VECTOR_PUSH(
		&walk->found,
		{ span, tree->frame_labels[tree->calls->profile->stacks.items[span.stack].frame] });
}

/*
 * The callee of `caller` that leads to `stack`, which is not before `callee`. Siblings can be many
 * and stacks deep, so it looks both ways at once.
 */
static stack_id callee_towards(const struct label_tree *tree, stack_id caller, stack_id callee,
			       stack_id stack)
{
	for (stack_id above = stack; tree->ends[callee] <= stack; callee = tree->ends[callee]) {
		if (tree->calls->profile->stacks.items[above].caller == caller)
			return above;
		above = tree->calls->profile->stacks.items[above].caller;
	}
	return callee;
}

static void find_callees(struct label_walk *walk, struct tree_span span)
{
	const struct label_tree *tree = walk->tree;
	const struct tree_entry *entries = tree->calls->entries.items;
	uint64_t limit =
		(uint64_t)entry_context(&entries[span.first]) << 32 | tree->ends[span.stack];
	uint32_t at = span.first + (entry_stack(&entries[span.first]) == span.stack), end;

	/* Most stacks have one callee, which gets all that they have. */
	if (at == span.first && tree->ends[span.stack + 1] == tree->ends[span.stack] &&
	    entry_stack(&entries[at]) != span.stack + 1) {
		found_frame(walk, (struct tree_span){ span.stack + 1, at, span.weight });
		return;
	}
	for (stack_id callee = span.stack + 1; entries[at].key < limit;
	     callee = tree->ends[callee], at = end) {
		callee = callee_towards(tree, span.stack, callee, entry_stack(&entries[at]));

		struct tree_span below = span_at(tree, callee, at, &end);

		if (tree->leaf_labels && entry_stack(&entries[at]) == callee) {
			frame_id frame = tree->calls->profile->stacks.items[callee].frame;
			struct tree_span own = { callee, at, entries_weight(tree, at, at + 1) };

			VECTOR_PUSH(&walk->found, { own, tree->leaf_labels[frame] });
			below.weight -= own.weight;
			below.first++;
		}
		if (below.first < end)
			found_frame(walk, below);
	}
}

static void find_caller(struct label_walk *walk, struct tree_span span)
{
	const struct tree_entry *entries = walk->tree->calls->entries.items;

	span.stack = walk->tree->calls->profile->stacks.items[span.stack].caller;
	if (!span.stack)
		return;
	/* Paths meet on the way up, and need then be followed only once. */
	if (walk->found.count && VECTOR_LAST(&walk->found).span.stack == span.stack &&
	    entry_context(&entries[VECTOR_LAST(&walk->found).span.first]) ==
		    entry_context(&entries[span.first]))
		VECTOR_LAST(&walk->found).span.weight += span.weight;
	else
		found_frame(walk, span);
}

/* The last of the pending nodes is visited first. */
static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct tree_node *a = left, *b = right;
	const struct label_walk *walk = context;

	return (walk->flags & WALK_BY_WEIGHT ? COMPARE(a->total, b->total) : 0)
		       ?: COMPARE(b->label, a->label);
}

/* Adds a pending node for each label found, and returns the sum of their weights. */
static uint64_t sum_by_label(struct label_walk *walk)
{
	uint64_t sum = 0;

	/* Frames are mostly in the order of their labels, so the nodes then need no sorting. */
	for (size_t i = walk->found.count; i--;) {
		const struct labelled_span *found = &walk->found.items[i];
		uint32_t *sibling = &walk->sibling_of_label[found->label];

		if (!*sibling) {
			VECTOR_PUSH(&walk->pending, { found->label });
			*sibling = walk->pending.count;
		}

		struct tree_node *node = &walk->pending.items[*sibling - 1];

		node->total += found->span.weight;
		node->span_count++;
		sum += found->span.weight;
	}
	return sum;
}

/* Turns the spans found into pending nodes, and returns the sum of their weights. */
static uint64_t add_siblings(struct label_walk *walk, uint32_t depth, uint64_t least)
{
	size_t start = walk->pending.count, kept = start;
	uint64_t sum = sum_by_label(walk);
	struct tree_node *nodes = walk->pending.items;

	for (size_t i = start; i < walk->pending.count; i++) {
		walk->sibling_of_label[nodes[i].label] = 0;
		if (nodes[i].total >= least &&
		    (double)nodes[i].total >= walk->least_share * (double)sum)
			nodes[kept++] = nodes[i];
	}
	walk->pending.count = kept;
	for (size_t i = start + 1; i < kept; i++) {
		if (compare_siblings(&nodes[i - 1], &nodes[i], walk) > 0) {
			qsort_r(nodes + start, kept - start, sizeof(*nodes), compare_siblings,
				walk);
			break;
		}
	}
	for (size_t i = start; i < kept; i++) {
		struct tree_node *node = &nodes[i];

		node->depth = depth;
		node->siblings_total = sum;
		node->first = i + 1 == kept;
		node->last = i == start;
		node->first_span = walk->spans.count;
		VECTOR_EXTEND(&walk->spans, node->span_count);
		node->span_count = 0;
		walk->sibling_of_label[node->label] = i + 1;
	}
	VECTOR_EACH(found, &walk->found) {
		uint32_t sibling = walk->sibling_of_label[found->label];

		if (sibling)
			walk->spans.items[nodes[sibling - 1].first_span +
					  nodes[sibling - 1].span_count++] = found->span;
	}
	for (size_t i = start; i < kept; i++)
		walk->sibling_of_label[nodes[i].label] = 0;
	walk->found.count = 0;
	return sum;
}

static void reset(struct label_walk *walk)
{
	if (!walk->sibling_of_label)
		walk->sibling_of_label = xcalloc(walk->tree->label_count, sizeof(uint32_t));
	walk->pending.count = walk->spans.count = 0;
}

void label_walk_resume(struct label_walk *walk, const struct tree_node *node,
		       const span_list *spans)
{
	reset(walk);
	VECTOR_PUSH(&walk->pending, *node);
	VECTOR_LAST(&walk->pending).first_span = 0;
	memcpy(VECTOR_EXTEND(&walk->spans, node->span_count), &spans->items[node->first_span],
	       node->span_count * sizeof(*spans->items));
}

void label_walk_start(struct label_walk *walk, const span_list *spans, uint64_t least)
{
	const struct label_tree *tree = walk->tree;

	reset(walk);
	VECTOR_EACH(span, spans) {
		if (span->stack) {
			found_frame(walk, *span);
			continue;
		}

		uint32_t context = entry_context(&tree->calls->entries.items[span->first]);

		if (tree->context_labels && tree->context_labels[context])
			VECTOR_PUSH(&walk->found, { *span, tree->context_labels[context] });
		else
			find_callees(walk, *span);
	}
	add_siblings(walk, 0, least);
}

const struct tree_node *label_walk_next(struct label_walk *walk)
{
	if (!walk->pending.count)
		return NULL;
	walk->node = walk->pending.items[--walk->pending.count];
	walk->spans.count = walk->node.first_span + walk->node.span_count;
	return &walk->node;
}

void label_walk_skip_lone_callees(struct label_walk *walk)
{
	const struct label_tree *tree = walk->tree;
	struct tree_span *span = &walk->spans.items[walk->node.first_span];
	stack_id stack = span->stack, first = entry_stack(&tree->calls->entries.items[span->first]);

	if (walk->node.span_count > 1)
		return;
	while (stack + 1 < first && tree->ends[stack + 1] == tree->ends[span->stack])
		stack++;
	span->stack = stack;
}

/* A node's spans lie all over tables much larger than any cache. */
static void prefetch_span(const struct label_tree *tree, struct tree_span span)
{
	__builtin_prefetch(&tree->calls->profile->stacks.items[span.stack + 1]);
	__builtin_prefetch(&tree->ends[span.stack]);
	__builtin_prefetch(&tree->calls->entries.items[span.first]);
}

uint64_t label_walk_descend(struct label_walk *walk, uint64_t least)
{
	enum {
		AHEAD = 12
	};
	const struct tree_node *node = &walk->node;

	for (uint32_t i = 0; i < node->span_count; i++) {
		struct tree_span span = walk->spans.items[node->first_span + i];

		if (i + AHEAD < node->span_count)
			prefetch_span(walk->tree, walk->spans.items[node->first_span + i + AHEAD]);
		if (walk->flags & WALK_TO_CALLERS)
			find_caller(walk, span);
		else
			find_callees(walk, span);
	}
	walk->spans.count = node->first_span;

	uint64_t below = add_siblings(walk, node->depth + 1, least);

	return node->total - MIN(below, node->total);
}
