/*
 * What the boxes of a static flame graph are called, and what each name costs in the whole profile.
 * Labels are the functions, then the root, then the groups of threads. Thousands of names that are
 * each too narrow to see are drawn under one label, so that what they call still shows.
 */
#pragma once

#include "formats/flame/flame.h"
#include "formats/flame/groups.h"
#include "query/functions.h"

enum {
	FLAME_LONGEST_NAME = 8000 /* bytes; the rest of a name is in no tooltip */
};

struct flame_label {
	const char *name;
	size_t size;	   /* of the name in XML */
	uint32_t drawn_as; /* itself, or the label that stands for many */
	struct flame_cost total, self;
	const struct noise_band *band;
};

struct flame_labels {
	VECTOR(struct flame_label) list;
	uint32_t root; /* a group's label is this plus its id */
	uint32_t *of_frame;
	struct call_tree calls; /* of the sides that are drawn; see flame_context() */

	struct function_table functions;
	struct flame_groups groups;
	struct noise_band *bands;
	struct arena texts;
};

/* Makes only `functions`, which other threads may read while the next makes the rest. */
void flame_labels_init(struct flame_labels *labels, const struct profile *profile,
		       const struct flame_options *options);
void flame_labels_sum(struct flame_labels *labels, const struct profile *profile,
		      const struct flame_options *options);
void flame_labels_free(struct flame_labels *labels);

/* One side's cost in the unit of widths. */
static inline double flame_amount(const struct flame_options *options, struct cost cost,
				  size_t side)
{
	return options->sides ? (double)cost.period * options->sides->scale[side]
			      : (double)cost.values[options->weight];
}

static inline double flame_width(const struct flame_options *options, const struct flame_cost *cost)
{
	return flame_amount(options, cost->sides[0], 0) + flame_amount(options, cost->sides[1], 1);
}
