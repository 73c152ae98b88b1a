#include "formats/perf/reader.h"

#include <fcntl.h>
#include <inttypes.h>

#include "formats/perf/deferred_chains.h"
#include "formats/perf/features.h"
#include "formats/perf/lane.h"

enum {
	/* Large waves keep many threads busy, and small ones need little fresh memory. */
	WAVES_IN_FILE = 64,
	/* Large files shrink by at least this factor when their samples are trimmed. */
	TRIMMING_DIVISOR = 4,
	LIGHTEST_WAVE = 2 << 20,
	FEWEST_SEGMENTS_IN_WAVE = 4,
	HEAVIEST_WAVE = 32 << 20,
	MOST_BATCHES_AHEAD = 512,
	/* A directory's files are read in step, with a few segments of each in memory. */
	SEGMENTS_OF_ALL_FILES = 16 << 20,
	SMALLEST_SEGMENT = 32 << 10,
	/* Finding a segment's first record costs about as much as reading three stack copies. */
	STACK_COPIES_IN_SEGMENT = 64,
	LARGEST_SEGMENT = 1 << 20,
};

/* A directory's files are each nearly sorted, so each is taken to be complete up to a batch ago. */
struct lane_progress {
	uint64_t last_seen, watermark;
	bool has_ended;
};

struct perf_reader {
	unsigned jobs;
	struct perf_facts *facts;
	struct perf_files files;
	struct batch_pool pool;
	struct lane *lanes; /* these two have an item for each file */
	struct lane_progress *progress;
	uint64_t batches_read, weight_read;
	bool has_ended;
	void (*see_run)(void *context, const struct sample_run *run); /* or NULL */
	void *watcher;

	/* The batch that is being accepted, and how much of it has been. */
	struct lane *lane;
	size_t accepted_runs, accepted_records;

	/* What the records so far mean for later ones. */
	counter_table counters;
	struct deferred_chains deferred_chains;
	struct output tracing_data;
	bool has_times;
	uint64_t turn; /* at the start of the batch */
	uint64_t latest_in_round, latest_in_last_round, watermark;
};

void perf_facts_free(struct perf_facts *facts)
{
	perf_header_free(&facts->header);
	set_free(&facts->tally.unknown_types);
	damage_free(&facts->damage);
}

static void open_lanes(struct perf_reader *reader)
{
	size_t count = reader->files.files.count, segment_size = CHUNK_SIZE;

	while (segment_size < LARGEST_SEGMENT && !reader->facts->header.is_compressed &&
	       segment_size / STACK_COPIES_IN_SEGMENT < reader->facts->header.largest_stack_copy)
		segment_size *= 2;
	while (segment_size > SMALLEST_SEGMENT && segment_size * count > SEGMENTS_OF_ALL_FILES)
		segment_size /= 2;
	reader->lanes = xcalloc(count, sizeof(*reader->lanes));
	reader->progress = xcalloc(count, sizeof(*reader->progress));
	for (size_t i = 0; i < count; i++)
		lane_init(&reader->lanes[i], &reader->files.files.items[i], &reader->pool,
			  segment_size);
}

struct error *perf_reader_open(const char *path, struct input *input, enum perf_reading reading,
			       unsigned jobs, struct perf_facts *facts, struct perf_reader **result)
{
	AUTO(perf_reader_guard) struct perf_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct perf_reader){
		jobs,
		facts,
		.pool = { &facts->header, reading },
	};
	TRY(perf_files_open(&reader->files, path, input, &facts->header, &facts->damage));
	open_lanes(reader);
	reader->has_times = perf_header_has_times(&facts->header);
	*result = TAKE(reader);
	return NULL;
}

