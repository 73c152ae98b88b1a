#include "analyzer/collect/gather.h"

#include <stdio.h>

#include "analyzer/collect/description.h"
#include "base/sort.h"

enum {
	NOT_YET = UINT32_MAX
};

/* For each item of one counter that has been gathered, what it became. */
struct counter_map {
	VECTOR(location_name) locations, leaves; /* of the callers, and of the rows */
	VECTOR(stack_id) stacks;
	VECTOR(uint32_t) rows;
};

static void counter_map_free(struct counter_map *map)
{
	vector_free(&map->locations);
	vector_free(&map->leaves);
	vector_free(&map->stacks);
	vector_free(&map->rows);
}

void gatherer_free(struct gatherer *gatherer)
{
	for (size_t i = 0; i < gatherer->namer.jobs; i++)
		counter_destroy(gatherer->counters[i]);
	free(gatherer->counters);
	VECTOR_EACH(map, &gatherer->maps)
		counter_map_free(map);
	vector_free(&gatherer->maps);
	vector_free(&gatherer->events);
	vector_free(&gatherer->threads);
	namer_free(&gatherer->namer);
}

static uint32_t gather_event(struct gatherer *gatherer, uint32_t index)
{
	const struct perf_header *header = &gatherer->namer.recording->facts.header;
	uint32_t *event = &gatherer->events.items[index];

	if (*event == NOT_YET)
		*event = describe_event(gatherer->namer.profile, header,
					header->events.items[index]);
	return *event;
}

static void gather_events_and_binaries(struct gatherer *gatherer)
{
	struct recording *recording = gatherer->namer.recording;
	const struct perf_header *header = &recording->facts.header;
	const struct binary_table *table = &gatherer->history->binaries;

	for (uint32_t i = (uint32_t)gatherer->events.count; i < header->events.count; i++) {
		VECTOR_PUSH(&gatherer->events, NOT_YET);
		if (!perf_event_is_dummy(header->events.items[i]))
			gather_event(gatherer, i);
	}
	for (size_t i = recording->binaries.count; i < table->binaries.count; i++) {
		VECTOR_PUSH(&recording->binaries, { table->binaries.items[i] });
		if (binary_identity(table->binaries.items[i])->kind == BINARY_KERNEL)
			recording->kernel = table->binaries.items[i];
	}
}

thread_id gather_thread(struct gatherer *gatherer, uint32_t index)
{
	while (gatherer->threads.count <= index)
		VECTOR_PUSH(&gatherer->threads, NOT_YET);
	if (gatherer->threads.items[index] == NOT_YET) {
		struct history_thread thread = gatherer->history->threads.items[index];
		char nameless[16];

		snprintf(nameless, sizeof(nameless), ":%d", thread.tid);
		gatherer->threads.items[index] = profile_add_thread(
			gatherer->namer.profile,
			thread.comm ? string_pool_text(&gatherer->history->comms, thread.comm)
				    : nameless,
			thread.pid, thread.tid);
	}
	return gatherer->threads.items[index];
}

enum {
	LOOK_AHEAD = 16
};

ALWAYS_INLINE stack_id add_location(const struct gatherer *gatherer, stack_id stack,
				    location_name name)
{
	struct profile *profile = gatherer->namer.profile;

	for (const struct named_frame *next = &gatherer->namer.frames.items[name];; next++) {
		if (gatherer->only_lists) {
			VECTOR_PUSH(&profile->stacks, { stack, next->frame });
			stack = (stack_id)profile->stacks.count - 1;
		} else {
			stack = profile_add_stack(profile, stack, next->frame);
		}
		if (next->is_last)
			return stack;
	}
}

ALWAYS_INLINE void prefetch_location(const struct gatherer *gatherer, stack_id stack,
				     location_name name)
{
	if (!gatherer->only_lists)
		stack_table_prefetch(&gatherer->namer.profile->stacks, stack,
				     gatherer->namer.frames.items[name].frame);
}

static void gather_stacks(struct gatherer *gatherer, const struct counter *counter,
			  struct counter_map *map)
{
	const struct profile_stack *raw = counter->stacks.items;
	const location_name *names = map->locations.items;
	size_t first = MAX(map->stacks.count, 1), count = counter->stacks.count;

	VECTOR_EXTEND(&map->stacks, count - map->stacks.count);

	stack_id *mapped = map->stacks.items;

	mapped[0] = 0;
	for (size_t i = first; i < count; i++) {
		if (i + 2 * LOOK_AHEAD < count) {
			const struct profile_stack *soon = &raw[i + LOOK_AHEAD];

			__builtin_prefetch(&mapped[raw[i + 2 * LOOK_AHEAD].caller]);
			if (soon->caller < i)
				prefetch_location(gatherer, mapped[soon->caller],
						  names[soon->frame]);
		}
		mapped[i] = add_location(gatherer, mapped[raw[i].caller], names[raw[i].frame]);
	}
}

static void note_for_health(struct gatherer *gatherer, const struct counted_row *row,
			    stack_id stack, location_name leaf)
{
	const struct namer *namer = &gatherer->namer;
	struct recording *recording = namer->recording;

	if (row->leaf.binary) {
		struct recorded_binary *hit = &recording->binaries.items[row->leaf.binary - 1];

		hit->samples += row->count;
		if (!namer->profile->frames.items[namer->frames.items[leaf].frame].symbol)
			hit->unnamed_samples += row->count;
	}
	if (row->end != STACK_NOT_WALKED)
		VECTOR_PUSH(&recording->endings, { stack, row->end, row->count });
}

