/*
 * Loops that run on several threads. All loops share one pool, which starts threads as they are
 * needed, so a loop may start another without adding to the number that work at once. The thread
 * that starts a loop always works on it, and may be the only one that does.
 */
#pragma once

#include <pthread.h>

#include "base/output.h"

enum {
	PARALLEL_MOST_JOBS = 256
};

/* The CPUs that this process may run on. */
unsigned parallel_available_cpus(void);

/* Lets `jobs` threads work at once, even if no single loop asks for so many. */
void parallel_allow_jobs(unsigned jobs);
/* At least 1. For work whose result is the same for any number, and whose caller names none. */
unsigned parallel_allowed_jobs(void);

/*
 * Calls `work` once for each index below `count`, started in rising order. `worker` is below
 * `jobs`, and no two calls that overlap have the same. The caller is worker 0, and takes index 0.
 */
void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context);

/* Covers the indexes below `count` with ranges of `range_size`, on all the allowed threads. */
void parallel_ranges(size_t count, size_t range_size,
		     void (*work)(void *context, size_t first, size_t end), void *context);

/* Renders `count` parts at once, each into memory, and writes them to `out` in order. */
void parallel_output(struct output *out, unsigned jobs, size_t count,
		     void (*render)(void *context, size_t index, unsigned worker,
				    struct output *part),
		     void *context);

/* Work that is done early if a thread is idle, and that may as well be left undone. */
struct background_task {
	void (*work)(void *context);
	void *context;
	/* These are the pool's, and begin as zeros. */
	bool is_running;
	struct background_task *next;
};

/* Tasks begin in the order of these calls. A free thread takes one before it helps a loop. */
void parallel_start_task(struct background_task *task);
/* Waits for it if it has begun, and else sees to it that it never does. */
void parallel_end_task(struct background_task *task);

/*
 * Locks the mutex. If that takes long, another thread may work in this one's stead, since the
 * holder may be running a loop that wants help.
 */
void parallel_lock(pthread_mutex_t *mutex);
/* As pthread_cond_wait(), but meanwhile another thread may work in this one's stead. */
void parallel_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);

static inline void unlock_guard(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                          \
	UNUSED AUTO(unlock_guard)                                                                  \
	pthread_mutex_t *guard_ = (mutex);                                                         \
	parallel_lock(guard_)
