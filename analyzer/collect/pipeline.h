/*
 * Runs the dispatcher and the counters on a pool of threads. No thread has a fixed part: each takes
 * the serial stage if it is free, else a job, else reads ahead.
 */
#pragma once

#include "analyzer/collect/dispatcher.h"
#include "analyzer/load/load.h"

/*
 * Reads up to `most_batches`, and returns when their jobs are done. `counters` has a place for each
 * of the request's jobs, which is filled when that worker first has work.
 */
MUST_USE struct error *run_pipeline(const struct load_request *request,
				    struct dispatcher *dispatcher,
				    const struct counting_rules *rules, struct counter **counters,
				    uint64_t most_batches);
