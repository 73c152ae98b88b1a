#include "analyzer/compare/change.h"

#include <math.h>

/* A function this many standard errors from the common speed has no weight in the reference. */
static const double REJECTED_SCORE = 4;
/* Before the noise is measured, no function counts for more than this many samples. */
static const double STARTING_WEIGHT = 400;
/* A reference says too little with fewer samples, or with less of it outside the cost at hand. */
static const double FEWEST_REFERENCE_SAMPLES = 30, LEAST_OTHER_SHARE = 0.35;
static const double SHIFT_RISK = 0.01;
/* For asking whose a change is, once it has been shown. */
static const double ATTRIBUTION_RISK = 0.05;
/* The next burst may be this many times the largest so far, up to this share of the program. */
static const double BURST_MARGIN = 3, LARGEST_BURST = 0.03;
enum {
	REWEIGHTINGS = 4
};

static double mean_of_sides(const struct runs *runs, const double *values)
{
	return (side_mean(runs, values, SIDE_BASE) + side_mean(runs, values, SIDE_NEW)) /
	       (runs->of_side[SIDE_BASE] ? 2 : 1);
}

static struct series series_of(const struct runs *runs, const double *values)
{
	return (struct series){ values,
				{ runs->of_side[SIDE_BASE], runs->of_side[SIDE_NEW] },
				runs->sample_weight };
}

/* Divides each value by its run's divisor, keeping their scale. False if a divisor is zero. */
static bool divide_series(const struct runs *runs, struct series *series, double *values,
			  const double *divisors)
{
	double mean = mean_of_sides(runs, divisors);

	for (size_t i = 0; i < runs->count; i++)
		if (!(divisors[i] > 0))
			return false;
	for (size_t i = 0; i < runs->count; i++)
		values[i] *= mean / divisors[i];
	if (runs->of_side[SIDE_BASE])
		series->sample_weight *= mean / MIN(side_mean(runs, divisors, SIDE_BASE),
						    side_mean(runs, divisors, SIDE_NEW));
	return true;
}

static void gather(const struct noise_model *model, const struct cost_table *costs, size_t function)
{
	for (size_t run = 0; run < model->runs->count; run++)
		model->scratch[run] = costs_of(costs, function, MEASURE_SELF)[run];
}

static void sum_references(struct noise_model *model, const struct cost_table *costs)
{
	for (size_t run = 0; run < model->runs->count; run++) {
		model->references[run] = 0;
		for (size_t function = 0; function < costs->functions; function++)
			model->references[run] += model->weights[function] *
						  costs_of(costs, function, MEASURE_SELF)[run];
	}
}

struct vote {
	double ratio, weight;
};

static int compare_votes(const void *left, const void *right, UNUSED void *context)
{
	const struct vote *a = left, *b = right;

	return COMPARE(a->ratio, b->ratio) ?: COMPARE(a->weight, b->weight);
}

/* Sets the first weights, and returns the weighted median of the functions' ratios. */
static double start_weights(struct noise_model *model, const struct cost_table *costs)
{
	const struct runs *runs = model->runs;
	AUTO_VECTOR VECTOR(struct vote) votes = { 0 };
	double all = STARTING_WEIGHT, below = 0;

	/* "Nothing changed" has a vote too, so that no single function can carry the day. */
	VECTOR_PUSH(&votes, { 1, STARTING_WEIGHT });
	for (size_t function = 0; function < costs->functions; function++) {
		gather(model, costs, function);

		double base = side_mean(runs, model->scratch, SIDE_BASE);
		double new = side_mean(runs, model->scratch, SIDE_NEW);
		double samples = (base + new) / 2 / runs->sample_weight;

		model->weights[function] = 1 / (1 + samples / STARTING_WEIGHT);
		if (base > 0 && new > 0 && samples >= 3) {
			VECTOR_PUSH(&votes, { new / base, samples * model->weights[function] });
			all += VECTOR_LAST(&votes).weight;
		}
	}
	VECTOR_SORT(&votes, compare_votes, NULL);
	VECTOR_EACH(vote, &votes)
		if ((below += vote->weight) >= all / 2)
			return vote->ratio;
	return 1;
}

