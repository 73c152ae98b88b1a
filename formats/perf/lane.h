/*
 * The batches of one file, in order. They come from its segments where the records are plain, and
 * from its stream elsewhere. Reading ahead only does early what lane_next() would do, so the
 * batches are the same for any number of threads.
 */
#pragma once

#include "formats/perf/files.h"
#include "formats/perf/segment.h"
#include "formats/perf/stream.h"

struct lane {
	const char *name; /* NULL for the file with the header */
	char *prefix;	  /* for messages */
	struct batch_pool *pool;
	struct stream stream;
	size_t segment_size;
	bool needs_stream; /* the last segment stopped early */
	bool has_ended;
	bool is_sparse; /* until it turns out that most bytes are needed */
	uint64_t needed_bytes;

	/* A queue, from `first_ahead` on. */
	VECTOR(struct early_batch) ahead;
	size_t first_ahead;
	unsigned header_revision; /* by which those were parsed */
};

void lane_init(struct lane *lane, const struct perf_file *file, struct batch_pool *pool,
	       size_t segment_size);
void lane_free(struct lane *lane);

/*
 * The recorder's own records can change how later ones are parsed. So the stream of the file with
 * the header calls this after each record that is no sample, and when the batch is full.
 */
struct lane_listener {
	struct error *(*catch_up)(void *context, struct perf_batch *batch);
	void *context;
};

/* There is a batch even after an error. Sets `has_ended` with the last. */
MUST_USE struct error *lane_next(struct lane *lane, const struct lane_listener *listener,
				 struct perf_batch **batch);

/* Whether it could have read ahead, and has not. */
bool lane_wants_reading_ahead(const struct lane *lane);
/* Reads until about `batches` are waiting, which it shares among the files by their sizes. */
void lanes_read_ahead(struct lane *lanes, size_t count, size_t batches, unsigned jobs);

uint64_t lane_bytes_done(const struct lane *lane);
