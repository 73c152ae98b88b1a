/*
 * One worker's count of samples by raw stack. A frame here is a location, not yet a name,
 * so that each is resolved once, later, for all processes. Workers share nothing that changes.
 */
#pragma once

#include "analyzer/ingest/collect/attributes.h"
#include "analyzer/ingest/collect/locator.h"
#include "analyzer/ingest/collect/stitch_log.h"
#include "analyzer/ingest/collect/user_stack.h"
#include "query/lists.h"

/* A node of the tree of callers. Node 0 is the empty stack, and a caller precedes its callees. */
struct raw_stack {
	raw_stack_id caller;
	location_id location;
};

/* Frames that a chain skipped, which gaps.c puts between a stack or a row and its callers. */
struct bridge {
	raw_stack_id caller;
	uint32_t count;
	location_id locations[2]; /* outermost first */
};

/* Added to a bridge's index, which then stands in place of the callers. */
#define IS_BRIDGE MOST_STACKS

/* Most distinct addresses are leaves. Held here, they cost one look-up instead of three. */
struct counted_row {
	struct location leaf;
	raw_stack_id callers;
	uint32_t thread;     /* among the aggregator's */
	uint32_t attributes; /* the interner's */
	uint16_t event, end; /* the header's index, and an enum stack_end */
	struct cost cost;
};

struct counted_sample {
	uint64_t time, period;
	uint32_t row;
};

struct counting_rules {
	unsigned detail;
	const struct history *history;
	number_list cpus; /* borrowed, as are the times */
	time_ranges times;
	const struct attribute_plan *attributes; /* NULL if none are collected */
	bool stitches;
	bool lists_samples; /* each is then a row, and equal stacks are not looked for */
};

/* Whether no more is wanted of a sample than its event, thread, address and period. */
bool counts_only_sums(const struct counting_rules *rules);

/* A batch, for all of whose samples the history is complete. */
struct job {
	struct perf_batch *batch;
	uint32_t number;
	uint32_t wave; /* from 1; the history stays as it is during one */
	const char *architecture;
	uint64_t from, until; /* the slice of time that is counted; 0 for no bound */
};

enum {
	RECENT_TASKS = 1024,
	RECENT_CHAINS = 16
};

struct aggregator {
	const struct counting_rules *rules;
	struct locator locator;
	SET(struct history_thread) threads;
	/* The history's answers, by tid. */
	struct recent_task {
		int32_t pid, tid;
		uint32_t wave, thread;
		struct history_answer answer;
	} tasks[RECENT_TASKS];
	struct attribute_interner attributes;
	SET(struct raw_stack) stacks; /* its hashes are of whole paths */
	SET(struct counted_row) rows;
	VECTOR(location_id) leaves; /* by row, once they have been listed */
	SET(struct bridge) bridges;
	VECTOR(struct counted_sample) samples; /* with DETAIL_TIMES, as are the jobs */
	VECTOR(struct profile_fields) fields;  /* one for each sample, with DETAIL_FIELDS */
	VECTOR(struct done_job {
		uint32_t number;
		size_t samples_end;
	}) jobs;
	struct arena payloads;
	struct bad_samples bad_chains, short_samples;

	/* Rows wait here to be looked up together. */
	struct counted_row queued[SET_GROUP];
	uint64_t queued_periods[SET_GROUP];
	size_t queued_count;

	/* In a compressed recording, samples that need a JIT's dates wait for its end. */
	VECTOR(struct deferred_sample) deferred;

	struct branch_cache *branches; /* NULL until there are any */
	struct user_stacks user_stacks;
	struct stitch_log stitch_log;
	chain frames;
	/* A thread's next chain mostly has the same outer frames, which then need no look-up. */
	struct recent_chain {
		VECTOR(struct chain_frame) frames; /* its callers, outermost first */
		VECTOR(uint32_t) hashes;	   /* of the path to each */
		struct scope scope;
	} chains[RECENT_CHAINS];
};

struct aggregator *aggregator_create(const struct counting_rules *rules);
void aggregator_destroy(struct aggregator *aggregator);
void aggregator_take(struct aggregator *aggregator, const struct job *job);
void aggregator_count_deferred(struct aggregator *aggregator);
/* Ends the counting, for good or for this window. */
void aggregator_list_leaves(struct aggregator *aggregator);
/* Keeps only the locations and threads. */
void aggregator_forget_samples(struct aggregator *aggregator);
