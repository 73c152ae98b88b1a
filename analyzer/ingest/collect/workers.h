/*
 * Merges what the workers have counted into the profile, once or after each window of samples.
 *
 * The locations of all workers are named together. Each worker's stacks, rows and samples then go
 * into a slice of the profile's tables, and all slices are filled at once. Equal stacks and rows in
 * different slices are not looked for, because profile_finish() merges them as it sorts.
 */
#pragma once

#include "analyzer/ingest/collect/worker_rows.h"

struct workers {
	struct namer namer;
	const struct history *history;
	struct attribute_plan *attributes;
	bool closes_files; /* of the binaries, once they have given their names */
	bool notes_ends;   /* of stacks, in the recording, for its health */
	/* One of each for each of the namer's jobs. A worker that had no work has no aggregator. */
	struct aggregator **aggregators;
	struct worker_slice *slices;
	VECTOR(uint32_t) events; /* the profile's index for each of the header's */
	SET(struct known_thread) threads;
};

struct workers workers_for(struct profile *profile, struct recording *recording,
			   const struct history *history, unsigned jobs);
void workers_free(struct workers *workers);

/*
 * Appends to the profile's stacks, rows and samples, and leaves the samples in the order of their
 * times. Aggregators that list samples are then ready for more, and the others are destroyed.
 */
void workers_merge(struct workers *workers);

/* The profile's id for a thread of the history. */
thread_id workers_thread(struct workers *workers, struct history_thread thread);
