#include "analyzer/ingest/collect/dispatcher.h"

#include "base/parallel.h"
#include "formats/perf/set_aside.h"

enum {
	/* Beyond this, reading a held batch again is cheaper than fresh memory for it. */
	MOST_KEPT_BYTES = 8 << 20,
	/* Of what cannot be set aside. Only very large rounds, or none, need more. */
	MOST_HELD_BYTES = 32 << 20,
	HELD_FOR_EACH_FILE = CHUNK_SIZE
};

void dispatcher_free(struct dispatcher *dispatcher)
{
	job_list *lists[] = { &dispatcher->incoming, &dispatcher->held, &dispatcher->ready };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		VECTOR_EACH(job, lists[i])
			if (!job->until)
				perf_reader_release(dispatcher->reader, job->batch);
		vector_free(lists[i]);
	}
	vector_free(&dispatcher->to_set_aside);
	perf_reader_close(TAKE(dispatcher->reader));
}

static void take_records(struct dispatcher *dispatcher, const struct perf_batch *batch)
{
	VECTOR_EACH(record, &batch->records) {
		/* Both passes number the records alike. */
		if (record->when.turn <= dispatcher->last_turn)
			continue;
		dispatcher->last_turn = record->when.turn;
		history_add(dispatcher->history, record);
		if (dispatcher->attributes)
			attribute_plan_take_record(dispatcher->attributes, record);
	}
}

static bool prescan_batch(void *dispatcher, UNUSED struct perf_reader *reader,
			  const struct perf_batch *batch)
{
	take_records(dispatcher, batch);
	return true;
}

struct error *dispatcher_prescan(struct dispatcher *dispatcher, struct perf_facts *facts)
{
	TRY(perf_reader_read_again(dispatcher->reader, dispatcher->path, READ_WITHOUT_SAMPLES,
				   facts, prescan_batch, dispatcher));
	dispatcher->has_prescanned = true;
	return NULL;
}

static void hold_incoming(struct dispatcher *dispatcher)
{
	const struct load_request *request = dispatcher->request;
	const struct batch_consumer *consumer = &dispatcher->consumer;

	VECTOR_EACH(job, &dispatcher->incoming) {
		take_records(dispatcher, job->batch);
		if (consumer->see_batch)
			consumer->see_batch(consumer->context, job->batch);
		for (size_t i = 0; request->take_record && i < job->batch->records.count; i++)
			request->take_record(request->record_context,
					     &job->batch->records.items[i]);
		dispatcher->watermark = job->batch->watermark;
		if (job->batch->runs.count)
			VECTOR_PUSH(&dispatcher->held, *job);
		else
			perf_reader_release(dispatcher->reader, job->batch);
	}
	dispatcher->incoming.count = 0;
}

static uint64_t history_known_until(const struct dispatcher *dispatcher)
{
	return dispatcher->has_prescanned ? UINT64_MAX : dispatcher->watermark;
}

/* Releases the held jobs that end by the watermark. */
static void release_jobs(struct dispatcher *dispatcher, uint64_t watermark)
{
	size_t kept = 0;

	history_advance(dispatcher->history, watermark);
	VECTOR_EACH(job, &dispatcher->held) {
		if (job->batch->latest > watermark)
			dispatcher->held.items[kept++] = *job;
		else
			VECTOR_PUSH(&dispatcher->ready, *job);
	}
	dispatcher->held.count = kept;
}

struct wave {
	struct dispatcher *dispatcher;
	const struct counting_rules *rules;
	struct aggregator **aggregators;
	uint64_t most_bytes, bytes_done;
	struct error *error, *count_error;
	pthread_mutex_t lock;
	size_t claimed; /* the ready jobs before this index */
};

static void release_jobs_by_time(struct wave *wave)
{
	struct dispatcher *dispatcher = wave->dispatcher;
	struct slice_end end = end_of_slice(&dispatcher->held, wave->most_bytes - wave->bytes_done);

	history_advance(dispatcher->history, history_known_until(dispatcher));
	dispatcher->has_backlog = end.time < dispatcher->watermark;
	if (!dispatcher->has_backlog)
		end = (struct slice_end){ dispatcher->watermark };
	wave->bytes_done += release_slice(&dispatcher->held, &dispatcher->ready, end);
}

/* Chooses the held batches that are to be set aside. Returns the weight that has to stay. */
static size_t lighten_held_jobs(struct dispatcher *dispatcher)
{
	/* With stack copies, reading is much of the work, and so is done twice less readily. */
	size_t most = dispatcher->history->binaries.header->largest_stack_copy ? MOST_HELD_BYTES
									       : MOST_KEPT_BYTES;
	size_t weight = 0, needed = 0;

	VECTOR_EACH(job, &dispatcher->held) {
		/* Its list of runs stays, and is long if other records part the samples. */
		if (batch_is_set_aside(job->batch))
			needed += batch_weight(job->batch);
		if (job->from || batch_is_set_aside(job->batch))
			continue;
		weight += batch_weight(job->batch);
		if (!batch_can_be_set_aside(job->batch))
			needed += batch_weight(job->batch);
		else if (weight > most)
			VECTOR_PUSH(&dispatcher->to_set_aside, job->batch);
	}
	return needed;
}

static struct error *update_history(struct wave *wave)
{
	struct dispatcher *dispatcher = wave->dispatcher;
	const struct perf_files *files = perf_reader_files(dispatcher->reader);
	size_t most_held = files->input.seekable
				   ? MOST_HELD_BYTES + HELD_FOR_EACH_FILE * files->files.count
				   : SIZE_MAX;

