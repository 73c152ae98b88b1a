/*
 * Orders a histogram's rows: by event, by cost and by keys. Most rows tie in their costs, and names
 * are slow to compare. So each criterion becomes a number, and the rows are sorted by one after
 * another, from the least important on.
 */
#include "base/sort.h"
#include "profile/labels.h"
#include "query/histogram.h"

static size_t count_cost_keys(const struct histogram *histogram)
{
	return (2 + histogram->options.ranks_by_self) * histogram->columns;
}

/*
 * The costs that decide a row's rank, as numbers that fall as a cost rises. First come the columns'
 * self costs, if rows are ranked by those, and then each column's total and self cost.
 */
static uint64_t cost_key(const struct histogram *histogram, const struct self_and_total *costs,
			 size_t index)
{
	size_t leading = histogram->options.ranks_by_self ? histogram->columns : 0;
	const struct self_and_total *column =
		&costs[index < leading ? index : (index - leading) / 2];
	bool is_self = index < leading || (index - leading) % 2;

	return ~(is_self ? column->self : column->total).values[histogram->options.weight];
}

int compare_row_costs(const struct histogram *histogram, const struct self_and_total *a,
		      const struct self_and_total *b)
{
	int order = 0;

	for (size_t i = 0; i < count_cost_keys(histogram) && !order; i++)
		order = COMPARE(cost_key(histogram, a, i), cost_key(histogram, b, i));
	return order;
}

struct distinct_value {
	uint64_t type, number;
	const char *text;
	size_t id;
};

static int compare_distinct(const void *left, const void *right, UNUSED void *context)
{
	const struct distinct_value *a = left, *b = right;

	return compare_values((struct typed_value){ a->type, a->text, a->number },
			      (struct typed_value){ b->type, b->text, b->number });
}

/* By tuple: numbers that compare as the key's values do. Names mostly come in their order. */
static uint32_t *rank_values(const struct histogram *histogram, size_t key)
{
	size_t tuples = string_pool_count(&histogram->tuples);
	uint32_t *ranks = xcalloc(tuples, sizeof(*ranks));
	AUTO_SET SET(struct distinct_value) values = { 0 };

	for (string_id tuple = 1; tuple < tuples; tuple++) {
		struct typed_value value = tuple_value(histogram, tuple, key);
		struct distinct_value distinct = { value.type, value.number, value.text,
						   values.count };

		ranks[tuple] = SET_ADD_KEYED(&values, &distinct, id);
	}
	VECTOR_SORT_ON_THREADS(&values, compare_distinct, NULL);

	AUTO_FREE uint32_t *rank_of_value = xcalloc(values.count, sizeof(*rank_of_value));

	for (uint32_t i = 1, rank = 0; i < values.count; i++) {
		rank += compare_distinct(&values.items[i - 1], &values.items[i], NULL) != 0;
		rank_of_value[values.items[i].id] = rank;
	}
	for (string_id tuple = 1; tuple < tuples; tuple++)
		ranks[tuple] = rank_of_value[ranks[tuple]];
	return ranks;
}

struct keyed_row {
	uint64_t key;
	struct histogram_row row;
};

/* Sorts `rows` by an expression of `row`, and keeps the order of those that tie. */
#define SORT_ROWS_BY(row, expression)                                                              \
	do {                                                                                       \
		for (size_t at_ = 0; at_ < count; at_++) {                                         \
			const struct histogram_row *row = &rows[at_].row;                          \
			rows[at_].key = (expression);                                              \
		}                                                                                  \
		sort_by_key(rows, count, sizeof(*rows));                                           \
	} while (0)

void histogram_sort(struct histogram *histogram)
{
	const struct key_list *keys = &histogram->options.keys;
	const size_t count = histogram->rows.count;
	AUTO_FREE struct keyed_row *rows = xreallocarray(NULL, count, sizeof(*rows));

	for (size_t i = 0; i < count; i++)
		rows[i].row = histogram->rows.items[i];
	SORT_ROWS_BY(row, (uint64_t)row_context(histogram, row)->state << 32 |
				  row_context(histogram, row)->event);
	for (size_t key = keys->count; key--;) {
		AUTO_FREE uint32_t *ranks = rank_values(histogram, key);
		bool of_frame = keys->items[key].kind->flags & KEY_OF_FRAME;

		SORT_ROWS_BY(row, ranks[of_frame ? row->site : row_context(histogram, row)->tuple]);
	}
	for (size_t key = count_cost_keys(histogram); key--;)
		SORT_ROWS_BY(row, cost_key(histogram, row->costs, key));
	if (!histogram->is_one_table)
		SORT_ROWS_BY(row, row_context(histogram, row)->event);
	for (size_t i = 0; i < count; i++)
		histogram->rows.items[i] = rows[i].row;
}