/* Inverse dispersion, times Tukey's biweight of the function's own change. */
static void reweigh(struct noise_model *model, const struct cost_table *costs)
{
	for (size_t function = 0; function < costs->functions; function++) {
		struct series series = series_of(model->runs, model->scratch);

		gather(model, costs, function);
		if (!divide_series(model->runs, &series, model->scratch, model->references))
			return;

		struct estimate estimate = estimate_series(&series);
		double far = estimate_score(&estimate) / REJECTED_SCORE;
		double near = MAX(0, 1 - far * far);

		model->weights[function] = near * near / estimate.dispersion;
	}
}

static void fit_reference(struct noise_model *model, const struct cost_table *costs)
{
	const struct runs *runs = model->runs;
	double median = start_weights(model, costs);

	sum_references(model, costs);

	double before = side_mean(runs, model->references, SIDE_BASE);
	double after = side_mean(runs, model->references, SIDE_NEW);

	for (size_t run = runs->of_side[SIDE_BASE]; run < runs->count && after > 0; run++)
		model->references[run] *= median * before / after;
	for (int i = 0; i < REWEIGHTINGS; i++) {
		reweigh(model, costs);
		sum_references(model, costs);
	}

	struct series series = series_of(runs, model->references);

	series.uncorrected = true;

	struct estimate shift = estimate_series(&series);

	estimate_bound(&shift, SHIFT_RISK);
	model->speed_ratio = shift.ratio;
	model->steady = shift.low <= 1 && shift.high >= 1;
	model->corrects = !model->relative && model->steady && isfinite(shift.freedom) &&
			  MIN(shift.mean[SIDE_BASE], shift.mean[SIDE_NEW]) >=
				  FEWEST_REFERENCE_SAMPLES * runs->sample_weight;
}

/*
 * A garbage collection or a recompilation lands on another function in each run, so no function's
 * own past foretells it. What tells is the largest outlier that any function has had. With one run
 * a side, nothing tells, and the most is assumed.
 */
static double largest_burst(const struct noise_model *model, const struct cost_table *costs)
{
	const struct runs *runs = model->runs;
	double largest = runs->count == SIDE_COUNT ? INFINITY : 0, excess;

	for (size_t i = MEASURE_COUNT; i < costs->functions * MEASURE_COUNT; i++) {
		const double *of_runs = &costs->costs[i * runs->count];

		for (size_t run = 0; run < runs->count; run++)
			model->scratch[run] = of_runs[run] * fabs(model->run_weights[run]) *
					      (double)runs->of_side[runs->items[run].side];
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			without_outlier(model->scratch + side * runs->of_side[SIDE_BASE],
					runs->of_side[side], runs->sample_weight, &excess);
			largest = MAX(largest, excess);
		}
	}
	return MIN(BURST_MARGIN * largest, LARGEST_BURST * model->whole);
}

static double run_weight(const struct noise_model *model, size_t index)
{
	const struct run *run = &model->runs->items[index];
	const double *divisors = model->relative ? model->wholes : model->references;
	double weight = 1 / (double)model->runs->of_side[run->side];

	if ((model->relative || model->corrects) && divisors[index] > 0)
		weight *= mean_of_sides(model->runs, divisors) / divisors[index];
	return run->side == SIDE_BASE ? -weight : weight;
}

void noise_model_init(struct noise_model *model, const struct runs *runs,
		      const struct cost_table *costs, bool relative)
{
	*model = (struct noise_model){
		.runs = runs,
		.relative = relative,
		.weights = xcalloc(costs->functions, sizeof(double)),
		.references = xcalloc(runs->count, sizeof(double)),
		.wholes = xcalloc(runs->count, sizeof(double)),
		.run_weights = xcalloc(runs->count, sizeof(double)),
		.speed_ratio = 1,
		.scratch = xcalloc(runs->count, sizeof(double)),
	};
	for (size_t run = 0; run < runs->count; run++)
		for (size_t function = 0; function < costs->functions; function++)
			model->wholes[run] += costs_of(costs, function, MEASURE_SELF)[run];
	model->whole = mean_of_sides(runs, model->wholes);
	if (runs->of_side[SIDE_BASE])
		fit_reference(model, costs);
	for (size_t run = 0; run < runs->count; run++)
		model->run_weights[run] = run_weight(model, run);
	if (runs->of_side[SIDE_BASE])
		model->burst = largest_burst(model, costs);
}

void noise_model_free(struct noise_model *model)
{
	free(model->weights);
	free(model->references);
	free(model->wholes);
	free(model->run_weights);
	free(model->scratch);
}

