/*
 * A batch that has long to wait can give up its bytes, and read them from the file again when its
 * samples are wanted. Its other records must have been used by then. Any thread may do either.
 */
#pragma once

#include "formats/perf/batch.h"

static inline bool batch_is_set_aside(const struct perf_batch *batch)
{
	return !batch->chunk && batch->origin.size;
}

/* Only a segment of a plain file can, and only if its samples are all still there. */
bool batch_can_be_set_aside(const struct perf_batch *batch);
void batch_set_aside(struct perf_batch *batch);
/* Does nothing unless it was set aside. After an error, its samples must not be looked at. */
MUST_USE struct error *batch_take_up(struct perf_batch *batch);