struct error *perf_reader_read_again(const struct perf_reader *reader, const char *path,
				     enum perf_reading reading, struct perf_facts *facts,
				     batch_visitor *visit, void *context)
{
	AUTO(perf_reader_guard) struct perf_reader *second = NULL;
	struct input duplicate = reader->files.input;

	duplicate.descriptor = fcntl(duplicate.descriptor, F_DUPFD_CLOEXEC, 0);
	if (duplicate.descriptor < 0)
		return error_errno("cannot open it again");
	TRY(perf_reader_open(path, &duplicate, reading, reader->jobs, facts, &second));
	for (bool goes_on = true; goes_on;) {
		struct perf_batch *batch;

		TRY(perf_reader_next(second, &batch));
		goes_on = batch && visit(context, second, batch);
		perf_reader_release(second, batch);
	}
	return NULL;
}

void perf_reader_close(struct perf_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; reader->lanes && i < reader->files.files.count; i++)
		lane_free(&reader->lanes[i]);
	free(reader->lanes);
	free(reader->progress);
	set_free(&reader->counters);
	deferred_chains_free(&reader->deferred_chains);
	output_free(&reader->tracing_data);
	batch_pool_free(&reader->pool);
	perf_files_free(&reader->files);
	free(reader);
}

void perf_reader_release(struct perf_reader *reader, struct perf_batch *batch)
{
	batch_return(&reader->pool, batch);
}

void perf_reader_watch(struct perf_reader *reader,
		       void (*see_run)(void *context, const struct sample_run *run), void *context)
{
	reader->see_run = see_run;
	reader->watcher = context;
}

static bool keeps_samples(const struct perf_reader *reader)
{
	return reader->pool.reading == READ_SAMPLES || reader->pool.reading == READ_FIXED_FIELDS;
}

static void accept_run(struct perf_reader *reader, struct perf_batch *batch, size_t index)
{
	struct perf_tally *tally = &reader->facts->tally;
	struct sample_run *run = &batch->runs.items[index];

	tally->sample_records += run->count;
	tally->records += run->count;
	if (run->has_own_times) {
		reader->latest_in_round = MAX(reader->latest_in_round, run->latest);
		/* Less one, so that the 0 of no time yet is the largest. */
		tally->first_time = MIN(tally->first_time - 1, run->when.time - 1) + 1;
		tally->last_time = MAX(tally->last_time, run->latest);
	} else {
		run->when.time = run->latest =
			MAX(reader->latest_in_round, reader->latest_in_last_round);
	}
	if (!reader->has_times) {
		run->when.time = run->latest = 0;
		run->has_own_times = false;
	}
	run->when.turn += reader->turn;
	if (reader->see_run)
		reader->see_run(reader->watcher, run);
	if (run->awaits_chain && keeps_samples(reader))
		deferred_chains_add_sample(&reader->deferred_chains, batch, index);
}

/*
 * The writer drains one buffer after another, so a round's end vouches only for the times of the
 * round before. That is not taken as a running maximum: one garbled time would then stand for ever.
 */
static void end_round(struct perf_reader *reader, struct perf_batch *batch)
{
	if (reader->facts->header.is_unordered)
		return;
	batch->watermark = MAX(batch->watermark, reader->watermark);
	reader->watermark = reader->latest_in_last_round;
	if (reader->latest_in_round)
		reader->latest_in_last_round = reader->latest_in_round;
	reader->latest_in_round = 0;
}

static void finish_tracing_data(struct perf_reader *reader)
{
	struct output *data = &reader->tracing_data;

	if (!data->size || reader->lanes[0].stream.framer.payload_left)
		return;
	if (!perf_parse_tracing_data(
		    &reader->facts->header,
		    cursor_over(data->bytes, data->size, reader->facts->header.swapped)))
		damage_add(&reader->facts->damage, 0, "the tracepoint formats are broken");
	output_free(data);
}

static struct error *accept_record(struct perf_reader *reader, struct perf_batch *batch,
				   struct perf_record *record)
{
	struct perf_facts *facts = reader->facts;

