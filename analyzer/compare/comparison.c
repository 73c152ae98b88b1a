#include "analyzer/compare/comparison.h"

#include "base/parallel.h"

/* How the risk of a false alarm is shared out. The rest is for the whole program. */
static const double SELF_RISK = 0.7, TOTAL_RISK = 0.2;
/* The totals along a stack rise and fall together, so they count as at most this many tests. */
static const double INDEPENDENT_DEPTH = 4;
/*
 * A function's claim is its weight when that risk is shared among functions. It is its share of the
 * cost, scaled down for shares below HOT_SHARE, but by no more than LEAST_CLAIM.
 */
static const double HOT_SHARE = 0.1, LEAST_CLAIM = 0.1;
/* Real noise has longer tails than the model's, so a function gets at most twice its claim. */
static const double FEWEST_CLAIMS = 0.5;
/* One run a side cannot show that a function is steady, however hot it is. */
static const double MOST_LONE_RISK = 0.07;

const char *function_binary(const struct comparison *comparison, matched_id function)
{
	string_id binary = function_at(comparison, function)->binary;

	return binary ? matched_text(&comparison->matching, binary) : NULL;
}

/* A small function can matter only by a large change, which shows at a small risk too. */
static double claim_of(const struct comparison *comparison, const double *costs)
{
	size_t count = comparison->runs->count;
	double cost = mean_of(costs, count);
	double share = cost > 0 ? MIN(cost / mean_of(comparison->noise.wholes, count), 1) : 0;

	return share * MIN(MAX(share / HOT_SHARE, LEAST_CLAIM), 1);
}

/* Bonferroni's correction, weighted: ten thousand tiny functions cost a hot one no power. */
static double risk_for(const struct comparison *comparison, enum measure measure,
		       const double *costs)
{
	double per_claim = SELF_RISK / MAX(comparison->claims, FEWEST_CLAIMS);
	double claim = claim_of(comparison, costs) ?: 1;
	double part = MIN(per_claim * claim, SELF_RISK);

	/* Without hot functions self costs leave risk unspent, and totals show the changes. */
	if (measure == MEASURE_TOTAL)
		part = claim * (TOTAL_RISK + SELF_RISK - per_claim * comparison->claims) /
		       MIN(MAX(comparison->depth, 1), INDEPENDENT_DEPTH);
	if (comparison->runs->count <= SIDE_COUNT)
		part = MIN(part, MOST_LONE_RISK);
	return comparison->risk * part;
}

struct change keyed_change(const struct comparison *comparison, enum measure measure,
			   const double *costs)
{
	return measure_change(&comparison->noise, costs, (struct subject){ 0 },
			      risk_for(comparison, measure, costs));
}

struct change function_change(const struct comparison *comparison, matched_id function,
			      enum measure measure, const double *costs)
{
	struct subject subject = { measure == MEASURE_SELF ? function : 0,
				   function_at(comparison, function)->level, !function };

	return measure_change(&comparison->noise, costs, subject,
			      function ? risk_for(comparison, measure, costs)
				       : comparison->risk * (1 - SELF_RISK - TOTAL_RISK));
}

double cost_difference(const struct comparison *comparison, const double *costs)
{
	double difference = 0;

	for (size_t run = 0; run < comparison->runs->count; run++)
		difference += comparison->noise.run_weights[run] * costs[run];
	return difference;
}

void add_samples_of_frames(struct sample_set *set, const struct comparison *comparison,
			   const struct frame_set *frames, enum reach reach)
{
	bool is_new = !set->of_run.count;

	for (size_t run = 0; run < frames->of_profile.count; run++) {
		const struct call_tree *tree = &comparison->trees[run];

		if (is_new)
			VECTOR_PUSH(&set->of_run, xcalloc(tree->entries.count, sizeof(bool)));
		mark_entries(tree, frames->of_profile.items[run], reach, set->of_run.items[run]);
	}
}

void add_samples_of_functions(struct sample_set *set, const struct comparison *comparison,
			      const bool *functions, enum measure measure)
{
	AUTO_FRAME_SET struct frame_set frames = { 0 };

	VECTOR_EACH(matched, &comparison->matching.profiles) {
		VECTOR_PUSH(&frames.of_profile,
			    xcalloc(matched->profile->frames.count, sizeof(bool)));
		for (frame_id i = 0; i < matched->profile->frames.count; i++)
			VECTOR_LAST(&frames.of_profile)[i] = functions[matched->of_frame[i]];
	}
	add_samples_of_frames(set, comparison, &frames, reach_of(measure));
}

void add_samples_of(struct sample_set *set, const struct comparison *comparison,
		    matched_id function, enum measure measure)
{
	AUTO_FREE bool *functions = xcalloc(function_count(comparison), sizeof(bool));

	functions[function] = true;
	add_samples_of_functions(set, comparison, functions, measure);
}

void sample_set_free(struct sample_set *set)
{
	VECTOR_EACH(entries, &set->of_run)
		free(*entries);
	vector_free(&set->of_run);
}

struct summing {
	const struct comparison *comparison;
	const struct sample_set *set; /* NULL for all samples */
	bool within, totals;
	struct cost_table table;
};

