#include "formats/perf/segment.h"

#include "formats/perf/framer.h"

enum {
	USUAL_RECORD_SIZE = 2048, /* beside a copy of the stack */
	LARGEST_OVERHANG = RECORD_LARGEST + RECORD_HEADER_SIZE
};

/* Extends the chunk to `size` bytes from `start`, as far as the file has them. */
static void read_up_to(struct chunk *chunk, const struct chunk_source *file, uint64_t start,
		       size_t size)
{
	size_t wanted = MIN(size, file->end - start) - chunk->size;
	ssize_t got = file_read_at(file->descriptor, chunk->bytes + chunk->size, wanted,
				   (int64_t)(start + chunk->size));

	chunk->size += (size_t)MAX(got, 0);
}

/* Records keep their alignment, so only every eighth byte is tried. */
void guess_first_record(const struct perf_header *header, struct cursor *window)
{
	const uint8_t *last = window->pos + MIN(cursor_left(window), RECORD_LARGEST);

	for (struct perf_record record; window->pos + 8 < last; window->pos += 8) {
		if (LIKELY(!may_be_header(window->pos, window->swapped)) ||
		    !begins_with_plain_record(*window, &record) ||
		    judge_sequence(header, *window, true, 0) != SEQUENCE_IS_SOUND)
			continue;

		size_t stale = superseded_bytes(header, *window, 0);

		if (!stale)
			return;
		window->pos += stale - 8;
	}
}

static bool take_plain_record(struct cursor *window, struct perf_record *record)
{
	if (!begins_with_plain_record(*window, record))
		return false;
	window->pos += record->size;
	return true;
}

void segment_read(struct segment *segment, const struct chunk_source *file, struct batch_pool *pool,
		  bool guesses_start)
{
	const struct perf_header *header = pool->header;
	const uint64_t origin = segment->start;
	const size_t size = segment->limit - origin;
	struct perf_batch *batch = segment->batch = batch_take(pool);
	struct chunk *chunk = batch->chunk = chunk_take(&pool->chunks, 0, size + LARGEST_OVERHANG);
	struct cursor window = cursor_over(chunk->bytes, 0, header->swapped);
	const uint8_t *limit = chunk->bytes + size;
	/* The last record hangs over the limit, and is taken only with the header after it. */
	size_t overhangs[] = { MIN((size_t)header->largest_stack_copy + USUAL_RECORD_SIZE,
				   LARGEST_OVERHANG),
			       LARGEST_OVERHANG };

	batch->origin = (struct batch_origin){ file, origin };
	for (size_t i = 0; i < COUNT_OF(overhangs) && window.pos < limit; i++) {
		read_up_to(chunk, file, origin, size + overhangs[i]);
		window.end = chunk->bytes + chunk->size;
		if (guesses_start && !i) {
			guess_first_record(header, &window);
			segment->start += (size_t)(window.pos - chunk->bytes);
		}
		for (struct perf_record record;
		     window.pos < limit && take_plain_record(&window, &record);) {
			record.offset = origin + (size_t)(record.bytes - chunk->bytes);
			batch_add(batch, record, &window, limit);
		}
	}
	segment->end = origin + (size_t)(window.pos - chunk->bytes);
	batch_trim(batch);
}
