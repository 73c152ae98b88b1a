/* The unit of work: some hundreds of records, and the bytes that they lie in. */
#pragma once

#include "base/arena.h"
#include "base/output.h"
#include "formats/perf/chunks.h"
#include "formats/perf/record.h"
#include "formats/perf/sample.h"

/* What other records, or a payload, have to say about a sample. */
struct sample_patch {
	const struct perf_event *event; /* the member of a group that it counts for; else NULL */
	uint64_t period;		/* with `event` */
	struct words user_chain;	/* deferred, or an off-CPU sample's */
	bool has_only_user_chain;
};

/* Just enough of a sample to find its task; parsing the rest can wait for a worker. */
struct sample_ref {
	const uint8_t *record;
	const struct perf_event *event;
	const struct sample_patch *patch; /* mostly NULL */
	struct instant when;
	uint64_t offset;
	int32_t pid, tid;
};

struct perf_batch {
	VECTOR(struct sample_ref) samples;
	VECTOR(struct perf_record) records; /* the others, in the order of the file */
	uint64_t earliest, latest;	    /* of the samples' times */
	/* No record that is still to be read is earlier than this. */
	uint64_t settled;
	const char *file; /* in a directory recording: "data.3" */

	bool is_trimmed; /* see perf_reader_trim() */
	struct output trimmed;
	struct chunk *chunk;
	struct arena copies; /* of records that are not in the chunk */
	size_t copied_bytes;
};

static inline const uint8_t *batch_copy(struct perf_batch *batch, const void *bytes, size_t size)
{
	batch->copied_bytes += size;
	return arena_copy(&batch->copies, bytes, size);
}

static inline void batch_add_sample(struct perf_batch *batch, const struct sample_ref *sample)
{
	*VECTOR_EXTEND(&batch->samples, 1) = *sample;
	batch->earliest = MIN(batch->earliest, sample->when.time);
	batch->latest = MAX(batch->latest, sample->when.time);
}
