#include "analyzer/collect/sums.h"

enum {
	LOOK_AHEAD = 16
};

ALWAYS_INLINE stack_id add_location(const struct namer *namer, stack_id stack, location_name name)
{
	for (const struct named_frame *next = &namer->frames.items[name];; next++) {
		stack = profile_add_stack(namer->profile, stack, next->frame);
		if (next->is_last)
			return stack;
	}
}

ALWAYS_INLINE void prefetch_location(const struct namer *namer, stack_id stack, location_name name)
{
	stack_table_prefetch(&namer->profile->stacks, stack, namer->frames.items[name].frame);
}

static void sum_stacks(const struct namer *namer, const struct counter *counter,
		       struct counter_map *map)
{
	const struct profile_stack *raw = counter->stacks.items;
	const location_name *names = map->locations.items;
	size_t count = counter->stacks.count;
	stack_id *mapped = VECTOR_EXTEND(&map->stacks, count);

	mapped[0] = 0;
	for (size_t i = 1; i < count; i++) {
		if (i + 2 * LOOK_AHEAD < count) {
			const struct profile_stack *soon = &raw[i + LOOK_AHEAD];

			__builtin_prefetch(&mapped[raw[i + 2 * LOOK_AHEAD].caller]);
			if (soon->caller < i)
				prefetch_location(namer, mapped[soon->caller], names[soon->frame]);
		}
		mapped[i] = add_location(namer, mapped[raw[i].caller], names[raw[i].frame]);
	}
}

/* At most SET_GROUP of them. */
static void sum_rows(struct gatherer *gatherer, const struct counted_row *rows,
		     struct counter_map *map, size_t first, size_t end)
{
	const struct namer *namer = &gatherer->namer;
	struct profile_sample samples[SET_GROUP];
	uint32_t ids[SET_GROUP];
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		prefetch_location(namer, map->stacks.items[rows[i].callers], map->leaves.items[i]);
	for (size_t i = first; i < end; i++) {
		/* Stitching can empty a row, and then no moment refers to it. */
		if (!rows[i].count)
			continue;

		location_name leaf = map->leaves.items[i];
		stack_id stack = add_location(namer, map->stacks.items[rows[i].callers], leaf);

		samples[count++] = gather_row(gatherer, &rows[i], stack, leaf);
		if (rows[i].end != STACK_NOT_WALKED)
			VECTOR_PUSH(&namer->recording->endings,
				    { stack, rows[i].end, rows[i].count });
	}
	if (count)
		profile_add_samples(namer->profile, samples, count, ids);
	for (size_t i = first, added = 0; i < end && (namer->profile->detail & DETAIL_TIMES); i++)
		VECTOR_PUSH(&map->rows, rows[i].count ? ids[added++] : NOT_GATHERED);
}

/* Each table is freed as soon as it has served, for its memory is wanted by the next. */
void gather_sums(struct gatherer *gatherer)
{
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		struct counter *counter = gatherer->counters[i];

		if (!counter)
			continue;
		hash_index_free(&counter->locations.index);
		hash_index_free(&counter->stacks.index);
		hash_index_free(&counter->rows.index);
		namer_ask(&gatherer->namer, counter->rows.items, counter->rows.count,
			  sizeof(struct counted_row),
			  VECTOR_EXTEND(&gatherer->maps[i].leaves, counter->rows.count));
	}
	gatherer_update(gatherer);
	namer_resolve(&gatherer->namer);
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		struct counter *counter = gatherer->counters[i];
		struct counter_map *map = &gatherer->maps[i];

		if (!counter)
			continue;
		sum_stacks(&gatherer->namer, counter, map);
		set_free(&counter->stacks);
		for (size_t row = 0; row < counter->rows.count; row += SET_GROUP)
			sum_rows(gatherer, counter->rows.items, map, row,
				 MIN(row + SET_GROUP, counter->rows.count));
		set_free(&counter->rows);
		vector_free(&map->stacks);
	}
	gather_moments(gatherer);
	for (size_t i = 0; i < gatherer->namer.jobs; i++)
		counter_destroy(TAKE(gatherer->counters[i]));
}
