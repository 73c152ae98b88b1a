#include "formats/perf/lane.h"

#include "base/parallel.h"
#include "formats/perf/sparse_segment.h"

enum {
	/* Finding a segment's first record costs as much as reading a megabyte sparsely. */
	SEGMENTS_IN_SPARSE_ONE = 4,
	/* They are small so far, but each may turn out to be needed whole. */
	MOST_SPARSE_AHEAD = 20,
	NEEDED_BYTES_ON_TRIAL = 1 << 20
};

/* A segment that is still to be verified, or what a compressed stream gave. */
struct early_batch {
	struct segment segment;
	struct error *error;
	bool is_last;
};

void lane_init(struct lane *lane, const struct perf_file *file, struct batch_pool *pool,
	       size_t segment_size)
{
	*lane = (struct lane){
		.name = file->name,
		.prefix = file->name ? xasprintf("%s: ", file->name) : xstrdup(""),
		.pool = pool,
		.segment_size = segment_size,
		.needs_stream = !file->name,
		.is_sparse = may_read_sparsely(pool),
	};
	lane->stream = (struct stream){
		.source = { .pool = &pool->chunks,
			    .pipe = file->pipe,
			    .descriptor = file->descriptor,
			    .start = file->records.start,
			    .offset = file->records.start,
			    .end = file->records.end,
			    .step = FIRST_CHUNK_SIZE },
		.framer = { .header = pool->header,
			    .file = lane->prefix,
			    .is_cut = file->records.is_cut,
			    .end_offset = file->records.start,
			    .window = cursor_over(NULL, 0, pool->header->swapped) },
		.lists_compressed = pool->reading == READ_RAW_RECORDS,
	};
}

static size_t count_ahead(const struct lane *lane)
{
	return lane->ahead.count - lane->first_ahead;
}

static struct early_batch take_ahead(struct lane *lane)
{
	return lane->ahead.items[lane->first_ahead++];
}

/* Drops the segments that end at or before `offset`. */
static void drop_ahead(struct lane *lane, uint64_t offset)
{
	while (count_ahead(lane) && lane->ahead.items[lane->first_ahead].segment.limit <= offset) {
		struct early_batch dropped = take_ahead(lane);

		batch_return(lane->pool, dropped.segment.batch);
		error_free(dropped.error);
	}
}

void lane_free(struct lane *lane)
{
	drop_ahead(lane, UINT64_MAX);
	vector_free(&lane->ahead);
	stream_free(&lane->stream);
	free(lane->prefix);
}

static struct error *read_stream(struct lane *lane, const struct lane_listener *listener,
				 struct perf_batch **result)
{
	struct perf_batch *batch = *result = batch_take(lane->pool);
	struct stream *stream = &lane->stream;
	struct perf_record record;

	stream_begin_batch(stream, batch);
	while (!stream->error && stream_next(stream, batch, &record)) {
		struct cursor *rest = &stream_framer_of(stream, &record)->window;

		batch_add(batch, record, rest, rest->end);
		stream->framer.near_time = batch->last_time ?: stream->framer.near_time;
		if (listener && record.type != RECORD_SAMPLE)
			TRY(listener->catch_up(listener->context, batch));
	}
	if (listener)
		TRY(listener->catch_up(listener->context, batch));
	batch_trim(batch);
	return TAKE(stream->error);
}

static bool can_use_segments(const struct lane *lane)
{
	return !lane->needs_stream && stream_can_skip(&lane->stream);
}

static size_t size_of_segments(const struct lane *lane)
{
	return lane->segment_size * (lane->is_sparse ? SEGMENTS_IN_SPARSE_ONE : 1);
}

/* The segment that `offset` is in, from there on. */
static struct segment segment_from(const struct lane *lane, uint64_t offset)
{
	uint64_t inside = (offset - lane->stream.source.start) % size_of_segments(lane);

	return (struct segment){ offset, offset - inside + size_of_segments(lane) };
}

static void read_segment(struct lane *lane, struct segment *segment, bool guesses_start)
{
	if (lane->is_sparse)
		segment_read_sparsely(segment, &lane->stream.source, lane->pool, guesses_start);
	else
		segment_read(segment, &lane->stream.source, lane->pool, guesses_start);
}

/* With deep stacks, or many small records, it is quicker to read everything. */
static void review_sparseness(struct lane *lane, const struct perf_batch *batch)
{
	lane->needed_bytes += batch->copied_bytes;
	if (lane->needed_bytes > NEEDED_BYTES_ON_TRIAL + lane_bytes_done(lane) / 2) {
		lane->is_sparse = false;
		drop_ahead(lane, UINT64_MAX);
	}
}

static struct perf_batch *next_segment(struct lane *lane)
{
	uint64_t offset = framer_offset(&lane->stream.framer);
	struct segment segment = segment_from(lane, offset);

