/* Renders parts on all threads, and writes them in order. */
#include <stdatomic.h>

#include "base/memory.h"
#include "base/parallel.h"

/* Spare buffers let a worker go on while an earlier part is slow, but they fill the cache. */
enum {
	MOST_PARTS_OF_WORKER = 4,
	FEWEST_PARTS_OF_WORKER = 2,
	PARTS_OF_ALL_WORKERS = 16
};

struct part {
	_Alignas(64) struct output text; /* a cache line each */
	bool is_taken;
	pthread_cond_t *returned; /* its worker's */
};

/*
 * Parts finish in any order. Whoever finishes the one that is due writes all that are ready. A
 * worker has buffers of its own: filling one that another core filled last takes five times as
 * long.
 */
struct ordered_parts {
	struct renderer {
		struct part parts[MOST_PARTS_OF_WORKER];
		pthread_cond_t returned;
	} * renderers;
	size_t parts_of_worker;
	void (*render)(void *context, size_t index, unsigned worker, struct output *part);
	void *context;
	struct output *out;
	struct part **ready; /* a ring, by index */
	size_t ring_size, written;
	bool is_writing;
	atomic_bool has_failed;
	pthread_mutex_t lock;
};

static struct part *take_part(struct ordered_parts *parts, struct renderer *renderer)
{
	LOCK_SCOPE(&parts->lock);
	for (;;) {
		for (size_t i = 0; i < parts->parts_of_worker; i++) {
			struct part *part = &renderer->parts[i];

			if (!part->is_taken) {
				part->is_taken = true;
				part->returned = &renderer->returned;
				return part;
			}
		}
		/* Compressing what is written is a loop of its own, which wants help. */
		parallel_wait(&renderer->returned, &parts->lock);
	}
}

static void render_part(void *context, size_t index, unsigned worker)
{
	struct ordered_parts *parts = context;
	struct part *part = take_part(parts, &parts->renderers[worker]);

	part->text.size = 0;
	if (!parts->has_failed)
		parts->render(parts->context, index, worker, &part->text);

	LOCK_SCOPE(&parts->lock);
	parts->ready[index % parts->ring_size] = part;
	while (!parts->is_writing &&
	       (part = TAKE(parts->ready[parts->written % parts->ring_size]))) {
		parts->is_writing = true;
		pthread_mutex_unlock(&parts->lock);
		output_bytes(parts->out, part->text.bytes, part->text.size);
		parts->has_failed = output_failed(parts->out);
		pthread_mutex_lock(&parts->lock);
		parts->is_writing = part->is_taken = false;
		parts->written++;
		pthread_cond_signal(part->returned);
	}
}

void parallel_output(struct output *out, unsigned jobs, size_t count,
		     void (*render)(void *context, size_t index, unsigned worker,
				    struct output *part),
		     void *context)
{
	size_t workers = MAX(MIN(jobs, PARALLEL_MOST_JOBS), 1);
	struct renderer renderers[PARALLEL_MOST_JOBS];
	struct part *ready[PARALLEL_MOST_JOBS * (MOST_PARTS_OF_WORKER + 1)] = { 0 };
	struct ordered_parts parts = {
		renderers,
		MIN(MAX(PARTS_OF_ALL_WORKERS / workers, FEWEST_PARTS_OF_WORKER),
		    MOST_PARTS_OF_WORKER),
		render,
		context,
		out,
		ready,
		COUNT_OF(ready),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	for (size_t i = 0; i < workers; i++)
		renderers[i] = (struct renderer){ .returned = PTHREAD_COND_INITIALIZER };
	parallel_for((unsigned)workers, count, render_part, &parts);
	for (size_t i = 0; i < workers; i++)
		for (size_t k = 0; k < MOST_PARTS_OF_WORKER; k++)
			output_free(&renderers[i].parts[k].text);
}
