#include "analyzer/ingest/collect/time_slices.h"

#include "base/sort.h"

struct new_batch {
	struct slice_end start;
	uint64_t bytes;
};

/* Small samples take more room once they are counted than they do in the file. */
static uint64_t bytes_of(const struct perf_batch *batch)
{
	enum {
		LEAST_FOR_SAMPLE = 256
	};

	return MAX(batch->input_size, (size_t)batch->sample_count * LEAST_FOR_SAMPLE);
}

struct slice_end end_of_slice(const job_list *held, uint64_t bytes)
{
	AUTO_VECTOR VECTOR(struct new_batch) batches = { 0 };
	uint64_t begun = 0, taken = 0;

	VECTOR_EACH(job, held) {
		if (job->from)
			begun += bytes_of(job->batch);
		else
			VECTOR_PUSH(&batches, { { job->batch->earliest, job->number },
						bytes_of(job->batch) });
	}
	VECTOR_SORT_BY_KEY(&batches);
	/*
	 * Each slice goes through all the begun batches again, and there is one for every recorded
	 * CPU. So it takes at least twice as many new bytes.
	 */
	VECTOR_EACH(next, &batches) {
		if (taken > MAX(bytes, 2 * begun))
			return next->start;
		taken += next->bytes;
	}
	return (struct slice_end){ UINT64_MAX };
}

uint64_t release_slice(job_list *held, job_list *ready, struct slice_end end)
{
	uint64_t bytes = 0;
	size_t kept = 0;

	VECTOR_EACH(job, held) {
		uint64_t until = saturating_add(end.time, job->number < end.job);
		bool is_last = job->batch->latest < until || until == UINT64_MAX;

		if (is_last || job_start(job) < until) {
			bytes += job->from ? 0 : bytes_of(job->batch);
			VECTOR_PUSH(ready, *job);
			VECTOR_LAST(ready).until = is_last ? 0 : until;
			job->from = until;
		}
		if (!is_last)
			held->items[kept++] = *job;
	}
	held->count = kept;
	return bytes;
}
