#include "analyzer/ingest/collect/worker_rows.h"

void worker_slice_free(struct worker_slice *slice)
{
	vector_free(&slice->locations);
	vector_free(&slice->threads);
	vector_free(&slice->leaf_names);
	vector_free(&slice->rows);
	set_free(&slice->totals);
	*slice = (struct worker_slice){ 0 };
}

void worker_slice_list_locations(struct worker_slice *slice)
{
	struct aggregator *aggregator = slice->aggregator;

	/* Without callers, few rows have the same leaf, so a search for those would not pay. */
	if (aggregator->rules->lists_samples || aggregator->stacks.count > 1)
		aggregator_list_leaves(aggregator);
	if (!aggregator->rules->lists_samples) {
		hash_index_free(&aggregator->locator.locations.index);
		hash_index_free(&aggregator->rows.index);
	}
}

void worker_slice_ask_names(struct worker_slice *slice, struct namer *namer)
{
	const struct aggregator *aggregator = slice->aggregator;
	size_t known = slice->locations.count, more = aggregator->locator.locations.count - known;

	if (more)
		namer_ask(namer, &aggregator->locator.locations.items[known], more,
			  sizeof(struct location), VECTOR_EXTEND(&slice->locations, more));
	slice->leaf_names.count = 0;
	VECTOR_EXTEND(&slice->leaf_names, aggregator->rows.count);
	if (!aggregator->leaves.count)
		namer_ask(namer, aggregator->rows.items, aggregator->rows.count,
			  sizeof(struct counted_row), slice->leaf_names.items);
}

static size_t frames_in(const struct namer *namer, location_name name)
{
	size_t count = 1;

	while (!namer->frames.items[name + count - 1].is_last)
		count++;
	return count;
}

static void add_to_totals(struct worker_slice *slice, const struct counted_row *row,
			  location_name leaf)
{
	struct binary_total sought = { row->event, row->leaf.binary };
	struct binary_total *total = SET_ENTRY(&slice->totals, &sought, cost);

	cost_add(&total->cost, row->cost);
	total->unnamed_samples +=
		slice->namer->frames.items[leaf].has_symbol ? 0 : row->cost.samples;
}

enum {
	MOST_RECENT_ROWS = 1 << 15,
	KEY_AFTER_LEAF = offsetof(struct counted_row, cost) - offsetof(struct counted_row, callers)
};

struct recent_row {
	uint8_t key_after_leaf[KEY_AFTER_LEAF];
	location_name leaf;
	uint32_t merged_plus_one;
};

/*
 * The slice's row for an earlier one that differs only in where in a function it was taken, or else
 * `next`. It may miss one, which costs only time.
 */
static uint32_t merge_row(struct recent_row *recent, size_t slots, const struct counted_row *row,
			  location_name leaf, uint32_t next)
{
	struct recent_row *slot =
		&recent[(hash_key(&row->callers, KEY_AFTER_LEAF) + leaf) & (slots - 1)];

	if (!slot->merged_plus_one || slot->leaf != leaf ||
	    memcmp(slot->key_after_leaf, &row->callers, KEY_AFTER_LEAF) != 0) {
		*slot = (struct recent_row){ .leaf = leaf, next + 1 };
		memcpy(slot->key_after_leaf, &row->callers, KEY_AFTER_LEAF);
	}
	return slot->merged_plus_one - 1;
}

enum {
	NO_ROW = UINT32_MAX
};

void worker_slice_measure(struct worker_slice *slice)
{
	const struct aggregator *aggregator = slice->aggregator;
	const bool lists_samples = aggregator->rules->lists_samples;
	size_t slots = 1;

	while (!lists_samples && slots < MIN(aggregator->rows.count, MOST_RECENT_ROWS))
		slots *= 2;

	AUTO_FREE struct recent_row *recent = xcalloc(slots, sizeof(*recent));
	struct slice_bounds size = { aggregator->stacks.count - 1 };

	if (slice->namer->profile->detail & DETAIL_INLINES) {
		AUTO_FREE uint32_t *inlined = xcalloc(slice->locations.count, sizeof(*inlined));

		for (size_t i = 0; i < slice->locations.count; i++)
			inlined[i] =
				(uint32_t)frames_in(slice->namer, slice->locations.items[i]) - 1;
		for (size_t i = 1; i < aggregator->stacks.count; i++)
			size.stacks += inlined[aggregator->stacks.items[i].location];
	}
	VECTOR_EACH(bridge, &aggregator->bridges)
		for (size_t i = 0; i < bridge->count; i++)
			size.stacks += frames_in(slice->namer,
						 slice->locations.items[bridge->locations[i]]);
	set_free(&slice->totals);
	slice->rows.count = 0;

	uint32_t *merged = VECTOR_EXTEND(&slice->rows, aggregator->rows.count);

	for (size_t i = 0; i < aggregator->rows.count; i++) {
		const struct counted_row *row = &aggregator->rows.items[i];

		/* Stitching can empty a row, and then no sample refers to it. */
		merged[i] = NO_ROW;
		if (!row->cost.samples)
			continue;
		if (aggregator->leaves.count)
			slice->leaf_names.items[i] =
				slice->locations.items[aggregator->leaves.items[i]];
		add_to_totals(slice, row, slice->leaf_names.items[i]);

		merged[i] = lists_samples
				    ? (uint32_t)size.rows
				    : merge_row(recent, slots, row, slice->leaf_names.items[i],
						(uint32_t)size.rows);
		if (merged[i] == size.rows) {
			size.rows++;
			size.stacks += frames_in(slice->namer, slice->leaf_names.items[i]);
		}
	}
	slice->size = size;
}

