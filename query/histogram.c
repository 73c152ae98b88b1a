#include "query/histogram.h"

#include "profile/branches.h"
#include "profile/labels.h"
#include "query/events.h"
#include "query/fields.h"

/* A tuple is an array of these, one for each key, interned by its bytes: so there is no padding. */
struct tuple_item {
	uint64_t type, number;
	union {
		const char *text;
		uint64_t whole_word;
	};
};

/* The keys of the other half have no value in it. */
static string_id add_tuple(struct histogram *histogram, struct key_subject subject)
{
	const struct key_list *keys = &histogram->options.keys;
	struct tuple_item items[MOST_KEYS];

	memset(items, 0, keys->count * sizeof(*items));
	for (size_t i = 0; i < keys->count; i++) {
		if (!(keys->items[i].kind->flags & KEY_OF_FRAME) != !subject.frame)
			continue;

		struct typed_value value = key_value(&keys->items[i], &subject);

		items[i].type = value.type;
		items[i].text = value.text;
		/* One name can stand for several numbers, as an address does from boot to boot. */
		items[i].number = value.type == TYPE_NAMED ? 0 : value.number;
	}
	return string_pool_add_bytes(&histogram->tuples, (const char *)items,
				     keys->count * sizeof(*items));
}

struct typed_value tuple_value(const struct histogram *histogram, string_id tuple, size_t index)
{
	struct tuple_item item;

	memcpy(&item, string_pool_text(&histogram->tuples, tuple) + index * sizeof(item),
	       sizeof(item));
	return (struct typed_value){ item.type, item.text, item.number };
}

struct typed_value row_value(const struct histogram *histogram, const struct histogram_row *row,
			     size_t index)
{
	bool of_frame = histogram->options.keys.items[index].kind->flags & KEY_OF_FRAME;

	return tuple_value(histogram, of_frame ? row->site : row_context(histogram, row)->tuple,
			   index);
}

/*
 * A marker is in no binary and at no level. It has a site only if it has a self cost, for want of
 * any code, or if it ends stacks and rows are named: "[blocked]" then has the total of all waits.
 */
static void find_sites(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	bool totals = histogram->options.totals;
	bool shows_markers = totals && key_list_has_any(&histogram->options.keys, KEY_NAMES_CODE);
	AUTO_FREE bool *sampled = xcalloc(profile->frames.count, sizeof(*sampled));

	VECTOR_EACH(row, &profile->rows) {
		sampled[self_frame(profile, row->stack)] = true;
		sampled[profile->stacks.items[row->stack].frame] |= shows_markers;
	}
	histogram->site_of_frame = xcalloc(profile->frames.count, sizeof(uint32_t));
	for (size_t i = 0; i < profile->frames.count; i++) {
		struct key_subject subject = { &histogram->reader,
					       .frame = &profile->frames.items[i] };
		bool counted = sampled[i] || (totals && !(subject.frame->flags & FRAME_MARKER));

		histogram->site_of_frame[i] = counted ? add_tuple(histogram, subject) : NO_GROUP;
	}
}

/* By stack: the name of the innermost function that matches, or 0. */
static string_id *find_parents(const struct profile *profile, const pattern_list *patterns)
{
	AUTO_FREE string_id *matching = xcalloc(profile->functions.count, sizeof(*matching));
	string_id *parents = xcalloc(profile->stacks.count, sizeof(*parents));

	for (size_t i = 1; i < profile->functions.count; i++) {
		string_id name = profile->functions.items[i].name;

		if (pattern_list_matches(patterns, profile_text(profile, name)))
			matching[i] = name;
	}
	for (stack_id stack = 1; stack < profile->stacks.count; stack++)
		parents[stack] = matching[profile_leaf(profile, stack)->function]
					 ?: parents[profile->stacks.items[stack].caller];
	return parents;
}

static string_id state_of(const struct profile *profile, stack_id stack)
{
	return self_stack(profile, stack) == stack
		       ? 0
		       : profile->functions.items[profile_leaf(profile, stack)->function].name;
}

/* All that a row's context depends on. Neighbouring rows mostly agree in it. */
struct context_source {
	uint32_t event, thread, attributes, parent, state, branch_source;
};

static void find_contexts(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	const struct histogram_options *options = &histogram->options;
	bool has_states = !options->totals && key_list_has_any(&options->keys, KEY_NAMES_CODE);
	AUTO_FREE string_id *parents = key_list_has_any(&options->keys, KEY_OF_STACK)
					       ? find_parents(profile, options->parents)
					       : NULL;
	struct context_source last = { UINT32_MAX };
	uint32_t context = NO_GROUP;

	histogram->context_of_row = xcalloc(profile->rows.count, sizeof(uint32_t));
	VECTOR_EACH(row, &profile->rows) {
		struct context_source source = { row->event,
						 row->thread,
						 row->attributes,
						 parents ? parents[row->stack] : 0,
						 has_states ? state_of(profile, row->stack) : 0,
						 earlier_address(profile, row->stack) };

		if (options->only_with_parent && !source.parent) {
			context = NO_GROUP;
		} else if (memcmp(&source, &last, sizeof(last)) != 0) {
			struct key_subject subject = { &histogram->reader, row, NULL,
						       source.parent };
			struct row_context found = { row->event, add_tuple(histogram, subject),
						     source.state };

			context = SET_ADD(&histogram->contexts, &found);
		}
		last = source;
		histogram->context_of_row[row - profile->rows.items] = context;
	}
}

