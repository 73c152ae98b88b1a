#include "analyzer/collect/pipeline.h"

#include <stdatomic.h>

#include "base/parallel.h"

struct pipeline {
	const struct load_request *request;
	struct dispatcher *dispatcher;
	const struct counting_rules *rules;
	struct counter **counters;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job *first_ready, *last_ready;
	size_t ready_count;
	uint64_t batches_left;
	atomic_bool is_dispatching; /* changed only under the lock */
	struct error *error;
};

static void report_progress(const struct pipeline *pipeline)
{
	const struct perf_reader *reader = pipeline->dispatcher->reader;
	const struct perf_files *files = perf_reader_files(reader);

	if (pipeline->request->progress)
		pipeline->request->progress(files->input.name, perf_reader_bytes_done(reader),
					    files->total_bytes);
}

/* These four are called with the lock, and let go of it while they work. */

static void dispatch(struct pipeline *pipeline)
{
	struct job *ready = NULL, *to_trim = NULL;

	pipeline->is_dispatching = true;
	pthread_mutex_unlock(&pipeline->lock);

	struct error *error = dispatcher_step(pipeline->dispatcher, &ready, &to_trim);

	report_progress(pipeline);
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_dispatching = false;
	pipeline->error = error;
	pipeline->batches_left =
		error || pipeline->dispatcher->has_ended ? 0 : pipeline->batches_left - 1;
	for (; ready; ready = ready->next) {
		*(pipeline->ready_count++ ? &pipeline->last_ready->next : &pipeline->first_ready) =
			ready;
		pipeline->last_ready = ready;
	}
	pthread_cond_broadcast(&pipeline->changed);
	if (to_trim) {
		pthread_mutex_unlock(&pipeline->lock);
		dispatcher_trim(pipeline->dispatcher, to_trim);
		pthread_mutex_lock(&pipeline->lock);
	}
}

static void count(struct pipeline *pipeline, struct counter **counter)
{
	struct job *job = pipeline->first_ready;

	pipeline->first_ready = job->next;
	pipeline->ready_count--;
	pthread_mutex_unlock(&pipeline->lock);
	if (!*counter)
		*counter = counter_create(pipeline->rules);
	dispatcher_begin_job(job);
	counter_take(*counter, job);
	dispatcher_finish_job(pipeline->dispatcher, job);
	pthread_mutex_lock(&pipeline->lock);
}

static void read_ahead(struct pipeline *pipeline)
{
	pthread_mutex_unlock(&pipeline->lock);
	perf_reader_read_ahead(pipeline->dispatcher->reader, pipeline->request->jobs);
	pthread_mutex_lock(&pipeline->lock);
}

/* Unless it has to inflate, the serial stage takes less time than to sleep and be woken. */
static void wait_for_dispatcher(struct pipeline *pipeline)
{
	enum {
		SPINS = 40000 /* some 20 microseconds */
	};

	pthread_mutex_unlock(&pipeline->lock);
	for (int i = 0; i < SPINS; i++)
		if (!atomic_load_explicit(&pipeline->is_dispatching, memory_order_relaxed))
			break;
	pthread_mutex_lock(&pipeline->lock);
	if (pipeline->is_dispatching && !pipeline->ready_count)
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

/* A thread reads a chunk before it dispatches, so that it mostly gets the one in its own cache. */
static void work(void *context, size_t index, UNUSED unsigned worker)
{
	struct pipeline *pipeline = context;
	bool has_tried_reading = false;

	LOCK_SCOPE(&pipeline->lock);
	while (pipeline->batches_left || pipeline->ready_count) {
		bool wants_batch = pipeline->batches_left &&
				   pipeline->ready_count < 2 * (size_t)pipeline->request->jobs;

		if (wants_batch && !has_tried_reading) {
			read_ahead(pipeline);
			has_tried_reading = true;
		} else if (wants_batch && !pipeline->is_dispatching) {
			dispatch(pipeline);
			has_tried_reading = false;
		} else if (pipeline->ready_count) {
			count(pipeline, &pipeline->counters[index]);
		} else {
			wait_for_dispatcher(pipeline);
		}
	}
}

struct error *run_pipeline(const struct load_request *request, struct dispatcher *dispatcher,
			   const struct counting_rules *rules, struct counter **counters,
			   uint64_t most_batches)
{
	struct pipeline pipeline = {
		request,
		dispatcher,
		rules,
		counters,
		PTHREAD_MUTEX_INITIALIZER,
		PTHREAD_COND_INITIALIZER,
		.batches_left = most_batches,
	};
	const struct perf_files *files = perf_reader_files(dispatcher->reader);
	/* A thread costs more than it saves unless it gets a few chunks. */
	uint64_t useful =
		files->total_bytes ? files->total_bytes / (CHUNK_SIZE / 2) + 1 : request->jobs;

	parallel_for(request->jobs, MIN(request->jobs, useful), work, &pipeline);
	return pipeline.error;
}
