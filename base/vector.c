#include "base/vector.h"

#include <string.h>

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, 4), *capacity + *capacity / 2);
	return xreallocarray(items, *capacity, item_size);
}

void vector_free(void *vector)
{
	VECTOR(void) any;

	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}