enum {
	RECENT_LEAVES = 4096
};

/* A raw stack is read only once, so what it became can take its room. There may be millions. */
union raw_or_named {
	struct raw_stack raw;
	stack_id named;
};

struct filler {
	struct profile_stack *stacks; /* the profile's */
	stack_id next_stack;
	size_t next_row;
	const struct named_frame *frames;
	const location_name *names;
	union raw_or_named *callers;
	struct bridge *bridges; /* one that has been put has no locations left */
	uint8_t *ends;		/* by row of the slice, or NULL */
	/* Threads often run the same code, and duplicates are slow to merge later. */
	struct recent_leaf {
		stack_id caller;
		location_name name;
		stack_id stack;
	} * leaves;
};

/* Returns the stack of the location's innermost frame. */
ALWAYS_INLINE stack_id put_location(struct filler *filler, stack_id caller, location_name name)
{
	do {
		filler->stacks[filler->next_stack] =
			(struct profile_stack){ caller, filler->frames[name].frame };
		caller = filler->next_stack++;
	} while (!filler->frames[name++].is_last);
	return caller;
}

ALWAYS_INLINE stack_id put_leaf(struct filler *filler, stack_id caller, location_name name)
{
	struct recent_leaf *recent =
		&filler->leaves[(hash_mix((uint64_t)caller << 32, name) >> 32) % RECENT_LEAVES];

	if (!recent->stack || recent->caller != caller || recent->name != name)
		*recent = (struct recent_leaf){ caller, name, put_location(filler, caller, name) };
	return recent->stack;
}

static stack_id put_bridge(struct filler *filler, struct bridge *bridge)
{
	stack_id stack =
		bridge->count ? filler->callers[bridge->caller].named : (stack_id)bridge->caller;

	for (size_t i = 0; i < bridge->count; i++)
		stack = put_location(filler, stack, filler->names[bridge->locations[i]]);
	*bridge = (struct bridge){ (raw_stack_id)stack };
	return stack;
}

ALWAYS_INLINE stack_id put_callers(struct filler *filler, raw_stack_id callers)
{
	return UNLIKELY(callers & IS_BRIDGE)
		       ? put_bridge(filler, &filler->bridges[callers - IS_BRIDGE])
		       : filler->callers[callers].named;
}

/* Whether the stacks up to `last` are enough for put_callers(). */
ALWAYS_INLINE bool can_put(const struct filler *filler, raw_stack_id callers, size_t last)
{
	const struct bridge *bridge =
		callers & IS_BRIDGE ? &filler->bridges[callers - IS_BRIDGE] : NULL;

	return bridge ? !bridge->count || bridge->caller <= last : callers <= last;
}

ALWAYS_INLINE void put_row(const struct worker_slice *slice, struct filler *filler, size_t index)
{
	const struct counted_row *counted = &slice->aggregator->rows.items[index];
	struct profile_row *rows = slice->namer->profile->rows.items + slice->start.rows;
	uint32_t row = slice->rows.items[index];

	if (row < filler->next_row) {
		cost_add(&rows[row].cost, counted->cost);
	} else if (row != NO_ROW) {
		filler->next_row++;
		if (filler->ends)
			filler->ends[row] = (uint8_t)counted->end;
		rows[row] = (struct profile_row){
			slice->events[counted->event],
			slice->threads.items[counted->thread],
			put_leaf(filler, put_callers(filler, counted->callers),
				 slice->leaf_names.items[index]),
			slice->aggregator->attributes.gathered.items[counted->attributes],
			counted->cost,
		};
	}
}

void worker_slice_fill(struct worker_slice *slice)
{
	struct aggregator *aggregator = slice->aggregator;
	union raw_or_named *callers = (void *)aggregator->stacks.items;
	const struct counted_row *rows = aggregator->rows.items;
	AUTO_FREE struct recent_leaf *leaves = xcalloc(RECENT_LEAVES, sizeof(*leaves));
	uint8_t *ends = slice->namer->recording->row_ends.items;
	struct filler filler = { slice->namer->profile->stacks.items,
				 (stack_id)slice->start.stacks,
				 .frames = slice->namer->frames.items,
				 .names = slice->locations.items,
				 .callers = callers,
				 .bridges = aggregator->bridges.items,
				 .ends = ends ? ends + slice->start.rows : NULL,
				 .leaves = leaves };

	for (size_t i = 0, row = 0, count = aggregator->stacks.count; i < count; i++) {
		struct raw_stack raw = callers[i].raw;

		__builtin_prefetch(
			&callers[callers[MIN(i + LOOK_AHEAD, count - 1)].raw.caller & ~IS_BRIDGE]);
		if (i)
			callers[i].named = put_location(&filler, put_callers(&filler, raw.caller),
							filler.names[raw.location]);
		/* Rows came in the same order, so most leaves can directly follow their callers. */
		for (; row < aggregator->rows.count && can_put(&filler, rows[row].callers, i);
		     row++)
			put_row(slice, &filler, row);
	}
	/* What is left over has no rows, and so counts for nothing. */
	memset(&filler.stacks[filler.next_stack], 0,
	       (slice->start.stacks + slice->size.stacks - filler.next_stack) *
		       sizeof(*filler.stacks));
	if (!aggregator->rules->lists_samples) {
		set_free(&aggregator->stacks);
		set_free(&aggregator->rows);
	}
}
