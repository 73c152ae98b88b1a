#include "formats/perf/sparse_segment.h"

#include <errno.h>
#include <sys/uio.h>

#include "formats/perf/framer.h"
#include "formats/perf/sample.h"

enum {
	SMALLEST_SPARSE_COPY = 32000,
	/* The fields before a copy, and those after it, mostly fit in these. */
	HEAD_SIZE = 2048,
	TAIL_SIZE = 256,
	PART_SIZE = 1 << 20, /* of a segment, which bounds the buffer */
	OVERHANG = RECORD_LARGEST + RECORD_HEADER_SIZE
};

bool may_read_sparsely(const struct batch_pool *pool)
{
	return pool->header->largest_stack_copy >= SMALLEST_SPARSE_COPY && !pool->header->swapped &&
	       !pool->header->is_compressed && pool->reading != READ_RAW_RECORDS;
}

/* The bytes lie in the buffer as they do in the file, with holes where nothing was read. */
struct sparse_reader {
	const struct chunk_source *file;
	uint64_t origin; /* of the buffer, in the file */
	uint8_t *buffer;
	size_t size;
	size_t read_end; /* the current record has no hole before this */
	size_t ahead; /* how much of a record is read with its header: what the last one needed */
};

static bool read_range(const struct sparse_reader *reader, size_t start, size_t end)
{
	return start >= end ||
	       file_read_at(reader->file->descriptor, reader->buffer + start, end - start,
			    (int64_t)(reader->origin + start)) == (ssize_t)(end - start);
}

/* Reads from `start` to the header at `header`, and some way past that. */
static bool read_through_header(struct sparse_reader *reader, size_t start, size_t header)
{
	if (header + RECORD_HEADER_SIZE <= reader->read_end)
		return true;
	start = MAX(start, reader->read_end);
	reader->read_end = MIN(header + reader->ahead, reader->size);
	return header + RECORD_HEADER_SIZE <= reader->size &&
	       read_range(reader, start, reader->read_end);
}

/* False unless it is a sound sample with room for a stack, which may be shortened. */
static bool find_stack(const struct perf_header *header, const struct perf_record *record,
		       struct perf_sample_extras *extras)
{
	const struct perf_event *event =
		record->type == RECORD_SAMPLE ? perf_record_event(header, record) : NULL;

	/* The layout of branches is found by trial, which other bytes could mislead. */
	return event && event->sample_type & SAMPLE_STACK_USER &&
	       !(event->sample_type & SAMPLE_BRANCH_STACK) &&
	       perf_parse_sample(record->bytes, event, &(struct perf_sample){ 0 }, extras) ==
		       SAMPLE_IS_WHOLE &&
	       extras->stack_room;
}

/* A copy that was not full stays so, since that says why it ended. */
static void shorten(struct perf_batch *batch, struct perf_record *sample,
		    const struct perf_sample_extras *extras, uint64_t used)
{
	uint64_t room = MIN(extras->stack_room, roundup(used + 1, 8));
	size_t head = (size_t)(extras->stack - sample->bytes);
	size_t tail = sample->size - head - extras->stack_room;
	uint16_t size = (uint16_t)(head + room + tail);
	uint8_t *copy = arena_alloc(&batch->copies, size);

	memcpy(copy, sample->bytes, head + used);
	memset(copy + head + used, 0, room - used);
	memcpy(copy + head + room, extras->stack + extras->stack_room, tail);
	memcpy(copy + RECORD_HEADER_SIZE - sizeof(size), &size, sizeof(size));
	memcpy(copy + head - sizeof(room), &room, sizeof(room));
	memcpy(copy + head + room, &used, sizeof(used));
	batch->copied_bytes += size;
	sample->bytes = copy;
	sample->size = size;
}