static void fill_tree(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	const struct key_list *keys = &histogram->options.keys;
	AUTO_VECTOR name_list fields = { 0 };

	for (size_t i = 0; i < keys->count && !histogram->options.side_by_side; i++)
		if (key_means_field(&keys->items[i], profile))
			VECTOR_PUSH(&fields, (char *)keys->items[i].name);

	/* An event that has none of the fields would only fill a row with nothing. */
	AUTO_FREE bool *is_asked_about = events_asked_about(profile, &fields, false);

	VECTOR_RESERVE(&histogram->tree.entries, profile->rows.count + 1);
	VECTOR_EACH(row, &profile->rows) {
		uint32_t *context = &histogram->context_of_row[row - profile->rows.items];

		if (!is_asked_about[row->event])
			*context = NO_GROUP;
		if (*context == NO_GROUP)
			continue;
		cost_add(&histogram->counted[row->event], row->cost);
		call_tree_add(&histogram->tree, *context, row->stack, row->cost);
	}
	call_tree_seal(&histogram->tree);
}

/* Events that cannot be added up are ranked together by their numbers of samples. */
static void find_wholes(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	bool adds_events = histogram->is_one_table && !histogram->options.side_by_side;
	struct cost all = { 0 };

	for (size_t i = 0; i < profile->events.count; i++) {
		histogram->wholes[i] = histogram->options.relative ? histogram->counted[i]
								   : profile->events.items[i].whole;
		cost_add(&all, histogram->wholes[i]);
	}
	for (size_t i = 0; i < profile->events.count && adds_events; i++)
		histogram->wholes[i] = all;
	if (adds_events && !events_add_up(profile))
		histogram->options.weight = VALUE_SAMPLES;
}

struct self_and_total *histogram_new_costs(struct histogram *histogram)
{
	size_t size = histogram->columns * sizeof(struct self_and_total);

	return memset(arena_alloc(&histogram->costs, size), 0, size);
}

static void add_rows(struct histogram *histogram)
{
	AUTO_VECTOR group_costs sums = call_tree_sum(&histogram->tree, histogram_sites(histogram),
						     histogram->options.totals);
	AUTO_SET SET(struct joined_row {
		uint32_t context, site;
		struct self_and_total *costs;
	}) joined = { 0 };

	VECTOR_EACH(sum, &sums) {
		struct joined_row own = { sum->context, sum->group }, *row = &own;
		struct row_context context = histogram->contexts.items[sum->context];
		size_t column = 0;

		if (histogram->options.side_by_side) {
			column = context.event;
			context.event = histogram->profile->rows.items[0].event;
			own.context = SET_ADD(&histogram->contexts, &context);
			row = SET_ENTRY(&joined, &own, costs);
		}
		if (!row->costs) {
			row->costs = histogram_new_costs(histogram);
			VECTOR_PUSH(&histogram->rows, { row->context, row->site, row->costs });
		}
		row->costs[column] = sum->cost;
	}
}

void histogram_build(struct histogram *histogram, const struct profile *profile,
		     const struct histogram_options *options)
{
	*histogram = (struct histogram){
		profile,
		*options,
		.columns = options->side_by_side ? MAX(profile->events.count, 1) : 1,
		.is_one_table = options->side_by_side || key_list_has(&options->keys, "event"),
		.counted = xcalloc(profile->events.count, sizeof(struct cost)),
		.wholes = xcalloc(profile->events.count, sizeof(struct cost)),
		.tree = { profile },
		.reader = { profile },
	};
	find_sites(histogram);
	find_contexts(histogram);
	fill_tree(histogram);
	find_wholes(histogram);
	add_rows(histogram);
	histogram_sort(histogram);
}

void histogram_free(struct histogram *histogram)
{
	vector_free(&histogram->rows);
	free(histogram->counted);
	free(histogram->wholes);
	set_free(&histogram->contexts);
	free(histogram->context_of_row);
	free(histogram->site_of_frame);
	call_tree_free(&histogram->tree);
	string_pool_free(&histogram->tuples);
	key_reader_free(&histogram->reader);
	arena_free(&histogram->costs);
	*histogram = (struct histogram){ 0 };
}

double histogram_percent(const struct histogram *histogram, uint32_t event, struct cost cost)
{
	enum value_kind weight = histogram->options.weight;

	return percent_of(cost.values[weight], histogram->wholes[event].values[weight]);
}

double largest_percent(const struct histogram *histogram, const struct histogram_row *row,
		       const struct self_and_total *costs)
{
	double largest = 0;

	for (size_t i = 0; i < histogram->columns; i++) {
		double percent = histogram_percent(histogram, column_event(histogram, row, i),
						   histogram->options.totals ? costs[i].total
									     : costs[i].self);

		largest = MAX(largest, percent);
	}
	return largest;
}
