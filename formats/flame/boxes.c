/*
 * A label tree has one weight, and a box shows up to four. Trees of the same stacks have the same
 * shape whatever their weights, so there is one for each, and they are walked in step.
 */
#include "formats/flame/boxes.h"

#include "query/label_tree.h"

enum {
	/* A browser can move about this many boxes at once. */
	MOST_BOXES = 20000,
	MOST_LEVELS = 2000,
	/* With the script's index, this keeps a picture under 5 MB. */
	MOST_BYTES = 3400000,
	BYTES_BESIDE_NAMES = 240,
	/* When there are too many boxes, those under this part of the width go first. */
	FINEST_DIVISION = 50000,
	/* Those over this part stay, and the deepest go instead. */
	COARSEST_DIVISION = 100
};

struct measure {
	struct label_tree tree;
	span_list tops;
	struct label_walk walk;
};

struct layout {
	const struct profile *profile;
	const struct flame_options *options;
	const struct flame_labels *labels;
	struct flame_boxes *boxes;
	uint32_t *frame_labels, *group_labels; /* those that their boxes have */
	struct call_tree sides[2];
	struct call_tree waits[2]; /* the rows that end in a marker, by the stack that waited */
	stack_id *ends;
	struct measure measures[2 * VALUE_KINDS]; /* by side and kind of value */
	size_t measure_count;

	double least_width;
	uint32_t deepest;
	size_t bytes; /* about what the boxes will take in the file */
};

static uint64_t *amount_in(struct flame_cost *cost, size_t measure)
{
	return &cost->sides[measure / VALUE_KINDS].values[measure % VALUE_KINDS];
}

static void assign_labels(struct layout *layout)
{
	const struct flame_labels *labels = layout->labels;
	size_t groups = string_pool_count(&labels->groups.labels);

	layout->group_labels = xcalloc(groups, sizeof(uint32_t));
	for (size_t group = 1; group < groups; group++)
		layout->group_labels[group] = labels->list.items[labels->root + group].drawn_as;
	layout->frame_labels = xcalloc(layout->profile->frames.count, sizeof(uint32_t));
	for (frame_id i = 0; i < layout->profile->frames.count; i++)
		layout->frame_labels[i] = labels->list.items[labels->of_frame[i]].drawn_as;
}

static void build_side(struct layout *layout, uint32_t side)
{
	const struct profile *profile = layout->profile;
	const struct flame_options *options = layout->options;
	const struct call_tree *calls = &layout->labels->calls;

	layout->sides[side].profile = profile;
	VECTOR_RESERVE(&layout->sides[side].entries, calls->entries.count);
	for (const struct tree_entry *entry = calls->entries.items;
	     entry < &VECTOR_LAST(&calls->entries); entry++) {
		uint32_t group = entry_context(entry) / 2;
		struct cost cost =
			entry_context(entry) % 2 == side ? entry_cost(entry) : cost_of(0, 0);
		stack_id stack = entry_stack(entry), self = self_stack(profile, stack);

		call_tree_add(&layout->sides[side], group, options->inverted ? self : stack, cost);
		if (profile_leaf(profile, stack)->flags & FRAME_MARKER)
			call_tree_add(&layout->waits[side], group, self, cost);
	}
	call_tree_seal(&layout->sides[side]);
	call_tree_seal(&layout->waits[side]);
}

static void build_measure(struct layout *layout, size_t index)
{
	struct measure *measure = &layout->measures[index];
	bool inverted = layout->options->inverted;

	measure->tree = (struct label_tree){ &layout->sides[index / VALUE_KINDS],
					     index % VALUE_KINDS,
					     layout->frame_labels,
					     layout->labels->list.count,
					     .context_labels = layout->group_labels,
					     layout->ends };
	measure->walk = (struct label_walk){ &measure->tree, inverted ? WALK_TO_CALLERS : 0 };
	(inverted ? label_tree_leaves : label_tree_contexts)(&measure->tree, &measure->tops);
}

static bool next_box(struct layout *layout, struct flame_box *box)
{
	*box = (struct flame_box){ 0 };
	for (size_t i = 0; i < layout->measure_count; i++) {
		const struct tree_node *node = label_walk_next(&layout->measures[i].walk);

		if (!node)
			return false;
		*amount_in(&box->total, i) = node->total;
		box->depth = node->depth + 1;
	}
	box->width = flame_width(layout->options, &box->total);
	return true;
}

static void name_box(const struct layout *layout, struct flame_box *box)
{
	const struct label_walk *walk = &layout->measures[0].walk;
	const struct tree_node *node = &walk->node;

	box->label = &layout->labels->list.items[node->label];
	if (node->label >= layout->labels->root)
		return;
	box->inlined = true;
	for (uint32_t i = 0; i < node->span_count && box->inlined; i++) {
		box->frame = profile_leaf(layout->profile,
					  walk->spans.items[node->first_span + i].stack);
		box->inlined = box->frame->flags & FRAME_INLINED;
	}
}

/* The self cost that the current box has from waits, which end further down. */
static struct flame_cost waits_of_box(const struct layout *layout)
{
	const struct label_walk *walk = &layout->measures[0].walk;
	struct flame_cost waits = { 0 };

