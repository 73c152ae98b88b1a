#include "analyzer/compare/paths.h"

#include "base/parallel.h"

enum {
	LONGEST_EXTENSION = 256
};

struct subtree {
	float cost; /* a share of the change needs no more digits */
	uint32_t size;
};

/* One place in one run's tree where the path so far is. */
struct occurrence {
	uint32_t run;
	stack_id outer, inner;
	double cost; /* negative in the base */
};
typedef VECTOR(struct occurrence) occurrences;

struct search {
	const struct comparison *comparison;
	const struct call_path *paths;
	size_t count;
	uint32_t *path_of[MEASURE_COUNT]; /* by item, plus one */
	bool wants_totals;
	struct subtree **subtrees; /* by run and stack */
	occurrences *found;	   /* by run and path */
	double *sums;		   /* by item; zero between uses */
};

static void find_totals(struct search *search, uint32_t index, struct subtree *subtrees)
{
	const struct run *run = &search->comparison->runs.items[index];
	const struct profile *profile = &run->profile;
	AUTO_FREE stack_id *inside_until = xcalloc(search->count, sizeof(*inside_until));

	for (size_t i = profile->stacks.count - 1; i > 0; i--) {
		struct subtree *caller = &subtrees[profile->stacks.items[i].caller];

		caller->cost += subtrees[i].cost;
		caller->size += ++subtrees[i].size;
	}
	for (stack_id i = 1; i < profile->stacks.count; i++) {
		uint32_t path = search->path_of[MEASURE_TOTAL][item_at(run, i)];

		if (path && i >= inside_until[path - 1]) {
			inside_until[path - 1] = i + subtrees[i].size;
			VECTOR_PUSH(&search->found[index * search->count + path - 1],
				    { index, i, i, subtrees[i].cost });
		}
	}
}

static void find_in_run(void *context, size_t index, UNUSED unsigned worker)
{
	struct search *search = context;
	const struct run *run = &search->comparison->runs.items[index];
	double weight = gauge_run_weight(&search->comparison->gauge, index);
	struct subtree *subtrees =
		search->wants_totals ? xcalloc(run->profile.stacks.count, sizeof(*subtrees)) : NULL;

	VECTOR_EACH(sample, &run->profile.samples) {
		item_id item = item_at(run, sample->stack);
		uint32_t path = search->path_of[MEASURE_SELF][item];
		double cost =
			search->comparison->omissions[item] ? 0 : (double)sample->period * weight;

		if (path)
			VECTOR_PUSH(&search->found[index * search->count + path - 1],
				    { (uint32_t)index, sample->stack, sample->stack, cost });
		if (subtrees)
			subtrees[sample->stack].cost += (float)cost;
	}
	if (subtrees)
		find_totals(search, (uint32_t)index, subtrees);
	search->subtrees[index] = subtrees;
}

static void search_init(struct search *search, const struct comparison *comparison,
			const struct call_path *paths, size_t count)
{
	*search = (struct search){
		comparison,
		paths,
		count,
		.subtrees = xcalloc(comparison->runs.count, sizeof(*search->subtrees)),
		.found = xcalloc(comparison->runs.count * count, sizeof(*search->found)),
		.sums = xcalloc(item_count(comparison), sizeof(double)),
	};
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		search->path_of[measure] = xcalloc(item_count(comparison), sizeof(uint32_t));
	for (uint32_t i = 0; i < count; i++) {
		search->path_of[paths[i].measure][paths[i].item] = i + 1;
		search->wants_totals |= paths[i].measure == MEASURE_TOTAL;
	}
	parallel_for(comparison->jobs, comparison->runs.count, find_in_run, search);
}

static void search_free(struct search *search)
{
	for (size_t run = 0; run < search->comparison->runs.count; run++)
		free(search->subtrees[run]);
	free(search->subtrees);
	free(search->found);
	free(search->sums);
	free(search->path_of[MEASURE_SELF]);
	free(search->path_of[MEASURE_TOTAL]);
}

static occurrences take_occurrences(struct search *search, size_t path)
{
	occurrences all = { 0 };

	for (size_t run = 0; run < search->comparison->runs.count; run++) {
		occurrences *found = &search->found[run * search->count + path];

		VECTOR_EACH(occurrence, found)
			VECTOR_PUSH(&all, *occurrence);
		vector_free(found);
	}
	return all;
}

