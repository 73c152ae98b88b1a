/* What changed between two sets of runs, function by function. `diff` and `check` start here. */
#pragma once

#include "analyzer/compare/change.h"

enum {
	CHANGES_IN_RANGE = 256 /* that one thread measures at a time */
};

/* Set the members up to `risk`, and call compare_runs(). */
struct comparison {
	const struct policy *policy;
	const struct runs *runs;
	unsigned jobs;
	double risk; /* of any false alarm, from 0 to 1 */

	struct matching matching;
	bool has_stacks;	  /* all runs with samples do */
	const struct run *flat;	  /* one that has none while another has, or NULL */
	struct frame_set ignored; /* by the policy */
	struct call_tree *trees;  /* by run: the samples that are compared */
	struct cost_table costs;
	struct noise_model noise;
	double depth;  /* the number of functions in an average stack */
	double claims; /* the sum of all functions' claims to a part of the risk */
	struct change program;
	struct change (*changes)[MEASURE_COUNT]; /* by function */
};

/* Sets the members up to `costs`. */
void sum_runs(struct comparison *comparison);
/* Sets them all. */
void compare_runs(struct comparison *comparison);
void comparison_free(struct comparison *comparison);
#define AUTO_COMPARISON AUTO(comparison_free)

static inline size_t function_count(const struct comparison *comparison)
{
	return comparison->matching.functions.count;
}

static inline const struct matched_function *function_at(const struct comparison *comparison,
							 matched_id function)
{
	return &comparison->matching.functions.items[function];
}

static inline const char *function_name(const struct comparison *comparison, matched_id function)
{
	return matched_text(&comparison->matching, function_at(comparison, function)->name);
}

/* NULL if unknown. */
const char *function_binary(const struct comparison *comparison, matched_id function);

/* The function of a stack's last frame. */
static inline matched_id function_of_stack(const struct comparison *comparison, size_t run,
					   stack_id stack)
{
	const struct matched_profile *matched = &comparison->matching.profiles.items[run];

	return matched->of_frame[matched->profile->stacks.items[stack].frame];
}

/* Whether a row of a run is of the compared event, and not ignored. */
static inline bool is_compared(const struct comparison *comparison, size_t index,
			       const struct profile_row *row)
{
	const struct run *run = &comparison->runs->items[index];

	return run->is_compared[row->event] &&
	       !(comparison->ignored.count &&
		 comparison->ignored.of_profile
			 .items[index][self_frame(&run->profile, row->stack)]);
}

/* Some of the samples: by run and entry of its tree. All zeros is none. */
struct sample_set {
	VECTOR(bool *) of_run;
};

static inline enum reach reach_of(enum measure measure)
{
	return measure == MEASURE_TOTAL ? REACH_CALLEES : REACH_SELF;
}

/* Adds the samples that belong to those frames. */
void add_samples_of_frames(struct sample_set *set, const struct comparison *comparison,
			   const struct frame_set *frames, enum reach reach);
/* The same for the functions for which `functions`, which is by function, is true. */
void add_samples_of_functions(struct sample_set *set, const struct comparison *comparison,
			      const bool *functions, enum measure measure);
void add_samples_of(struct sample_set *set, const struct comparison *comparison,
		    matched_id function, enum measure measure);
void sample_set_free(struct sample_set *set);
#define AUTO_SAMPLE_SET AUTO(sample_set_free)

/* Self costs within the set. Of the totals, only the whole program's is set. */
struct cost_table self_costs_within(const struct comparison *comparison,
				    const struct sample_set *set);
/* Self and total costs without the samples of the set. */
struct cost_table costs_without(const struct comparison *comparison, const struct sample_set *set);

/* `costs` is by run: a function's, with 0 the whole program's. */
struct change function_change(const struct comparison *comparison, matched_id function,
			      enum measure measure, const double *costs);
/* The same for a row of other keys than the function. */
struct change keyed_change(const struct comparison *comparison, enum measure measure,
			   const double *costs);
/* The difference of the sides' means, corrected for speed. */
double cost_difference(const struct comparison *comparison, const double *costs);
