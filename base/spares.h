/*
 * Buffers that wait to be used again, for any thread. Memory that one core has touched is slow for
 * another, so a thread gets back one of its own if there is one. All zeros is empty.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/vector.h"

struct spares {
	pthread_mutex_t lock;
	VECTOR(struct spare) list;
	/* Each thread's last one, which it gets without the lock. Some threads may share a slot. */
	struct {
		_Atomic(void *) buffer;
		char rest_of_cache_line[64 - sizeof(void *)];
	} slots[32];
};

void spares_put(struct spares *spares, void *buffer);
/* NULL if there is none. */
void *spares_take(struct spares *spares);
void spares_free(struct spares *spares, void (*free_buffer)(void *buffer));
