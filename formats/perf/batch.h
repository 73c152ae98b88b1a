/*
 * The unit of work: some hundreds of records, and the bytes that they lie in.
 *
 * A batch is filled without a look at any other, so several threads can fill batches at once. The
 * reader then accepts them one by one, which works out all that depends on earlier records.
 */
#pragma once

#include "base/arena.h"
#include "formats/perf/chunks.h"
#include "formats/perf/damage.h"
#include "formats/perf/group_reads.h"
#include "formats/perf/record.h"

enum perf_reading {
	READ_SAMPLES,
	READ_FIXED_FIELDS,    /* may trim the samples to those, which takes far less memory */
	READ_WITHOUT_SAMPLES, /* only counts them */
	READ_RAW_RECORDS,     /* every record is in `records`, file after file */
};

/* A user chain that is not in its sample's chain field: a deferred one, or an off-CPU sample's. */
struct detached_chain {
	struct words addresses;
	/* An off-CPU sample is taken in BPF, and its payload has the waiting task's own fields. */
	bool is_off_cpu;
	int32_t ids[2]; /* its pid and tid; which comes first depends on the version of perf */
	uint64_t period, cgroup;
};

/* Samples that follow one another in memory, of any tasks and in any order of time. */
struct sample_run {
	const uint8_t *record;			      /* the first */
	const struct perf_event *event;		      /* of the first */
	const struct perf_event *const *later_events; /* NULL if they are the same */
	const struct detached_chain *detached; /* mostly NULL; with one, the run is one sample */
	struct instant when;		       /* the earliest time, and the turn of all */
	uint64_t latest;
	uint64_t offset; /* of the first, or if inflated of the compressed record */
	uint32_t count;
	uint32_t first_weight; /* in the batch; each sound sample that reads counters has some */
	bool has_own_times;    /* else all of them are taken to be at `when` */
	bool is_inflated;
	bool is_trimmed;   /* each record is only its fixed fields, and is known to be sound */
	bool awaits_chain; /* one sample, whose user chain comes in another record */
};

/* Drops the first sample, and leaves `when` and `first_weight` as they are. */
static inline void sample_run_advance(struct sample_run *run)
{
	size_t size = run->is_trimmed ? run->event->fixed_size
				      : perf_record_at(run->record, run->event->swapped).size;

	run->record += size;
	run->offset += run->is_inflated ? 0 : size;
	if (--run->count && run->later_events)
		run->event = *run->later_events++;
}

struct perf_batch {
	VECTOR(struct sample_run) runs;	    /* some may be empty */
	VECTOR(struct perf_record) records; /* the others, in the order of the file */
	struct group_reads reads;

	/* These are set by the time that it is handed out. */
	uint64_t earliest, latest; /* of the samples' times */
	uint64_t watermark;	   /* no record that is still to be read is earlier than this */
	size_t input_size;	   /* about how many bytes of records it was made from */
	size_t sample_count;
	const char *file; /* in a directory recording: "data.3" */
	pthread_t filler; /* in whose cache it is */

	/* These are for the reader. */
	const struct perf_header *header;
	enum perf_reading reading;
	uint64_t turn;	    /* how many of its records are no samples */
	uint64_t last_time; /* of the last record that has one */
	uint64_t samples_of_no_event;
	struct perf_damage damage;
	/* A batch has the samples of few CPUs, and so has few ids. */
	struct recent_id {
		uint64_t id;
		const struct perf_event *event;
	} recent_ids[64];

	struct chunk *chunk;
	/* Where a segment's chunk is from; see set_aside.h. */
	struct batch_origin {
		const struct chunk_source *file;
		uint64_t offset;
		uint64_t size, hash; /* once it has been set aside */
	} origin;
	struct output trimmed;
	struct arena copies; /* of what is not in the chunk */
	size_t copied_bytes;
};

/* Makes and reuses the batches of one recording, for any thread. */
struct batch_pool {
	const struct perf_header *header;
	enum perf_reading reading;
	struct spares chunks, batches;
};

struct perf_batch *batch_take(struct batch_pool *pool);
/* `batch` may be NULL. */
void batch_return(struct batch_pool *pool, struct perf_batch *batch);
void batch_pool_free(struct batch_pool *pool);

static inline const uint8_t *batch_copy(struct perf_batch *batch, const void *bytes, size_t size)
{
	batch->copied_bytes += size;
	return arena_copy(&batch->copies, bytes, size);
}

/*
 * Adds a record. After a sample it also takes the samples that follow from `rest`, as far as they
 * plainly are records and begin before `limit`.
 */
void batch_add(struct perf_batch *batch, struct perf_record record, struct cursor *rest,
	       const uint8_t *limit);

/* Ends the filling. If little of the chunk is wanted, it copies that and gives up the chunk. */
void batch_trim(struct perf_batch *batch);

/* About how much memory it keeps from other uses. It does not depend on the number of threads. */
size_t batch_weight(const struct perf_batch *batch);