/* Moves the record at `at` into the batch's own memory. False unless it is plain. */
static bool take_record(struct sparse_reader *reader, struct perf_batch *batch, size_t at,
			struct perf_record *record)
{
	const uint8_t *buffer = reader->buffer;
	const size_t end = at + perf_record_at(buffer + at, false).size;
	size_t hole = MAX(reader->read_end, MIN(at + HEAD_SIZE, end));
	const size_t hole_end = MAX(hole, end - MIN(end, TAIL_SIZE));
	struct perf_sample_extras extras;

	if (end > reader->size || !read_range(reader, reader->read_end, hole) ||
	    !read_through_header(reader, MIN(hole_end, end), end) ||
	    !begins_with_plain_record(cursor_over(buffer + at, reader->size - at, false), record))
		return false;

	bool has_stack = find_stack(batch->header, record, &extras);

	/* Parsing has looked into the hole, unless that lies within the stack. */
	if (hole < hole_end && !(has_stack && extras.stack <= buffer + hole &&
				 extras.stack + extras.stack_room >= buffer + hole_end)) {
		if (!read_range(reader, hole, hole_end))
			return false;
		hole = hole_end;
		has_stack = find_stack(batch->header, record, &extras);
	}
	if (!has_stack) {
		record->bytes = batch_copy(batch, record->bytes, record->size);
		return true;
	}

	uint64_t used = batch->reading == READ_SAMPLES ? extras.stack_size : 0;
	size_t used_end = (size_t)(extras.stack - buffer) + used;

	reader->ahead = MAX(used_end - at + TAIL_SIZE, HEAD_SIZE);
	if (!read_range(reader, hole, MIN(used_end, hole_end)))
		return false;
	shorten(batch, record, &extras, used);
	return true;
}

/* A disk is quicker to read all of a part than to seek each of its samples. */
static bool is_on_disk(const struct chunk_source *file, uint64_t offset)
{
	struct iovec byte = { &(char){ 0 }, 1 };

	return preadv2(file->descriptor, &byte, 1, (off_t)offset, RWF_NOWAIT) < 0 &&
	       errno == EAGAIN;
}

/* Goes on from the segment's `end`. Returns false if the scan has stopped. */
static bool read_part(struct segment *segment, struct sparse_reader *reader, bool guesses_start)
{
	struct perf_batch *batch = segment->batch;
	const size_t limit = MIN(segment->limit - segment->end, PART_SIZE);
	struct perf_record record;
	size_t at = 0;

	reader->origin = segment->end;
	reader->size = MIN(limit + OVERHANG, reader->file->end - reader->origin);
	reader->read_end =
		MIN(reader->size, is_on_disk(reader->file, reader->origin + limit) ? SIZE_MAX
				  : guesses_start ? 3 * RECORD_LARGEST
						  : reader->ahead);
	if (reader->size < RECORD_HEADER_SIZE || !read_range(reader, 0, reader->read_end))
		return false;
	if (guesses_start) {
		struct cursor window =
			cursor_over(reader->buffer, MIN(reader->size, 3 * RECORD_LARGEST), false);

		guess_first_record(batch->header, &window);
		at = (size_t)(window.pos - reader->buffer);
		segment->start += at;
	}
	while (at < limit && at + RECORD_HEADER_SIZE <= reader->read_end &&
	       take_record(reader, batch, at, &record)) {
		struct cursor no_more = cursor_over(NULL, 0, false);

		record.offset = reader->origin + at;
		batch_add(batch, record, &no_more, NULL);
		at += perf_record_at(reader->buffer + at, false).size;
	}
	segment->end += at;
	return at >= limit;
}

void segment_read_sparsely(struct segment *segment, const struct chunk_source *file,
			   struct batch_pool *pool, bool guesses_start)
{
	struct chunk *scratch = chunk_take(&pool->chunks, 0, PART_SIZE + OVERHANG);
	struct sparse_reader reader = { file, .buffer = scratch->bytes, .ahead = HEAD_SIZE };

	segment->batch = batch_take(pool);
	segment->end = segment->start;
	while (segment->end < segment->limit && read_part(segment, &reader, guesses_start))
		guesses_start = false;
	chunk_return(scratch);
}
