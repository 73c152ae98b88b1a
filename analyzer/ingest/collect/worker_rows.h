/*
 * Turns one worker's raw stacks and rows into its slice of the profile. The steps come in the order
 * in which they are declared. All but the asking for names run for every worker at once.
 */
#pragma once

#include "analyzer/ingest/collect/naming.h"

/* What was sampled in one binary for one event, both numbered as in a counted row. */
struct binary_total {
	uint32_t event, binary;
	struct cost cost;
	uint64_t unnamed_samples;
};

struct slice_bounds {
	size_t stacks, rows;
};

struct worker_slice {
	struct aggregator *aggregator;
	const struct namer *namer;

	/* What the aggregator's items are in the profile. These two grow from window to window. */
	VECTOR(location_name) locations;
	VECTOR(thread_id) threads;
	const uint32_t *events;

	/* These have an item for each counted row. */
	VECTOR(location_name) leaf_names;
	VECTOR(uint32_t) rows; /* within the slice, where several may become one */

	SET(struct binary_total) totals;
	struct slice_bounds start, size;
};

/* Leaves it empty. */
void worker_slice_free(struct worker_slice *slice);

void worker_slice_list_locations(struct worker_slice *slice);
void worker_slice_ask_names(struct worker_slice *slice, struct namer *namer);
/* Needs the names, and sets `rows`, `totals` and `size`. */
void worker_slice_measure(struct worker_slice *slice);
/* Needs `events`, and room in the profile's tables from `start` on. It uses up the raw stacks. */
void worker_slice_fill(struct worker_slice *slice);
