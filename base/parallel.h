/* Running work on several threads. The calling thread is always one of them. */
#pragma once

#include <pthread.h>

#include "base/output.h"

enum {
	PARALLEL_MOST_JOBS = 256
};

/* The CPUs that this process may run on. */
unsigned parallel_available_cpus(void);

/* Calls `work` once for each index below `count`, started in rising order. `worker` < `jobs`. */
void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context);

/* Renders `count` parts at once, each into memory, and writes them to `out` in order. */
void parallel_output(struct output *out, unsigned jobs, size_t count,
		     void (*render)(void *context, size_t index, unsigned worker,
				    struct output *part),
		     void *context);

static inline void unlock_guard(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                          \
	UNUSED AUTO(unlock_guard)                                                                  \
	pthread_mutex_t *guard_ = (mutex);                                                         \
	pthread_mutex_lock(guard_)
