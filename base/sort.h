/* Sorting and searching by an integer key, where qsort's calls through a pointer cost too much. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* Sorts items by their first member, a uint64_t. It is stable, linear, and may use threads. */
void sort_by_key(void *items, size_t count, size_t item_size);
#define VECTOR_SORT_BY_KEY(vector)                                                                 \
	sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items))

/*
 * As qsort_r(), but stable, and quick if the items are nearly in order. Several threads call
 * `compare` at once.
 */
void sort_on_threads(void *items, size_t count, size_t item_size,
		     int (*compare)(const void *, const void *, void *), void *context);
#define VECTOR_SORT_ON_THREADS(vector, compare, context)                                           \
	sort_on_threads((vector)->items, (vector)->count, sizeof(*(vector)->items), compare,       \
			(void *)(context))

ALWAYS_INLINE uint64_t key_of_item(const void *items, size_t index, size_t item_size)
{
	uint64_t key;

	memcpy(&key, (const char *)items + index * item_size, sizeof(key));
	return key;
}

/* How many of such sorted items have a key of at most `key`. */
ALWAYS_INLINE size_t count_keys_up_to(const void *items, size_t count, size_t item_size,
				      uint64_t key)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		bool below = key_of_item(items, low + half, item_size) <= key;

		low = below ? low + half + 1 : low;
		count = below ? count - half - 1 : half;
	}
	return low;
}

/* A pointer to the last item with a key of at most `key`, or NULL. */
#define VECTOR_FLOOR(vector, key)                                                                  \
	({                                                                                         \
		__auto_type sorted_ = (vector);                                                    \
		size_t below_ = count_keys_up_to(sorted_->items, sorted_->count,                   \
						 sizeof(*sorted_->items), key);                    \
		below_ ? &sorted_->items[below_ - 1] : NULL;                                       \
	})
