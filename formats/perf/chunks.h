/*
 * The bytes of a recording, in buffers that are used again and again. Reading beats mapping here:
 * the memory in use stays small, a file that shrinks is an error and no SIGBUS, and pipes work too.
 */
#pragma once

#include <pthread.h>

#include "base/input.h"

enum {
	CHUNK_SIZE = 256 << 10,	    /* stays in the L2 cache between being read and being parsed */
	CHUNK_HEADROOM = 320 << 10, /* for what the last chunk left over; rarely touched */
};

struct chunk {
	struct chunk *next;
	size_t size;
	int failure; /* an errno */
	bool is_filled;
	uint8_t space[CHUNK_HEADROOM + CHUNK_SIZE];
};

static inline uint8_t *chunk_bytes(struct chunk *chunk)
{
	return chunk->space + CHUNK_HEADROOM;
}

/* Shared by the sources of one recording. Its lock guards them too. */
struct chunk_pool {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	struct chunk *spare;
};

#define CHUNK_POOL_INITIALIZER                                                                     \
	{                                                                                          \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL                          \
	}

struct chunk *chunk_take(struct chunk_pool *pool);
/* `chunk` may be NULL. */
void chunk_return(struct chunk_pool *pool, struct chunk *chunk);
void chunk_pool_free(struct chunk_pool *pool);

/* A stretch of a file, or the rest of a pipe. */
struct chunk_source {
	struct chunk_pool *pool;
	struct input *pipe;
	int descriptor;
	uint64_t unclaimed, end; /* what no thread has begun to read */
	uint64_t delivered;
	struct chunk *first_ahead, *last_ahead;
	unsigned ahead;
};

/* The next chunk, which may be empty if it is the last. One thread at a time. */
MUST_USE struct error *chunk_source_next(struct chunk_source *source, struct chunk **chunk,
					 bool *is_last);
/* Any thread may read a later chunk meanwhile. Returns false if `most` are ahead already. */
bool chunk_source_read_ahead(struct chunk_source *source, unsigned most);
void chunk_source_free(struct chunk_source *source);
