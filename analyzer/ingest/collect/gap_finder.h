/*
 * Answers the questions of symbols/unwind/gap.h for locations, and remembers the answers. All
 * threads may ask at once. The code is divided among shards, each of which serves one at a time.
 */
#pragma once

#include "analyzer/ingest/collect/locator.h"
#include "symbols/unwind/gap.h"

/* All zeros is empty. */
struct gap_finder {
	struct linker linker; /* its binaries are numbered as locations have them, less one */
	VECTOR(bool) is_generated;
	SET(struct numbered_binary) numbers;
	struct code_shard *shards;
	unsigned shard_count;
};

/* Takes in the binaries that are new since the last call. No thread may be asking. */
void gap_finder_update(struct gap_finder *finder, const struct binary_table *binaries,
		       unsigned askers);
void gap_finder_free(struct gap_finder *finder);

/* It needs a location in a binary. */
static inline bool is_generated(const struct gap_finder *finder, struct location location)
{
	return finder->is_generated.items[location.binary - 1];
}

static inline bool may_skip_caller(const struct gap_finder *finder, struct location location)
{
	return location.kind & CHAIN_BY_FRAME_POINTER && location.binary &&
	       !is_generated(finder, location);
}

/* Whose frame record the walk used at a location that may skip a caller. */
struct record_question {
	struct location location;
	enum frame_record record;
	location_id id;	 /* the asker's */
	uint64_t callee; /* the position of its function's start if that is known, else its own */
};

/* What lies between a return address and the function below it, whose kind is 0. */
struct gap_question {
	struct location caller, callee;
	struct filling {
		size_t count;
		struct location locations[2]; /* outermost first */
	} filling;
};

/* Each fills in the answers. Threads that ask at once should be different askers, from 0 up. */
void gap_finder_judge(struct gap_finder *finder, unsigned asker, struct record_question *questions,
		      size_t count);
void gap_finder_fill(struct gap_finder *finder, unsigned asker, struct gap_question *questions,
		     size_t count);
