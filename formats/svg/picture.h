/* What the parts of the SVG writer share. */
#pragma once

#include "formats/flame/boxes.h"
#include "formats/flame/colours.h"
#include "formats/flame/ladders.h"

/* In pixels. */
enum {
	SVG_WIDTH = 1200,
	SVG_MARGIN = 12,
	SVG_GRAPH_WIDTH = SVG_WIDTH - 2 * SVG_MARGIN
};
#define SVG_LETTER_WIDTH 6.63 /* of an 11-pixel monospace font */

struct svg_picture {
	const struct profile *profile;
	const struct flame_options *options;
	struct flame_labels labels;
	struct flame_boxes boxes;
	struct short_names names;
	const char *const *ladders;	     /* as flame_ladders() gives them */
	VECTOR(struct ranked_label) ranking; /* the index's names */
};

/* NULL to show the whole name. */
static inline const char *svg_ladder(const struct svg_picture *picture,
				     const struct flame_label *label)
{
	size_t index = (size_t)(label - picture->labels.list.items);

	return picture->ladders && index < picture->labels.root
		       ? picture->ladders[picture->labels.functions.list.items[index].label]
		       : NULL;
}

static inline enum code_kind svg_box_kind(const struct svg_picture *picture,
					  const struct flame_box *box)
{
	return box->frame ? frame_kind(picture->profile, box->frame) : KIND_GROUP;
}

/* The title, summary, warnings and legend. Returns their height. */
unsigned svg_write_header(struct output *out, const struct svg_picture *picture);

/*
 * The index is what the script needs to name boxes and to search the whole profile. Its two parts
 * can be packed at once, after the labels have been ranked. The stacks need no ladders.
 */
struct svg_index {
	struct output names, stacks;
	bool has_all_names;
};

void svg_rank_labels(struct svg_picture *picture);
void svg_pack_names(struct svg_index *index, const struct svg_picture *picture);
void svg_pack_stacks(struct svg_index *index, const struct svg_picture *picture);
void svg_write_index(struct output *out, const struct svg_index *index);