	facts->tally.records++;
	reader->latest_in_round = MAX(reader->latest_in_round, record->when.time);
	record->when.time = reader->has_times ? record->when.time : 0;
	record->when.turn += reader->turn;
	TRY(error_prefix(perf_tally_record(&facts->tally, &facts->header, record), "byte %" PRIu64,
			 record->offset));
	if (record->is_malformed)
		damage_add(&facts->damage, record->size,
			   "%sthe %s record at byte %" PRIu64 " is malformed", reader->lane->prefix,
			   perf_record_name(record->type), record->offset);
	if (record->type == RECORD_FINISHED_ROUND)
		end_round(reader, batch);
	else if (record->type == RECORD_ATTR && facts->header.events.count)
		reader->has_times &= perf_event_has_times(VECTOR_LAST(&facts->header.events));
	else if (record->type == RECORD_TRACING_DATA && !reader->lane->name)
		stream_framer_of(&reader->lane->stream, record)->payload = &reader->tracing_data;
	else if (record->type == RECORD_CALLCHAIN_DEFERRED && keeps_samples(reader))
		deferred_chains_add_chain(&reader->deferred_chains, batch, record);
	return NULL;
}

/* Accepts what has been added to the batch since the last call, in the order of the file. */
static struct error *accept(void *context, struct perf_batch *batch)
{
	struct perf_reader *reader = context;
	struct perf_tally *tally = &reader->facts->tally;
	size_t run = reader->accepted_runs, run_count = batch->runs.count;
	size_t kept = reader->accepted_records;

	damage_move(&reader->facts->damage, &batch->damage);
	finish_tracing_data(reader);
	group_reads_accept(&batch->reads, &reader->counters);
	tally->records += batch->samples_of_no_event;
	tally->sample_records += batch->samples_of_no_event;
	tally->of_no_event += batch->samples_of_no_event;
	batch->samples_of_no_event = 0;
	for (size_t i = kept; i < batch->records.count; i++) {
		struct perf_record *record = &batch->records.items[i];

		while (run < run_count && batch->runs.items[run].when.turn < record->when.turn)
			accept_run(reader, batch, run++);
		if (record->type != RECORD_SAMPLE)
			TRY(accept_record(reader, batch, record));
		if (kept != i)
			batch->records.items[kept] = *record;
		kept += !record->is_malformed || reader->pool.reading == READ_RAW_RECORDS;
	}
	while (run < run_count)
		accept_run(reader, batch, run++);
	reader->accepted_runs = batch->runs.count;
	reader->accepted_records = batch->records.count = kept;
	return NULL;
}

/* The main file first, then the one that is furthest behind. NULL when all have ended. */
static struct lane *choose_lane(const struct perf_reader *reader)
{
	const struct lane_progress *times = reader->progress;
	size_t count = reader->files.files.count, chosen = count;

	for (size_t i = 0; i < count; i++) {
		if (times[i].has_ended)
			continue;
		if (!i || reader->pool.reading == READ_RAW_RECORDS)
			return &reader->lanes[i];
		if (chosen == count || times[i].watermark < times[chosen].watermark)
			chosen = i;
	}
	return chosen < count ? &reader->lanes[chosen] : NULL;
}

static void end_recording(struct perf_reader *reader, struct perf_batch *batch)
{
	struct perf_facts *facts = reader->facts;
	uint64_t expected = MAX(facts->tally.ring_buffers, 1);

	if (facts->header.is_directory && reader->files.is_directory &&
	    reader->files.numbered < expected)
		damage_add(&facts->damage, 0, "data.%u is missing%s", reader->files.numbered,
			   reader->files.numbered + 1 < expected ? ", and those after it" : "");
	deferred_chains_flush(&reader->deferred_chains, batch);
	assess_multiplexing(&facts->header, &reader->counters);
	reader->has_ended = true;
}

static uint64_t watermark_after(const struct perf_reader *reader, const struct perf_batch *batch,
				const struct lane *next)
{
	if (!next || !reader->has_times)
		return UINT64_MAX;
	if (reader->files.files.count == 1)
		return MAX(batch->watermark, reader->watermark);
	if (reader->facts->header.is_unordered || !next->name)
		return 0;
	return reader->progress[next - reader->lanes].watermark;
}

