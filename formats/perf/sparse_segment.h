/*
 * Reads a segment without the unused parts of its stack copies. A sample has room for as many bytes
 * as the user asked for, often 64 KB, of which a shallow stack fills a few. Each such sample is
 * rewritten as a shorter one that means the same.
 *
 * This takes a system call or two for each sample, so it pays only for large copies.
 */
#pragma once

#include "formats/perf/segment.h"

bool may_read_sparsely(const struct batch_pool *pool);

/* As segment_read(). The batch's `copied_bytes` tell how much was needed. */
void segment_read_sparsely(struct segment *segment, const struct chunk_source *file,
			   struct batch_pool *pool, bool guesses_start);
