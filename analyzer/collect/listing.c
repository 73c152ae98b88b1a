#include "analyzer/collect/listing.h"

#include "base/sort.h"

static void list_stacks(const struct namer *namer, const struct counter *counter,
			struct counter_map *map)
{
	stack_table *stacks = &namer->profile->stacks;

	map->stacks.count = 0;

	stack_id *mapped = VECTOR_EXTEND(&map->stacks, counter->stacks.count);

	mapped[0] = 0;
	for (size_t i = 1; i < counter->stacks.count; i++) {
		struct profile_stack raw = counter->stacks.items[i];
		const struct named_frame *next =
			&namer->frames.items[map->locations.items[raw.frame]];
		stack_id stack = mapped[raw.caller];

		do {
			stack = stack_table_append(stacks, stack, next->frame);
		} while (!next++->is_last);
		mapped[i] = stack;
	}
}

void gather_listing(struct gatherer *gatherer)
{
	struct profile *profile = gatherer->namer.profile;

	gatherer_update(gatherer);
	namer_resolve(&gatherer->namer);
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		const struct counter *counter = gatherer->counters[i];
		struct counter_map *map = &gatherer->maps[i];

		if (!counter)
			continue;
		list_stacks(&gatherer->namer, counter, map);
		map->rows.count = 0;
		VECTOR_EACH(row, &counter->rows) {
			stack_id stack = map->stacks.items[row->callers];
			location_name leaf =
				map->locations.items[counter->stacks.items[row->callers].frame];

			VECTOR_PUSH(&map->rows, (uint32_t)profile->samples.count);
			VECTOR_PUSH(&profile->samples, gather_row(gatherer, row, stack, leaf));
		}
	}
	gather_moments(gatherer);
	for (size_t i = 0; i < gatherer->namer.jobs; i++)
		if (gatherer->counters[i])
			counter_forget_samples(gatherer->counters[i]);
}

/* Drops the stacks that no sample has. */
static void compact_stacks(struct profile *profile)
{
	struct profile_stack *stacks = profile->stacks.items;
	AUTO_FREE stack_id *moved = xcalloc(profile->stacks.count, sizeof(*moved));
	stack_id kept = 1;

	VECTOR_EACH(sample, &profile->samples)
		for (stack_id stack = sample->stack; stack && !moved[stack];
		     stack = stacks[stack].caller)
			moved[stack] = 1;
	for (size_t i = 1; i < profile->stacks.count; i++) {
		if (!moved[i])
			continue;
		stacks[kept] = (struct profile_stack){ moved[stacks[i].caller], stacks[i].frame };
		moved[i] = kept++;
	}
	profile->stacks.count = kept;
	VECTOR_EACH(sample, &profile->samples)
		sample->stack = moved[sample->stack];
}

/* Appends the moments from `first` to `end`, each with a row of its own. */
static void copy_moments(struct profile *into, const struct profile *from, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		struct profile_moment moment = from->moments.items[i];

		VECTOR_PUSH(&into->samples, from->samples.items[moment.sample]);
		moment.sample = (uint32_t)into->samples.count - 1;
		profile_add_moment(into, moment,
				   from->fields.count ? &from->fields.items[moment.fields] : NULL);
	}
}

bool offer_moments(struct profile *profile, const struct moment_listener *listener, uint64_t until)
{
	size_t count = profile->moments.count;
	AUTO_PROFILE struct profile later = { .detail = profile->detail };

	VECTOR_SORT_BY_KEY(&profile->moments);
	while (profile->moments.count && until != UINT64_MAX &&
	       VECTOR_LAST(&profile->moments).time >= until)
		profile->moments.count--;
	copy_moments(&later, profile, profile->moments.count, count);

	bool goes_on = listener->take(listener->context, profile);

	profile_clear_samples(profile);
	copy_moments(profile, &later, 0, later.moments.count);
	compact_stacks(profile);
	return goes_on;
}