static occurrences step_outwards(const struct search *search, const occurrences *from)
{
	occurrences to = { 0 };

	VECTOR_EACH(at, from) {
		const struct profile *profile = &search->comparison->runs.items[at->run].profile;

		VECTOR_PUSH(&to, { at->run, profile->stacks.items[at->outer].caller, at->inner,
				   at->cost });
	}
	return to;
}

static occurrences step_inwards(const struct search *search, const occurrences *from)
{
	occurrences to = { 0 };

	VECTOR_EACH(at, from) {
		const struct subtree *subtrees = search->subtrees[at->run];

		for (stack_id callee = at->inner + 1; callee < at->inner + subtrees[at->inner].size;
		     callee += subtrees[callee].size)
			VECTOR_PUSH(&to, { at->run, at->outer, callee, subtrees[callee].cost });
	}
	return to;
}

static item_id end_item(const struct search *search, const struct occurrence *at, bool outer)
{
	stack_id stack = outer ? at->outer : at->inner;

	return stack ? item_at(&search->comparison->runs.items[at->run], stack) : 0;
}

/* Adds a frame at one end of `path` if one has most of `change`, and narrows `places` to it. */
static bool extend(struct search *search, struct call_path *path, occurrences *places,
		   double change, bool outer)
{
	AUTO_VECTOR occurrences next =
		outer ? step_outwards(search, places) : step_inwards(search, places);
	item_id best = 0;
	double most = 0.5;

	VECTOR_EACH(at, &next)
		search->sums[end_item(search, at, outer)] += at->cost / change;
	VECTOR_EACH(at, &next) {
		item_id item = end_item(search, at, outer);

		if (search->sums[item] > most) {
			most = search->sums[item];
			best = item;
		}
		search->sums[item] = 0;
	}
	path->from_root |= outer && !best && most > 0.5;
	if (!best)
		return false;
	places->count = 0;
	VECTOR_EACH(at, &next)
		if (end_item(search, at, outer) == best)
			VECTOR_PUSH(places, *at);
	VECTOR_PUSH(&path->frames, best);
	if (outer) {
		memmove(path->frames.items + 1, path->frames.items,
			(path->frames.count - 1) * sizeof(item_id));
		path->frames.items[0] = best;
	}
	path->share = MIN(most, 1);
	return true;
}

void find_call_paths(const struct comparison *comparison, struct call_path *paths, size_t count)
{
	if (!count || !comparison->runs.has_stacks)
		return;

	AUTO(search_free) struct search search;

	search_init(&search, comparison, paths, count);
	for (struct call_path *path = paths; path < paths + count; path++) {
		AUTO_VECTOR occurrences places = take_occurrences(&search, (size_t)(path - paths));
		double change = 0;

		VECTOR_EACH(at, &places)
			change += at->cost;
		VECTOR_PUSH(&path->frames, path->item);
		path->share = 1;
		for (int i = 0; change && i < LONGEST_EXTENSION; i++)
			if (!extend(&search, path, &places, change, true))
				break;
		for (int i = 0; change && path->measure == MEASURE_TOTAL && i < LONGEST_EXTENSION;
		     i++)
			if (!extend(&search, path, &places, change, false))
				break;
	}
}

void call_path_free(struct call_path *path)
{
	vector_free(&path->frames);
}

double cost_taken_over(const struct comparison *comparison, item_id item)
{
	AUTO(search_free) struct search search;

	search_init(&search, comparison, &(struct call_path){ item, MEASURE_TOTAL }, 1);

	AUTO_VECTOR occurrences places = take_occurrences(&search, 0);
	AUTO_FREE bool *called_before = xcalloc(item_count(comparison), sizeof(bool));
	double taken = 0;

	/* Look through new functions, such as wrappers, to the old ones that they call. */
	for (int i = 0; places.count && i < LONGEST_EXTENSION; i++) {
		AUTO_VECTOR occurrences callees = step_inwards(&search, &places);

		places.count = 0;
		VECTOR_EACH(at, &callees) {
			item_id callee = end_item(&search, at, false);

			if (!(comparison->changes[callee][MEASURE_TOTAL].cost[SIDE_BASE] > 0))
				VECTOR_PUSH(&places, *at);
			else if (at->cost < 0)
				called_before[callee] = true;
			else
				search.sums[callee] += at->cost;
		}
	}
	for (item_id callee = 1; callee < item_count(comparison); callee++) {
		double growth =
			estimate_change(&comparison->changes[callee][MEASURE_TOTAL].estimate);

		if (!called_before[callee])
			taken += MAX(0, search.sums[callee] - MAX(0, growth));
	}
	return taken;
}