/* Redoes the division by `references` with the power that the cost follows. */
static void apply_elasticity(const struct noise_model *model, const double *costs,
			     struct series *series, const double *references, double *scratch)
{
	const struct runs *runs = model->runs;
	double *values = scratch, *divisors = scratch + 2 * runs->count;
	double mean = mean_of_sides(runs, references), from_reference = series->from_reference;
	double shift =
		log(side_mean(runs, references, SIDE_NEW) / side_mean(runs, references, SIDE_BASE));
	struct elasticity fit = { .exponent = 1 };

	/* A wrong exponent looks like noise, which makes the first fit too timid. */
	for (int round = 0; round < 2; round++) {
		fit = fit_elasticity(series, references, fit.exponent);
		for (size_t run = 0; run < runs->count; run++) {
			values[run] = costs[run];
			divisors[run] = pow(references[run] / mean, fit.exponent);
		}
		series->sample_weight = runs->sample_weight;
		divide_series(runs, series, values, divisors);
		series->from_reference = from_reference * fit.exponent * fit.exponent;
		series->spent_freedom = fit.measured;
	}
	series->from_fit = fit.variance * shift * shift;
}

/*
 * Against the rest of the reference, since a cost says nothing when divided by itself. Returns the
 * share of the reference that is left, or 0 if that is of no use.
 */
static double correct_series(const struct noise_model *model, const double *costs, double weight,
			     struct series *series, double *scratch)
{
	const struct runs *runs = model->runs;
	double *values = scratch, *others = scratch + runs->count;

	for (size_t run = 0; run < runs->count; run++) {
		values[run] = costs[run];
		others[run] = model->references[run] - weight * costs[run];
	}

	double other = mean_of_sides(runs, others);

	if (other < FEWEST_REFERENCE_SAMPLES * runs->sample_weight ||
	    !divide_series(runs, series, values, others))
		return 0;

	double own = mean_of_sides(runs, values);

	/* The reference has sampling noise of its own. */
	series->from_reference = own / other;
	if (model->corrects && own >= FEWEST_REFERENCE_SAMPLES * runs->sample_weight)
		apply_elasticity(model, costs, series, others, scratch);
	return weight > 0 ? other / mean_of_sides(runs, model->references)
			  : MAX(1 - own / model->whole, 1e-9);
}

struct change measure_change(const struct noise_model *model, const double *costs,
			     struct subject subject, double risk)
{
	const struct runs *runs = model->runs;
	/* Three values for each run. It is not the model's, so that threads can share that. */
	AUTO_FREE double *scratch = xreallocarray(NULL, 3 * runs->count, sizeof(*scratch));
	struct series plain = series_of(runs, scratch), corrected = plain;
	struct change change = { 0 };

	plain.burst = corrected.burst = model->burst;
	plain.in_kernel = corrected.in_kernel = subject.level != LEVEL_USER;
	plain.uncorrected = !model->relative;
	for (size_t run = 0; run < runs->count; run++)
		scratch[run] = costs[run];
	if (model->relative)
		divide_series(runs, &plain, scratch, model->wholes);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		change.cost[side] = side_mean(runs, scratch, side);
	if (!runs->of_side[SIDE_BASE])
		return change;
	change.estimate = estimate_series(&plain);
	estimate_bound(&change.estimate, risk);
	change.direction = estimate_direction(&change.estimate);
	change.stands_out = change.direction;

	double other_share =
		correct_series(model, costs, model->weights[subject.function] * !!subject.function,
			       &corrected, scratch);

	if (!other_share || subject.is_program)
		return change;

	struct estimate estimate = estimate_series(&corrected);

	estimate_bound(&estimate, risk);
	if (model->corrects && other_share >= LEAST_OTHER_SHARE) {
		/* Whatever the machine did, a cost measured as lower is not said to rise. */
		bool agrees = estimate_direction(&estimate) * estimate_change(&change.estimate) > 0;

		change.direction = agrees ? estimate_direction(&estimate) : WITHIN_NOISE;
		change.estimate = estimate;
	} else if (model->steady && !model->relative) {
		/* The rest has not moved, so no test of the whole would catch what slips by. */
		estimate_bound(&estimate, MAX(risk, ATTRIBUTION_RISK));
	}
	change.stands_out = change.direction && change.direction == estimate_direction(&estimate);
	return change;
}