	hold_incoming(dispatcher);
	dispatcher->has_backlog = false;
	if (dispatcher->goes_by_time)
		release_jobs_by_time(wave);
	else
		release_jobs(dispatcher, history_known_until(dispatcher));

	bool holds_too_much = lighten_held_jobs(dispatcher) > most_held;

	if (holds_too_much && dispatcher->goes_by_time) {
		/* Counted samples then wait in place of the batches, which may be far larger. */
		dispatcher->goes_by_time = false;
	} else if (holds_too_much) {
		AUTO(perf_facts_free) struct perf_facts facts = { 0 };

		TRY(dispatcher_prescan(dispatcher, &facts));
		release_jobs(dispatcher, UINT64_MAX);
		dispatcher->to_set_aside.count = 0;
	}
	dispatcher->waves++;
	if (!dispatcher->ready.count)
		return NULL;
	history_freeze(dispatcher->history);
	if (dispatcher->attributes)
		attribute_plan_update(dispatcher->attributes);
	VECTOR_EACH(job, &dispatcher->ready) {
		job->wave = dispatcher->waves;
		job->architecture = dispatcher->history->binaries.header->architecture;
	}
	return NULL;
}

static struct error *take_wave(struct dispatcher *dispatcher, uint64_t most_bytes)
{
	struct perf_reader *reader = dispatcher->reader;
	const struct perf_files *files = perf_reader_files(reader);

	dispatcher->incoming_bytes = 0;
	if (dispatcher->has_backlog)
		return NULL;
	for (size_t weight = 0;
	     weight < perf_reader_wave_weight(reader) && dispatcher->incoming_bytes < most_bytes;) {
		struct perf_batch *batch;

		TRY(perf_reader_next(reader, &batch));
		dispatcher->has_read_all = !batch;
		if (!batch)
			break;
		VECTOR_PUSH(&dispatcher->incoming, { batch, dispatcher->batches_read++ });
		weight += batch_weight(batch);
		dispatcher->incoming_bytes += batch->input_size;
	}
	if (dispatcher->request->progress)
		dispatcher->request->progress(files->input.name, perf_reader_bytes_done(reader),
					      files->total_bytes);
	return NULL;
}

/* Index 0 runs on the calling thread, so the history and zstd's window stay in one cache. */
static void update_and_read_ahead(void *context, size_t index, UNUSED unsigned worker)
{
	struct wave *wave = context;

	if (index)
		perf_reader_read_ahead(wave->dispatcher->reader);
	else
		wave->error = update_history(wave);
}

/* A batch is counted by the thread that read it if possible, since its bytes are in that cache. */
static const struct job *claim_job(struct wave *wave)
{
	LOCK_SCOPE(&wave->lock);
	const job_list *ready = &wave->dispatcher->ready;
	struct job *next = &ready->items[wave->claimed++], *own = next;

	while (own < &VECTOR_LAST(ready) && !batch_is_set_aside(own->batch) &&
	       !pthread_equal(own->batch->filler, pthread_self()))
		own++;

	struct job claimed = *own;

	memmove(next + 1, next, (size_t)(own - next) * sizeof(*next));
	*next = claimed;
	return next;
}

static void count_and_take_next(void *context, size_t index, unsigned worker)
{
	struct wave *wave = context;

	if (!index) {
		wave->error = take_wave(wave->dispatcher, wave->most_bytes);
		return;
	}

	if (index > wave->dispatcher->ready.count)
		return batch_set_aside(wave->dispatcher->to_set_aside
					       .items[index - 1 - wave->dispatcher->ready.count]);

	const struct job *job = claim_job(wave);
	const struct batch_consumer *consumer = &wave->dispatcher->consumer;
	struct error *error = batch_take_up(job->batch);

	if (!wave->aggregators[worker])
		wave->aggregators[worker] = aggregator_create(wave->rules);
	if (error) {
		LOCK_SCOPE(&wave->lock);
		error_free(wave->count_error);
		wave->count_error = error;
	} else if (consumer->take_job) {
		consumer->take_job(consumer->context, job, worker);
	} else {
		aggregator_take(wave->aggregators[worker], job);
	}
	if (!job->until)
		perf_reader_release(wave->dispatcher->reader, job->batch);
}

struct error *dispatcher_run(struct dispatcher *dispatcher, const struct counting_rules *rules,
			     struct aggregator **aggregators, uint64_t most_bytes)
{
	struct wave wave = { dispatcher, rules, aggregators, most_bytes };
	unsigned jobs = dispatcher->request->jobs;

	while (wave.bytes_done < most_bytes && !dispatcher->has_ended) {
		if (!dispatcher->goes_by_time)
			wave.bytes_done += dispatcher->incoming_bytes;
		parallel_for(jobs, dispatcher->has_read_all ? 1 : 2, update_and_read_ahead, &wave);
		TRY(wave.error);
		dispatcher->has_ended = dispatcher->has_read_all && !dispatcher->has_backlog;
		parallel_for(jobs, 1 + dispatcher->ready.count + dispatcher->to_set_aside.count,
			     count_and_take_next, &wave);
		dispatcher->ready.count = dispatcher->to_set_aside.count = wave.claimed = 0;
		if (wave.count_error)
			error_free(wave.error);
		TRY(wave.count_error ?: wave.error);
	}
	return NULL;
}

uint64_t dispatcher_dispatched_until(const struct dispatcher *dispatcher)
{
	uint64_t until = dispatcher->watermark;

	if (dispatcher->goes_by_time)
		return UINT64_MAX;
	VECTOR_EACH(job, &dispatcher->held)
		until = MIN(until, job_start(job));
	return until;
}
