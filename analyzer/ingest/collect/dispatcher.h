/*
 * Takes a recording from its reader to the aggregators, a wave of some megabytes at a time. Each
 * wave has two steps:
 *  1. One thread adds the wave's side records to the history, while the others read ahead.
 *  2. The history is frozen, and all threads count the batches that it is now complete for. One of
 *     them first takes the next wave from the reader, which for a pipe or zstd is most of the work.
 * A batch with samples past the watermark is held for a later wave, and may give up its bytes
 * until then (formats/perf/set_aside.h). For a listing, the samples are counted in the order of
 * time instead (time_slices.h).
 */
#pragma once

#include "analyzer/ingest/collect/time_slices.h"

/* For a pass, which looks at the batches itself. All zeros is none. */
struct batch_consumer {
	/* On the reading thread, in the order of the file. */
	void (*see_batch)(void *context, const struct perf_batch *batch);
	/* In place of aggregator_take(), on that worker, which has its aggregator by then. */
	void (*take_job)(void *context, const struct job *job, unsigned worker);
	void *context;
};

struct dispatcher {
	const char *path;
	const struct load_request *request;
	struct perf_reader *reader;
	struct history *history;
	struct attribute_plan *attributes; /* or NULL */
	struct batch_consumer consumer;

	bool goes_by_time; /* see time_slices.h */

	job_list incoming, held, ready;
	VECTOR(struct perf_batch *) to_set_aside; /* of those held */
	uint64_t incoming_bytes;
	uint32_t batches_read, waves;
	uint64_t last_turn; /* of the records that the history has had */
	uint64_t watermark;
	bool has_backlog; /* more could be counted already, so nothing is read */
	bool has_prescanned, has_read_all, has_ended;
};

void dispatcher_free(struct dispatcher *dispatcher);

/*
 * Goes on for about `most_bytes` of records, or until `has_ended`. `aggregators` has an item for
 * each of the request's jobs, which is filled when that worker first has work.
 */
MUST_USE struct error *dispatcher_run(struct dispatcher *dispatcher,
				      const struct counting_rules *rules,
				      struct aggregator **aggregators, uint64_t most_bytes);

/*
 * Reads the rest of the history in a pass of its own, so that no batch need be held. The input must
 * be seekable. `facts` gets what that pass found, and must be freed.
 */
MUST_USE struct error *dispatcher_prescan(struct dispatcher *dispatcher, struct perf_facts *facts);

/* The counted samples before this time come before all that have not been counted. */
uint64_t dispatcher_dispatched_until(const struct dispatcher *dispatcher);
