/*
 * Takes a recording's samples to a pass. Workers list the samples of each batch (repeats.h). After
 * each window, the distinct ones go through the profile to get their ids, and the lists join the
 * pass's queue. Equal stacks are one, and stacks and attributes keep their ids to the end.
 */
#pragma once

#include "analyzer/ingest/collect/repeats.h"
#include "analyzer/ingest/collect/workers.h"
#include "analyzer/ingest/passes/pass.h"

/* Set the first two, and call pass_feed_start(). */
struct pass_feed {
	struct workers *workers;
	struct pass *pass;
	payload_needs needs;
	struct feed_worker *by_worker;
	VECTOR(stack_id) kept_stacks; /* by stack of the window */
};

void pass_feed_start(struct pass_feed *feed);
/* Harmless on one that was never started. */
void pass_feed_free(struct pass_feed *feed);

/* For the dispatcher. `context` is the feed. */
void pass_feed_see_batch(void *context, const struct perf_batch *batch);
void pass_feed_take_job(void *context, const struct job *job, unsigned worker);
/* In place of workers_merge(). It leaves the profile without rows. */
void pass_feed_merge(struct pass_feed *feed);
