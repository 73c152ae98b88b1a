/*
 * Measures a change against what the runs themselves show of their noise. A run's speed shows in
 * its reference: a weighted sum of self costs, in which unsteady functions count little and those
 * that changed not at all.
 */
#pragma once

#include "analyzer/compare/policy/policy.h"
#include "analyzer/compare/runs.h"

/* Self and total cost, by function and run. Function 0 has the whole program as its total. */
struct cost_table {
	double *costs;
	size_t functions, runs;
};

static inline double *costs_of(const struct cost_table *table, matched_id function,
			       enum measure measure)
{
	return &table->costs[((size_t)function * MEASURE_COUNT + measure) * table->runs];
}

static inline void cost_table_free(struct cost_table *table)
{
	free(TAKE(table->costs));
}
#define AUTO_COST_TABLE AUTO(cost_table_free)

struct noise_model {
	const struct runs *runs;
	bool relative;	    /* costs are taken as shares of their run */
	double *weights;    /* by function: its weight in the reference */
	double *references; /* by run */
	double *wholes;	    /* by run: the cost of the whole program */
	double whole;	    /* their mean, which is 100% where `relative` */
	double speed_ratio; /* of the new runs' references to the base's */
	bool steady;	    /* that ratio is within noise */
	bool corrects;	    /* and the noise was measured, so costs are corrected for speed */
	double burst;	    /* see struct series */
	/* By run: what to multiply its costs by, so that those of all runs add up to the change. */
	double *run_weights;
	double *scratch; /* by run, while it is being fitted */
};

void noise_model_init(struct noise_model *model, const struct runs *runs,
		      const struct cost_table *costs, bool relative);
void noise_model_free(struct noise_model *model);

struct change {
	double cost[SIDE_COUNT]; /* the mean of each side, not corrected for speed */
	struct estimate estimate;
	enum direction direction;
	bool stands_out; /* it has a direction, and is not just going with all the rest */
};

/* What a cost is the cost of. */
struct subject {
	matched_id function; /* if it is one function's self cost; else 0 */
	enum level level;
	bool is_program; /* its speed cannot be told from the machine's */
};

/* `costs` is by run. Without a base, only `cost` is set. */
struct change measure_change(const struct noise_model *model, const double *costs,
			     struct subject subject, double risk);
