/* Adds chains to an aggregator's tree of callers. */
#pragma once

#include "analyzer/ingest/collect/aggregator.h"

/* Builds the sample's chain in the aggregator's `frames`, and sets the row's callers and end. */
void add_callers(struct aggregator *aggregator, const struct parsed_sample *sample,
		 struct counted_row *row);
/* For after the counting: it may add a duplicate of a stack that was counted. */
raw_stack_id aggregator_add_stack(struct aggregator *aggregator, struct raw_stack stack);
