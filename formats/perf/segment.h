/*
 * A file is cut into segments of one size, which threads read and scan at once. A segment's records
 * are those that begin in it. Nothing marks where the first one begins, so a thread that is ahead
 * has to guess, and its batch counts only if the segment before turns out to end right there.
 *
 * A scan stops at anything unusual: damage, compression, the file's end, or a record that changes
 * the header. The file's stream then takes over.
 */
#pragma once

#include "formats/perf/batch.h"

struct segment {
	uint64_t start; /* of its first record; before a guess, where to begin looking */
	uint64_t limit; /* where the next segment begins */
	uint64_t end;	/* of the records that were taken; below `limit` if the scan stopped */
	struct perf_batch *batch;
};

/* Moves `window` to where a record most likely begins. */
void guess_first_record(const struct perf_header *header, struct cursor *window);

/* Sets `end` and `batch`. A failure to read gives an empty one, for the stream to report. */
void segment_read(struct segment *segment, const struct chunk_source *file, struct batch_pool *pool,
		  bool guesses_start);
