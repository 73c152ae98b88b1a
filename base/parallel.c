#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

unsigned parallel_available_cpus(void)
{
	cpu_set_t cpus;

	/* It fails only where there are more CPUs than a cpu_set_t holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		return PARALLEL_MOST_JOBS;
	return MIN((unsigned)CPU_COUNT(&cpus), PARALLEL_MOST_JOBS);
}

struct loop {
	void (*work)(void *context, size_t index, unsigned worker);
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_worker;
};

static void *run_loop(void *argument)
{
	struct loop *loop = argument;
	unsigned worker = loop->next_worker++;

	for (size_t index; (index = loop->next_index++) < loop->count;)
		loop->work(loop->context, index, worker);
	return NULL;
}

void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context)
{
	struct loop loop = { .work = work, .context = context, .count = count };
	pthread_t threads[PARALLEL_MOST_JOBS];
	size_t wanted = MIN(MIN(jobs, count), PARALLEL_MOST_JOBS), started = 0;

	/* A thread that cannot start leaves its share to the others. */
	while (started + 1 < wanted &&
	       pthread_create(&threads[started], NULL, run_loop, &loop) == 0)
		started++;
	run_loop(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
}

/* Parts finish in any order. Whoever finishes the one that is due writes all that are ready. */
struct ordered_parts {
	void (*render)(void *context, size_t index, unsigned worker, struct output *part);
	void *context;
	struct output *out;
	struct part {
		_Alignas(64) struct output text; /* a cache line each */
		bool ready;
	} * ring;
	size_t ring_size, written;
	bool writing, failed;
	pthread_mutex_t lock;
	pthread_cond_t room;
};

static void render_part(void *context, size_t index, unsigned worker)
{
	struct ordered_parts *parts = context;
	struct part *part = &parts->ring[index % parts->ring_size];

	pthread_mutex_lock(&parts->lock);
	while (index >= parts->written + parts->ring_size)
		pthread_cond_wait(&parts->room, &parts->lock);

	bool wanted = !parts->failed;

	pthread_mutex_unlock(&parts->lock);
	part->text.size = 0;
	if (wanted)
		parts->render(parts->context, index, worker, &part->text);

	LOCK_SCOPE(&parts->lock);
	part->ready = true;
	while (!parts->writing && (part = &parts->ring[parts->written % parts->ring_size])->ready) {
		parts->writing = true;
		pthread_mutex_unlock(&parts->lock);
		output_bytes(parts->out, part->text.bytes, part->text.size);
		pthread_mutex_lock(&parts->lock);
		parts->failed = output_failed(parts->out);
		parts->writing = part->ready = false;
		parts->written++;
		pthread_cond_broadcast(&parts->room);
	}
}

void parallel_output(struct output *out, unsigned jobs, size_t count,
		     void (*render)(void *context, size_t index, unsigned worker,
				    struct output *part),
		     void *context)
{
	struct part ring[2 * PARALLEL_MOST_JOBS] = { 0 };
	struct ordered_parts parts = {
		.render = render,
		.context = context,
		.out = out,
		.ring = ring,
		.ring_size = jobs > 1 ? MIN(2 * jobs, COUNT_OF(ring)) : 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.room = PTHREAD_COND_INITIALIZER,
	};

	parallel_for(jobs, count, render_part, &parts);
	for (size_t i = 0; i < parts.ring_size; i++)
		output_free(&ring[i].text);
}