static void sum_run(void *context, size_t run, UNUSED unsigned worker)
{
	struct summing *summing = context;
	const struct comparison *comparison = summing->comparison;
	const struct call_tree *tree = &comparison->trees[run];
	double scale = comparison->runs->items[run].scale;
	AUTO_CALL_TREE struct call_tree part = { 0 };

	if (summing->set) {
		part = call_tree_part(tree, summing->set->of_run.items[run], summing->within);
		tree = &part;
	}

	AUTO_VECTOR group_costs sums =
		call_tree_sum(tree, matched_groups(&comparison->matching, run), summing->totals);

	VECTOR_EACH(sum, &sums) {
		costs_of(&summing->table, sum->group, MEASURE_SELF)[run] =
			scale * (double)sum->cost.self.period;
		costs_of(&summing->table, sum->group, MEASURE_TOTAL)[run] =
			scale * (double)sum->cost.total.period;
	}
	costs_of(&summing->table, 0, MEASURE_TOTAL)[run] =
		scale * (double)VECTOR_LAST(&tree->entries).before.period;
}

static struct cost_table sum_costs(struct summing summing)
{
	size_t functions = function_count(summing.comparison);
	size_t runs = summing.comparison->runs->count;

	summing.table =
		(struct cost_table){ xcalloc(functions * MEASURE_COUNT * runs, sizeof(double)),
				     functions, runs };
	parallel_for(summing.comparison->jobs, runs, sum_run, &summing);
	return summing.table;
}

struct cost_table self_costs_within(const struct comparison *comparison,
				    const struct sample_set *set)
{
	return sum_costs((struct summing){ comparison, set, .within = true });
}

struct cost_table costs_without(const struct comparison *comparison, const struct sample_set *set)
{
	return sum_costs((struct summing){ comparison, set, .totals = comparison->has_stacks });
}

static void build_tree(void *context, size_t index, UNUSED unsigned worker)
{
	struct comparison *comparison = context;
	const struct run *run = &comparison->runs->items[index];
	struct call_tree *tree = &comparison->trees[index];

	tree->profile = &run->profile;
	VECTOR_RESERVE(&tree->entries, run->profile.rows.count + 1);
	VECTOR_EACH(row, &run->profile.rows)
		if (is_compared(comparison, index, row))
			call_tree_add(tree, 0, row->stack, row->cost);
	call_tree_seal(tree);
}

static bool run_has_stacks(const struct comparison *comparison, size_t run)
{
	const struct profile *profile = &comparison->runs->items[run].profile;

	for (stack_id i = 1; i < profile->stacks.count; i++) {
		stack_id caller = profile->stacks.items[i].caller;

		if (caller && function_of_stack(comparison, run, caller) &&
		    !(profile_leaf(profile, i)->flags & FRAME_INLINED))
			return true;
	}
	return false;
}

void sum_runs(struct comparison *comparison)
{
	const struct runs *runs = comparison->runs;
	const struct policy *policy = comparison->policy;
	bool any_stacks = false;

	VECTOR_EACH(run, runs)
		VECTOR_PUSH(&comparison->matching.profiles,
			    { &run->profile, run->side == SIDE_BASE, run->event != NULL });
	match_profiles(&comparison->matching, &policy->renames);
	for (size_t run = 0; run < runs->count; run++) {
		if (run_has_stacks(comparison, run))
			any_stacks = true;
		else if (runs->items[run].cost > 0)
			comparison->flat = comparison->flat ?: &runs->items[run];
	}
	comparison->has_stacks = any_stacks && !comparison->flat;
	comparison->flat = any_stacks ? comparison->flat : NULL;
	if (policy->ignored.count)
		comparison->ignored = select_frames(&comparison->matching, &policy->ignored,
						    &(name_patterns){ 0 });
	comparison->trees = xcalloc(runs->count, sizeof(*comparison->trees));
	parallel_for(comparison->jobs, runs->count, build_tree, comparison);
	comparison->costs = costs_without(comparison, NULL);
}

static void measure_changes(void *context, size_t first, size_t end)
{
	const struct comparison *comparison = context;

	for (matched_id i = (matched_id)MAX(first, 1); i < end; i++)
		for (enum measure measure = 0; measure <= comparison->has_stacks; measure++)
			comparison->changes[i][measure] = function_change(
				comparison, i, measure, costs_of(&comparison->costs, i, measure));
}

void compare_runs(struct comparison *comparison)
{
	const struct cost_table *costs = &comparison->costs;

	sum_runs(comparison);
	noise_model_init(&comparison->noise, comparison->runs, costs, comparison->policy->relative);

	double whole = mean_of(comparison->noise.wholes, costs->runs);

	for (matched_id i = 1; i < costs->functions && whole > 0; i++) {
		comparison->depth +=
			mean_of(costs_of(costs, i, MEASURE_TOTAL), costs->runs) / whole;
		comparison->claims += claim_of(comparison, costs_of(costs, i, MEASURE_SELF));
	}
	comparison->program =
		function_change(comparison, 0, MEASURE_TOTAL, costs_of(costs, 0, MEASURE_TOTAL));
	comparison->changes = xcalloc(costs->functions, sizeof(*comparison->changes));
	parallel_ranges(costs->functions, CHANGES_IN_RANGE, measure_changes, comparison);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t run = 0; run < comparison->matching.profiles.count; run++)
		call_tree_free(&comparison->trees[run]);
	free(comparison->trees);
	free(comparison->changes);
	cost_table_free(&comparison->costs);
	frame_set_free(&comparison->ignored);
	noise_model_free(&comparison->noise);
	matching_free(&comparison->matching);
}