/* Moves the counts of at most SET_GROUP rows into the profile. */
static void gather_rows(struct gatherer *gatherer, struct counter *counter, struct counter_map *map,
			size_t first, size_t end)
{
	struct profile *profile = gatherer->namer.profile;
	struct counted_row *rows = counter->rows.items;
	struct profile_sample samples[SET_GROUP];
	uint32_t ids[SET_GROUP];
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		prefetch_location(gatherer, map->stacks.items[rows[i].callers],
				  map->leaves.items[i]);
	for (size_t i = first; i < end; i++) {
		if (!rows[i].count)
			continue;
		samples[count++] = (struct profile_sample){
			gather_event(gatherer, rows[i].event),
			gather_thread(gatherer, rows[i].thread),
			add_location(gatherer, map->stacks.items[rows[i].callers],
				     map->leaves.items[i]),
			rows[i].cpu,
			rows[i].count,
			rows[i].period,
		};
	}
	for (size_t i = 0; i < count && gatherer->only_lists; i++) {
		ids[i] = (uint32_t)profile->samples.count;
		VECTOR_PUSH(&profile->samples, samples[i]);
	}
	if (count && !gatherer->only_lists)
		profile_add_samples(profile, samples, count, ids);
	for (size_t i = first, added = 0; i < end; i++) {
		/* Stitching can empty a new row, and then no moment refers to it. */
		if (i == map->rows.count && (profile->detail & DETAIL_TIMES))
			VECTOR_PUSH(&map->rows, rows[i].count ? ids[added] : NOT_YET);
		if (!rows[i].count)
			continue;

		struct profile_event *event = &profile->events.items[samples[added].event];

		event->samples += rows[i].count;
		event->period = saturating_add(event->period, rows[i].period);
		note_for_health(gatherer, &rows[i], samples[added++].stack, map->leaves.items[i]);
		rows[i].count = rows[i].period = 0;
	}
}

/* The moments of one job, which are next to each other in one counter. */
struct moment_run {
	uint64_t job;
	size_t counter, first, end;
};

static void gather_moments(struct gatherer *gatherer)
{
	struct profile *profile = gatherer->namer.profile;
	AUTO_VECTOR VECTOR(struct moment_run) runs = { 0 };

	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		const struct counter *counter = gatherer->counters[i];

		for (size_t k = 0; counter && k < counter->moments.count; k++) {
			if (!k || counter->moments.items[k].job != VECTOR_LAST(&runs).job)
				VECTOR_PUSH(&runs, { counter->moments.items[k].job, i, k, k });
			VECTOR_LAST(&runs).end++;
		}
	}
	VECTOR_SORT_BY_KEY(&runs);
	VECTOR_EACH(run, &runs) {
		const struct counter *counter = gatherer->counters[run->counter];
		const uint32_t *rows = gatherer->maps.items[run->counter].rows.items;

		for (size_t k = run->first; k < run->end; k++) {
			struct counted_moment moment = counter->moments.items[k];

			profile_add_moment(profile,
					   (struct profile_moment){ moment.time, moment.period,
								    rows[moment.row] },
					   counter->fields.count ? &counter->fields.items[k]
								 : NULL);
		}
	}
}

static void add_bad_samples(struct bad_samples *total, struct bad_samples more)
{
	if (more.count)
		total->first_offset = total->count ? MIN(total->first_offset, more.first_offset)
						   : more.first_offset;
	total->count += more.count;
}

#define NAME_NEW(namer, table, ids)                                                                \
	do {                                                                                       \
		size_t known = (ids)->count, more = (table)->count - known;                        \
		if (more)                                                                          \
			namer_ask(namer, &(table)->items[known], more, sizeof(*(table)->items),    \
				  VECTOR_EXTEND(ids, more));                                       \
	} while (0)

static void name_locations(struct gatherer *gatherer, bool is_end)
{
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		struct counter *counter = gatherer->counters[i];

		if (i == gatherer->maps.count)
			VECTOR_PUSH(&gatherer->maps, { 0 });
		if (!counter)
			continue;
		/* Their memory is better used by what comes next. */
		if (is_end) {
			hash_index_free(&counter->locations.index);
			hash_index_free(&counter->stacks.index);
			hash_index_free(&counter->rows.index);
		}
		NAME_NEW(&gatherer->namer, &counter->locations, &gatherer->maps.items[i].locations);
		NAME_NEW(&gatherer->namer, &counter->rows, &gatherer->maps.items[i].leaves);
	}
	namer_resolve(&gatherer->namer);
}

static void gather_counters(struct gatherer *gatherer, bool is_end)
{
	struct recording *recording = gatherer->namer.recording;

	gather_events_and_binaries(gatherer);
	name_locations(gatherer, is_end);
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		struct counter *counter = gatherer->counters[i];
		struct counter_map *map = &gatherer->maps.items[i];

		if (!counter)
			continue;
		gather_stacks(gatherer, counter, map);
		for (size_t row = is_end ? 0 : map->rows.count; row < counter->rows.count;
		     row += SET_GROUP)
			gather_rows(gatherer, counter, map, row,
				    MIN(row + SET_GROUP, counter->rows.count));
		if (is_end) {
			add_bad_samples(&recording->bad_chains, counter->bad_chains);
			add_bad_samples(&recording->short_samples, counter->short_samples);
			set_free(&counter->stacks);
			set_free(&counter->rows);
			vector_free(&map->stacks);
		}
	}
	gather_moments(gatherer);
	for (size_t i = 0; i < gatherer->namer.jobs; i++) {
		if (is_end)
			counter_destroy(TAKE(gatherer->counters[i]));
		else if (gatherer->counters[i])
			counter_forget_moments(gatherer->counters[i]);
	}
}

void gather(struct gatherer *gatherer)
{
	gather_counters(gatherer, false);
}

void gather_at_end(struct gatherer *gatherer)
{
	gather_counters(gatherer, true);
}
