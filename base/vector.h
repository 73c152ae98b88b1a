/* A growing array. All zeros is empty. Growth moves the items, so hold indexes, not pointers. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

ALLOCATES void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `extra` more items. */
#define VECTOR_RESERVE(vector, extra)                                                              \
	({                                                                                         \
		__auto_type reserved_ = (vector);                                                  \
		size_t wanted_ = reserved_->count + (extra);                                       \
		if (UNLIKELY(wanted_ > reserved_->capacity || !reserved_->items))                  \
			reserved_->items = vector_grow(reserved_->items, &reserved_->capacity,     \
						       wanted_, sizeof(*reserved_->items));        \
	})

/* Adds `extra` uninitialised items and yields the first. */
#define VECTOR_EXTEND(vector, extra)                                                               \
	({                                                                                         \
		__auto_type extended_ = (vector);                                                  \
		size_t extra_ = (extra);                                                           \
		VECTOR_RESERVE(extended_, extra_);                                                 \
		extended_->count += extra_;                                                        \
		&extended_->items[extended_->count - extra_];                                      \
	})

/* The item is evaluated first, so it may be read from the same vector. */
#define VECTOR_PUSH(vector, ...)                                                                   \
	({                                                                                         \
		__typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                \
		(void)(*VECTOR_EXTEND(vector, 1) = pushed_);                                       \
	})

#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. Works on a SET too. */
#define VECTOR_EACH(item, vector)                                                                  \
	for (__typeof__(&*(vector)->items) item = (vector)->items;                                 \
	     item && item != (vector)->items + (vector)->count; item++)

/* `compare` takes two item pointers and `context`. The order of equal items is unspecified. */
#define VECTOR_SORT(vector, compare, context)                                                      \
	((vector)->count > 1 ? qsort_r((vector)->items, (vector)->count, sizeof(*(vector)->items), \
				       compare, (void *)(context))                                 \
			     : (void)0)

/* Takes a pointer to any vector and leaves it empty. */
void vector_free(void *vector);
#define AUTO_VECTOR AUTO(vector_free)