static void finish_batch(struct perf_reader *reader, struct perf_batch *batch)
{
	struct lane_progress *times = &reader->progress[reader->lane - reader->lanes];

	*times = (struct lane_progress){ batch->last_time ?: times->last_seen, times->last_seen,
					 reader->lane->has_ended };
	reader->turn += batch->turn;
	if (reader->lane->stream.inflater)
		reader->facts->header.is_compressed = true;
	batch->file = reader->lane->name;
	reader->lane = choose_lane(reader);
	if (!reader->lane)
		end_recording(reader, batch);
	batch->watermark = watermark_after(reader, batch, reader->lane);
	if (reader->has_times)
		deferred_chains_sweep(&reader->deferred_chains, batch->watermark);
	reader->batches_read++;
	reader->weight_read += batch_weight(batch);
	if (!keeps_samples(reader))
		batch->runs.count = 0;
	VECTOR_EACH(run, &batch->runs) {
		batch->sample_count += run->count;
		batch->earliest = MIN(batch->earliest, run->when.time);
		batch->latest = MAX(batch->latest, run->latest);
	}
}

struct error *perf_reader_next(struct perf_reader *reader, struct perf_batch **result)
{
	struct lane *lane = reader->lane = reader->lane ?: reader->lanes;
	struct perf_batch *batch;

	*result = NULL;
	if (reader->has_ended)
		return NULL;
	if (lane_wants_reading_ahead(lane))
		perf_reader_read_ahead(reader);
	reader->accepted_runs = reader->accepted_records = 0;

	struct error *error = lane_next(lane, &(struct lane_listener){ accept, reader }, &batch)
				      ?: accept(reader, batch);

	if (error) {
		perf_reader_release(reader, batch);
		reader->has_ended = true;
		return lane->name ? error_prefix(error, "%s", lane->name) : error;
	}
	finish_batch(reader, batch);
	*result = batch;
	return NULL;
}

struct perf_batch *perf_reader_excerpt(struct perf_reader *reader, uint64_t offset, size_t size)
{
	struct segment segment = { offset, offset + size };

	segment_read(&segment, &reader->lanes[0].stream.source, &reader->pool, true);
	return segment.batch;
}

size_t perf_reader_wave_weight(const struct perf_reader *reader)
{
	size_t lightest =
		MAX(LIGHTEST_WAVE, FEWEST_SEGMENTS_IN_WAVE * reader->lanes[0].segment_size);
	size_t weight = MIN(reader->files.total_bytes / WAVES_IN_FILE, HEAVIEST_WAVE);

	if (reader->pool.reading == READ_FIXED_FIELDS)
		weight /= TRIMMING_DIVISOR;
	/* A sparse segment's records lie in an arena, up to half of which may be unused. */
	if (reader->lanes[0].is_sparse)
		weight /= 2;
	return MAX(weight, lightest);
}

void perf_reader_read_ahead(struct perf_reader *reader)
{
	if (reader->jobs == 1 || reader->has_ended || !reader->lane)
		return;

	/* Until batches have been weighed, they are taken to be whole chunks. */
	size_t weight = (reader->weight_read + 4 * MAX(CHUNK_SIZE, reader->lane->segment_size)) /
			(reader->batches_read + 4);
	bool is_in_step = reader->lane->name && reader->pool.reading != READ_RAW_RECORDS;

	lanes_read_ahead(is_in_step ? reader->lanes + 1 : reader->lane,
			 is_in_step ? reader->files.files.count - 1 : 1,
			 MIN(perf_reader_wave_weight(reader) / weight + 1, MOST_BATCHES_AHEAD),
			 reader->jobs);
}

const struct perf_files *perf_reader_files(const struct perf_reader *reader)
{
	return &reader->files;
}

uint64_t perf_reader_bytes_done(const struct perf_reader *reader)
{
	uint64_t done = 0;

	for (size_t i = 0; i < reader->files.files.count; i++)
		done += lane_bytes_done(&reader->lanes[i]);
	return done;
}