	if (count_ahead(lane) && lane->ahead.items[lane->first_ahead].segment.start == offset &&
	    lane->ahead.items[lane->first_ahead].segment.limit == segment.limit)
		segment = take_ahead(lane).segment;
	else
		read_segment(lane, &segment, false);
	lane->needs_stream = segment.end < segment.limit;
	segment.batch->input_size = size_of_segments(lane);
	stream_skip_to(&lane->stream, segment.end, segment.batch->last_time);
	if (lane->is_sparse)
		review_sparseness(lane, segment.batch);
	return segment.batch;
}

struct error *lane_next(struct lane *lane, const struct lane_listener *listener,
			struct perf_batch **batch)
{
	struct early_batch next = { 0 };
	bool was_inflating = lane->stream.inflater;

	if (was_inflating && count_ahead(lane)) {
		next = take_ahead(lane);
	} else if (can_use_segments(lane)) {
		next.segment.batch = next_segment(lane);
	} else {
		next.error = read_stream(lane, lane->name ? NULL : listener, &next.segment.batch);
		next.is_last = lane->stream.has_ended;
		lane->needs_stream = false;
	}
	if (!was_inflating) {
		bool is_stale = next.is_last || lane->stream.inflater ||
				lane->header_revision != lane->pool->header->revision;

		drop_ahead(lane, is_stale ? UINT64_MAX : framer_offset(&lane->stream.framer));
	}
	lane->has_ended = next.is_last;
	*batch = next.segment.batch;
	return next.error;
}

/* One zstd stream can only be inflated in order, but each file of a directory has its own. */
static bool can_inflate_ahead(const struct lane *lane)
{
	return lane->name && lane->stream.inflater && !lane->stream.has_ended &&
	       !(count_ahead(lane) && VECTOR_LAST(&lane->ahead).error);
}

static bool can_scan_ahead(const struct lane *lane)
{
	return can_use_segments(lane) && !lane->pool->header->is_compressed;
}

bool lane_wants_reading_ahead(const struct lane *lane)
{
	return !count_ahead(lane) && (can_inflate_ahead(lane) || can_scan_ahead(lane));
}

struct early_read {
	struct lane *lane;
	/* A segment's place in the queue. For a stream, the length to fill the queue to. */
	size_t index;
	bool guesses_start;
};

typedef VECTOR(struct early_read) early_reads;

static void read_early(void *context, size_t index, UNUSED unsigned worker)
{
	const struct early_read *read = &((const early_reads *)context)->items[index];
	struct lane *lane = read->lane;

	if (!lane->stream.inflater)
		read_segment(lane, &lane->ahead.items[read->index].segment, read->guesses_start);
	while (can_inflate_ahead(lane) && lane->ahead.count < read->index) {
		struct early_batch next = { 0 };

		next.error = read_stream(lane, NULL, &next.segment.batch);
		next.is_last = lane->stream.has_ended;
		VECTOR_PUSH(&lane->ahead, next);
	}
}

static void plan_reads(struct lane *lane, size_t batches, early_reads *reads)
{
	uint64_t offset = framer_offset(&lane->stream.framer);

	lane->ahead.count = count_ahead(lane);
	if (lane->ahead.count)
		memmove(lane->ahead.items, lane->ahead.items + lane->first_ahead,
			lane->ahead.count * sizeof(*lane->ahead.items));
	lane->first_ahead = 0;
	lane->header_revision = lane->pool->header->revision;
	if (can_inflate_ahead(lane))
		VECTOR_PUSH(reads, { lane, batches });
	if (lane->is_sparse)
		batches = MIN(batches, MOST_SPARSE_AHEAD);
	while (can_scan_ahead(lane) && lane->ahead.count < batches) {
		uint64_t limit = lane->ahead.count ? VECTOR_LAST(&lane->ahead).segment.limit : 0;
		uint64_t start = limit ? limit + (offset - limit) % 8 : offset;

		if (start >= lane->stream.source.end)
			break;
		VECTOR_PUSH(reads, { lane, lane->ahead.count, limit != 0 });
		VECTOR_PUSH(&lane->ahead, { segment_from(lane, start) });
	}
}

void lanes_read_ahead(struct lane *lanes, size_t count, size_t batches, unsigned jobs)
{
	AUTO_VECTOR early_reads reads = { 0 };
	double total = 1;

	for (size_t i = 0; i < count; i++)
		total += (double)lanes[i].stream.source.end;
	for (size_t i = 0; i < count; i++)
		plan_reads(
			&lanes[i],
			1 + (size_t)((double)batches * (double)lanes[i].stream.source.end / total),
			&reads);
	parallel_for(jobs, reads.count, read_early, &reads);
}

uint64_t lane_bytes_done(const struct lane *lane)
{
	return lane->stream.source.offset - lane->stream.source.start;
}
