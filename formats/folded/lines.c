#include "formats/folded/lines.h"

#include "base/parallel.h"

enum {
	STRETCHES_PER_JOB = 16
};

/* The tree, cut into light subtrees. */
struct cutting {
	const struct label_tree *tree;
	VECTOR(struct tree_node) nodes;
	span_list spans;
	line_stretches stretches;
};

/* Whether just one line lies below the node: it is a leaf, or has a single entry. */
static bool is_one_line(const struct label_walk *walk)
{
	const struct label_tree *tree = walk->tree;
	const struct tree_span *span = &walk->spans.items[walk->node.first_span];
	const struct tree_entry *entry = &tree->calls->entries.items[span->first];
	frame_id frame = tree->calls->profile->stacks.items[span->stack].frame;

	if (span->stack && walk->node.label == tree->leaf_labels[frame])
		return true;
	return walk->node.span_count == 1 &&
	       (entry_context(entry + 1) != entry_context(entry) ||
		!stack_leads_to(tree, span->stack, entry_stack(entry + 1)));
}

static struct tree_line line_at(const struct label_walk *walk)
{
	const struct tree_entry *entries = walk->tree->calls->entries.items;
	const struct tree_span *spans = &walk->spans.items[walk->node.first_span];
	struct tree_line line = { entry_context(&entries[spans->first]),
				  entry_stack(&entries[spans->first]), walk->node.total };

	for (size_t i = 0; i < walk->node.span_count; i++)
		if (entry_context(&entries[spans[i].first]) % 2)
			line.odd_weight += spans[i].weight;
	return line;
}

static void keep_node(struct cutting *cutting, const struct label_walk *walk)
{
	struct tree_node node = walk->node;

	node.first_span = cutting->spans.count;
	VECTOR_PUSH(&cutting->nodes, node);
	memcpy(VECTOR_EXTEND(&cutting->spans, node.span_count),
	       &walk->spans.items[walk->node.first_span],
	       node.span_count * sizeof(struct tree_span));
}

/* Weight stands in for work, which is not known before it is done. */
static void cut_tree(struct cutting *cutting, unsigned jobs)
{
	AUTO_LABEL_WALK struct label_walk walk = { cutting->tree };
	AUTO_VECTOR span_list contexts = { 0 };
	uint64_t share = entries_weight(cutting->tree, 0, cutting->tree->calls->entries.count - 1) /
			 jobs / STRETCHES_PER_JOB;
	uint64_t taken = UINT64_MAX;

	label_tree_contexts(cutting->tree, &contexts);
	label_walk_start(&walk, &contexts, 0);
	for (const struct tree_node *node; (node = label_walk_next(&walk));) {
		if (node->total > share && !is_one_line(&walk)) {
			label_walk_descend(&walk, 0);
			continue;
		}
		if (taken > share) {
			VECTOR_PUSH(&cutting->stretches, { cutting->nodes.count });
			taken = 0;
		}
		taken += node->total;
		keep_node(cutting, &walk);
		VECTOR_LAST(&cutting->stretches).end_node = cutting->nodes.count;
	}
}

static void walk_stretch(void *context, size_t index, UNUSED unsigned worker)
{
	const struct cutting *cutting = context;
	struct line_stretch stretch = cutting->stretches.items[index];
	AUTO_LABEL_WALK struct label_walk walk = { cutting->tree };

	for (size_t i = stretch.first_node; i < stretch.end_node; i++) {
		label_walk_resume(&walk, &cutting->nodes.items[i], &cutting->spans);
		while (label_walk_next(&walk)) {
			if (is_one_line(&walk)) {
				VECTOR_PUSH(&stretch.lines, line_at(&walk));
				continue;
			}
			label_walk_skip_lone_callees(&walk);
			label_walk_descend(&walk, 0);
		}
	}
	cutting->stretches.items[index] = stretch;
}

line_stretches find_lines(const struct label_tree *tree, unsigned jobs)
{
	struct cutting cutting = { tree };

	cut_tree(&cutting, jobs);
	parallel_for(jobs, cutting.stretches.count, walk_stretch, &cutting);
	vector_free(&cutting.nodes);
	vector_free(&cutting.spans);
	return cutting.stretches;
}

void line_stretches_free(line_stretches *stretches)
{
	VECTOR_EACH(stretch, stretches)
		vector_free(&stretch->lines);
	vector_free(stretches);
}
