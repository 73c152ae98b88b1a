#include "analyzer/compare/rows.h"

#include <math.h>

#include "analyzer/compare/combine.h"
#include "base/parallel.h"

static bool has_cost(const struct change *changes)
{
	return changes[MEASURE_SELF].cost[SIDE_BASE] + changes[MEASURE_SELF].cost[SIDE_NEW] +
		       changes[MEASURE_TOTAL].cost[SIDE_BASE] +
		       changes[MEASURE_TOTAL].cost[SIDE_NEW] >
	       0;
}

/* Changes of self cost, then of total cost only, then noise; in each, the largest first. */
static int compare_rows(const void *left, const void *right, UNUSED void *context)
{
	const struct change_row *a = left, *b = right;
	enum measure a_measure = leading_measure(a->changes),
		     b_measure = leading_measure(b->changes);
	const struct change *a_change = &a->changes[a_measure], *b_change = &b->changes[b_measure];

	return COMPARE(!a_change->direction, !b_change->direction) ?: COMPARE(a_measure, b_measure) ?:
	       COMPARE(fabs(estimate_change(&b_change->estimate)), fabs(estimate_change(&a_change->estimate))) ?:
	       COMPARE(b_change->cost[SIDE_BASE], a_change->cost[SIDE_BASE]) ?:
	       COMPARE(a->index, b->index);
}

void rows_by_function(struct change_rows *rows, const struct comparison *comparison)
{
	for (matched_id i = 1; i < function_count(comparison); i++)
		if (has_cost(comparison->changes[i]))
			VECTOR_PUSH(&rows->rows, { i, comparison->changes[i] });
	VECTOR_SORT(&rows->rows, compare_rows, NULL);
}

/* `columns` has each run's compared events in turn. */
static void sum_columns(const struct runs *runs, const struct self_and_total *columns, double scale,
			double *self, double *total)
{
	for (size_t run = 0; run < runs->count; run++) {
		self[run] = total[run] = 0;
		for (size_t i = 0; i < runs->items[run].profile.events.count; i++) {
			if (!runs->items[run].is_compared[i])
				continue;
			self[run] += scale * (double)columns->self.period;
			total[run] += scale * (double)columns->total.period;
			columns++;
		}
	}
}

struct keyed_rows {
	struct change_rows *rows;
	const struct comparison *comparison;
};

static void measure_keyed_changes(void *context, size_t first, size_t end)
{
	struct change_rows *rows = ((struct keyed_rows *)context)->rows;
	const struct comparison *comparison = ((struct keyed_rows *)context)->comparison;
	AUTO_FREE double *self = xcalloc(comparison->runs->count, sizeof(double));
	AUTO_FREE double *total = xcalloc(comparison->runs->count, sizeof(double));

	for (size_t i = first; i < end; i++) {
		sum_columns(comparison->runs, rows->histogram.rows.items[i].costs,
			    pow(10, -(double)rows->combined.events.items[0].decimals), self, total);
		rows->changes[i][MEASURE_SELF] = keyed_change(comparison, MEASURE_SELF, self);
		rows->changes[i][MEASURE_TOTAL] = keyed_change(comparison, MEASURE_TOTAL, total);
	}
}

void rows_by_keys(struct change_rows *rows, const struct comparison *comparison,
		  struct histogram_options options)
{
	options.side_by_side = true;
	options.totals = comparison->has_stacks;
	combine_runs(&rows->combined, comparison, COMBINE_RUNS);
	histogram_build(&rows->histogram, &rows->combined, &options);
	rows->changes = xcalloc(rows->histogram.rows.count, sizeof(*rows->changes));
	parallel_ranges(rows->histogram.rows.count, CHANGES_IN_RANGE, measure_keyed_changes,
			&(struct keyed_rows){ rows, comparison });
	for (uint32_t i = 0; i < rows->histogram.rows.count; i++)
		if (has_cost(rows->changes[i]))
			VECTOR_PUSH(&rows->rows, { i, rows->changes[i] });
	VECTOR_SORT(&rows->rows, compare_rows, NULL);
}

void change_rows_free(struct change_rows *rows)
{
	vector_free(&rows->rows);
	histogram_free(&rows->histogram);
	profile_free(&rows->combined);
	free(rows->changes);
}
