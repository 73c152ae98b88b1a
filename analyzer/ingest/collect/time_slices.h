/*
 * A recorder writes one CPU's buffer after another, so a file is far from the order of time. To
 * list samples with little memory, the held batches are counted a slice of time at a time. A batch
 * that goes on past the end of a slice stays held, and is counted again for the next.
 */
#pragma once

#include "analyzer/ingest/collect/aggregator.h"

typedef VECTOR(struct job) job_list;

/* No sample before this time is still to be counted. */
static inline uint64_t job_start(const struct job *job)
{
	return MAX(job->batch->earliest, job->from);
}

/* A slice has the samples before `time`, and those at `time` in the jobs before `job`. */
struct slice_end {
	uint64_t time; /* UINT64_MAX for all samples */
	uint32_t job;
};

/* The end of a slice of about so many bytes of records. */
struct slice_end end_of_slice(const job_list *held, uint64_t bytes);

/* Readies the slice's samples. Returns the bytes of the batches that it begins. */
uint64_t release_slice(job_list *held, job_list *ready, struct slice_end end);
