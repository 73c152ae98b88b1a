/* Folded stacks have weights, but their noise depends on how many samples those stand for. */
#pragma once

#include "analyzer/compare/runs.h"

/* Sets each run's cost and samples, and the quantum. A `sample_period` of 0 has it guessed. */
void settle_costs(struct runs *runs, double sample_period);