	for (size_t side = 0; side < 2; side++) {
		if (layout->waits[side].entries.count < 2)
			continue;
		for (uint32_t i = 0; i < walk->node.span_count; i++) {
			struct tree_span span = walk->spans.items[walk->node.first_span + i];
			uint32_t group = entry_context(&layout->sides[0].entries.items[span.first]);

			cost_add(&waits.sides[side],
				 call_tree_cost_at(&layout->waits[side], group, span.stack));
		}
	}
	return waits;
}

static bool is_wanted(const struct layout *layout, const struct flame_box *box)
{
	return box->width >= layout->least_width && box->depth <= layout->deepest;
}

static size_t bytes_of(const struct layout *layout, const struct flame_box *box)
{
	const struct profile *profile = layout->profile;
	size_t binary = box->frame ? strlen(binary_label(profile, box->frame->binary)) : 0;
	bool has_room_for_name = box->width * 50 > layout->boxes->list.items[0].width;

	return BYTES_BESIDE_NAMES + binary + box->label->size +
	       (has_room_for_name ? 60 + box->label->size : 0);
}

/* A box is neither wider nor higher up than its parent, so none is left without one. */
static void drop_boxes(struct layout *layout)
{
	struct flame_boxes *boxes = layout->boxes;
	double whole = boxes->list.items[0].width;
	size_t kept = 1;

	if (layout->least_width < whole / COARSEST_DIVISION)
		layout->least_width = MAX(1.25 * layout->least_width, whole / FINEST_DIVISION);
	else
		layout->deepest -= howmany(layout->deepest, 4);
	layout->bytes = 0;
	for (size_t i = 1; i < boxes->list.count; i++) {
		if (is_wanted(layout, &boxes->list.items[i])) {
			layout->bytes += bytes_of(layout, &boxes->list.items[i]);
			boxes->list.items[kept++] = boxes->list.items[i];
		}
	}
	boxes->partial |= kept < boxes->list.count;
	boxes->list.count = kept;
}

static void lay_out_boxes(struct layout *layout)
{
	struct flame_boxes *boxes = layout->boxes;
	AUTO_FREE double *next_start = xcalloc(MOST_LEVELS + 2, sizeof(*next_start));
	struct flame_box box;

	for (size_t i = 0; i < layout->measure_count; i++)
		label_walk_start(&layout->measures[i].walk, &layout->measures[i].tops, 0);
	while (next_box(layout, &box)) {
		box.start = next_start[box.depth];
		next_start[box.depth] += box.width;
		if (box.width <= 0 || !is_wanted(layout, &box)) {
			boxes->partial |= box.width > 0;
			continue;
		}
		name_box(layout, &box);

		bool is_marker = box.frame && box.frame->flags & FRAME_MARKER;

		if (!layout->options->inverted)
			box.self = waits_of_box(layout);
		for (size_t i = 0; i < layout->measure_count; i++) {
			uint64_t rest = label_walk_descend(&layout->measures[i].walk, 0);

			if (!layout->options->inverted && !is_marker)
				*amount_in(&box.self, i) += rest;
		}
		next_start[box.depth + 1] = box.start;
		VECTOR_PUSH(&boxes->list, box);
		layout->bytes += bytes_of(layout, &box);
		while (boxes->list.count > MOST_BOXES || layout->bytes > MOST_BYTES)
			drop_boxes(layout);
	}
}

/* Leaves out the levels that only a few hair-thin stacks reach, if they are many. */
static void count_levels(struct flame_boxes *boxes)
{
	AUTO_FREE double *covered = xcalloc(MOST_LEVELS + 2, sizeof(*covered));
	uint32_t filled = 0;

	VECTOR_EACH(box, &boxes->list) {
		covered[box->depth] += box->width;
		boxes->levels = MAX(boxes->levels, box->depth + 1);
	}
	while (covered[filled] * 200 > covered[0])
		filled++;
	boxes->shown_levels = MIN(boxes->levels, filled + filled / 4 + 4);
}

void flame_boxes_init(struct flame_boxes *boxes, const struct profile *profile,
		      const struct flame_options *options, const struct flame_labels *labels)
{
	const struct flame_label *all = &labels->list.items[labels->root];
	struct layout layout = { profile,
				 options,
				 labels,
				 boxes,
				 .ends = subtree_ends(profile),
				 .measure_count = (options->sides ? 2 : 1) * VALUE_KINDS,
				 .deepest = MOST_LEVELS };

	*boxes = (struct flame_boxes){ 0 };
	VECTOR_PUSH(&boxes->list,
		    { all, .width = flame_width(options, &all->total), .total = all->total });
	assign_labels(&layout);
	for (uint32_t side = 0; side < layout.measure_count / VALUE_KINDS; side++)
		build_side(&layout, side);
	for (size_t i = 0; i < layout.measure_count; i++)
		build_measure(&layout, i);
	lay_out_boxes(&layout);
	count_levels(boxes);
	for (size_t i = 0; i < layout.measure_count; i++) {
		label_walk_free(&layout.measures[i].walk);
		vector_free(&layout.measures[i].tops);
	}
	for (size_t side = 0; side < 2; side++) {
		call_tree_free(&layout.sides[side]);
		call_tree_free(&layout.waits[side]);
	}
	free(layout.ends);
	free(layout.frame_labels);
	free(layout.group_labels);
}
