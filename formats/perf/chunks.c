#include "formats/perf/chunks.h"

#include <errno.h>
#include <inttypes.h>

#include "base/memory.h"
#include "base/parallel.h"

static struct chunk *take_locked(struct chunk_pool *pool)
{
	struct chunk *chunk = pool->spare;

	if (chunk)
		pool->spare = chunk->next;
	else
		chunk = xmalloc(sizeof(*chunk));
	memset(chunk, 0, offsetof(struct chunk, space));
	return chunk;
}

struct chunk *chunk_take(struct chunk_pool *pool)
{
	LOCK_SCOPE(&pool->lock);
	return take_locked(pool);
}

void chunk_return(struct chunk_pool *pool, struct chunk *chunk)
{
	if (!chunk)
		return;

	LOCK_SCOPE(&pool->lock);
	chunk->next = pool->spare;
	pool->spare = chunk;
}

static void free_list(struct chunk **list)
{
	while (*list) {
		struct chunk *chunk = *list;

		*list = chunk->next;
		free(chunk);
	}
}

void chunk_pool_free(struct chunk_pool *pool)
{
	free_list(&pool->spare);
}

void chunk_source_free(struct chunk_source *source)
{
	free_list(&source->first_ahead);
}

/* Claims the next stretch and queues its chunk, then fills it without the lock. */
static void read_next_locked(struct chunk_source *source)
{
	struct chunk *chunk = take_locked(source->pool);
	uint64_t offset = source->unclaimed;
	size_t wanted = MIN(source->end - offset, CHUNK_SIZE);

	source->unclaimed += wanted;
	*(source->ahead++ ? &source->last_ahead->next : &source->first_ahead) = chunk;
	source->last_ahead = chunk;
	pthread_mutex_unlock(&source->pool->lock);

	ssize_t got = source->pipe ? input_read(source->pipe, chunk_bytes(chunk), wanted)
				   : file_read_at(source->descriptor, chunk_bytes(chunk), wanted,
						  (int64_t)offset);

	chunk->failure = got < 0 ? errno : 0;
	chunk->size = got < 0 ? 0 : (size_t)got;
	pthread_mutex_lock(&source->pool->lock);
	chunk->is_filled = true;
	pthread_cond_broadcast(&source->pool->filled);
}

bool chunk_source_read_ahead(struct chunk_source *source, unsigned most)
{
	LOCK_SCOPE(&source->pool->lock);
	if (source->pipe || source->ahead >= most || source->unclaimed == source->end)
		return false;
	read_next_locked(source);
	return true;
}

static struct chunk *wait_for_next(struct chunk_source *source)
{
	LOCK_SCOPE(&source->pool->lock);
	if (!source->ahead)
		read_next_locked(source);
	while (!source->first_ahead->is_filled) {
		/* Rather than sleep while another thread reads that one, read the one after. */
		if (source->ahead < 2 && source->unclaimed < source->end)
			read_next_locked(source);
		else
			pthread_cond_wait(&source->pool->filled, &source->pool->lock);
	}

	struct chunk *chunk = source->first_ahead;

	source->first_ahead = chunk->next;
	source->ahead--;
	return chunk;
}

struct error *chunk_source_next(struct chunk_source *source, struct chunk **chunk, bool *is_last)
{
	*chunk = wait_for_next(source);
	source->delivered += (*chunk)->size;
	*is_last = (*chunk)->size < CHUNK_SIZE || source->delivered == source->end;
	if ((*chunk)->failure)
		return error_new("cannot read at byte %" PRIu64 ": %s", source->delivered,
				 strerror((*chunk)->failure));
	if (*is_last && !source->pipe && source->delivered < source->end)
		return error_new("shrank from %" PRIu64 " bytes while it was being read",
				 source->end);
	return NULL;
}
