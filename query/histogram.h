/*
 * Self and total cost for each combination of keys. A row's values come in two halves, each a tuple
 * that is stored once: its context, which says whose samples they are, and its site in the code.
 */
#pragma once

#include "query/costs.h"
#include "query/key_list.h"

struct histogram_options {
	struct key_list keys;
	bool totals;		     /* needs DETAIL_STACKS */
	bool ranks_by_self;	     /* though there are totals */
	bool side_by_side;	     /* a row has a cost for each event, and not a row each */
	bool relative;		     /* the wholes are what was counted, and not the events' */
	enum value_kind weight;	     /* what rows are ordered by, and percentages are of */
	const pattern_list *parents; /* for the key "parent" */
	bool only_with_parent;	     /* drops the samples that have none */
};

struct row_context {
	uint32_t event; /* side by side, the first that has samples */
	string_id tuple;
	/* Without totals, which would show it as a callee: why it waited, such as "[blocked]". */
	string_id state;
};

struct histogram_row {
	uint32_t context, site;
	const struct self_and_total *costs; /* one for each column */
};

struct histogram {
	const struct profile *profile;
	struct histogram_options options;
	size_t columns;	   /* 1, or side by side the number of events */
	bool is_one_table; /* the rows of all events are ranked together */

	/* Sorted by event unless it is one table, then by falling cost, then by the keys. */
	VECTOR(struct histogram_row) rows;
	struct cost *counted; /* by event: the sum of the rows' self costs */
	struct cost *wholes;  /* by event: what percentages refer to */

	SET(struct row_context) contexts;
	uint32_t *context_of_row; /* by the profile's rows; NO_GROUP if it is not counted */
	uint32_t *site_of_frame;  /* a tuple, or NO_GROUP for a marker that has no row */
	struct call_tree tree;	  /* of the contexts */

	struct string_pool tuples;
	struct key_reader reader;
	struct arena costs;
};

/* Takes time linear in the stacks that each context uses. The profile must outlive it. */
void histogram_build(struct histogram *histogram, const struct profile *profile,
		     const struct histogram_options *options);
/* Only needed after a change to `options.ranks_by_self`. */
void histogram_sort(struct histogram *histogram);
/* The value of one key in a site or a context's tuple. It has none for a key of the other half. */
struct typed_value tuple_value(const struct histogram *histogram, string_id tuple, size_t index);
void histogram_free(struct histogram *histogram);

static inline const struct row_context *row_context(const struct histogram *histogram,
						    const struct histogram_row *row)
{
	return &histogram->contexts.items[row->context];
}

static inline struct frame_groups histogram_sites(const struct histogram *histogram)
{
	return (struct frame_groups){ histogram->site_of_frame,
				      string_pool_count(&histogram->tuples) };
}

/* The value of the key at `index`. */
struct typed_value row_value(const struct histogram *histogram, const struct histogram_row *row,
			     size_t index);

/* The event that a row's cost in that column is of. */
static inline uint32_t column_event(const struct histogram *histogram,
				    const struct histogram_row *row, size_t column)
{
	return histogram->options.side_by_side ? column : row_context(histogram, row)->event;
}

/* Out of 100. */
double histogram_percent(const struct histogram *histogram, uint32_t event, struct cost cost);
/* Of any column of `costs`, which are a row's or like it; by total if there are totals. */
double largest_percent(const struct histogram *histogram, const struct histogram_row *row,
		       const struct self_and_total *costs);
/* For sorting: the costlier first, by total and then self cost, column by column. */
int compare_row_costs(const struct histogram *histogram, const struct self_and_total *a,
		      const struct self_and_total *b);
/* Zeros, one for each column, that last as long as the histogram. */
struct self_and_total *histogram_new_costs(struct histogram *histogram);
