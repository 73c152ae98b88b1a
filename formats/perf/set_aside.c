#include "formats/perf/set_aside.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"

static const uint8_t *place_in_chunk(const struct perf_batch *batch, const struct sample_run *run)
{
	return batch->chunk->bytes + (run->offset - batch->origin.offset);
}

bool batch_can_be_set_aside(const struct perf_batch *batch)
{
	if (!batch->chunk || !batch->origin.file)
		return false;
	VECTOR_EACH(run, &batch->runs)
		if (run->detached || run->offset - batch->origin.offset >= batch->chunk->size ||
		    run->record != place_in_chunk(batch, run))
			return false;
	return true;
}

void batch_set_aside(struct perf_batch *batch)
{
	batch->origin.size = batch->chunk->size;
	batch->origin.hash = hash_bytes(batch->chunk->bytes, batch->chunk->size);
	vector_free(&batch->records);
	chunk_return(TAKE(batch->chunk));
}

/* The samples were checked only as they were first read, so the bytes must be the same. */
struct error *batch_take_up(struct perf_batch *batch)
{
	struct batch_origin *origin = &batch->origin;

	if (!batch_is_set_aside(batch))
		return NULL;

	struct chunk *chunk = batch->chunk = chunk_take(origin->file->pool, 0, origin->size);
	ssize_t got = file_read_at(origin->file->descriptor, chunk->bytes, origin->size,
				   (int64_t)origin->offset);

	if (got < 0)
		return error_errno("cannot read at byte %" PRIu64, origin->offset);
	chunk->size = (size_t)got;
	if (hash_bytes(chunk->bytes, chunk->size) != origin->hash)
		return error_new("changed after byte %" PRIu64 " while it was being read",
				 origin->offset);
	VECTOR_EACH(run, &batch->runs)
		run->record = place_in_chunk(batch, run);
	return NULL;
}
