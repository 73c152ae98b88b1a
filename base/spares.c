#include "base/spares.h"

#include "base/parallel.h"

struct spare {
	void *buffer;
	pthread_t thread; /* that put it here */
};

static _Atomic(void *) *own_slot(struct spares *spares)
{
	static atomic_uint threads;
	static _Thread_local unsigned number;

	number = number ?: ++threads;
	return &spares->slots[number % COUNT_OF(spares->slots)].buffer;
}

void spares_put(struct spares *spares, void *buffer)
{
	buffer = atomic_exchange(own_slot(spares), buffer);
	if (!buffer)
		return;

	LOCK_SCOPE(&spares->lock);
	VECTOR_PUSH(&spares->list, { buffer, pthread_self() });
}

void *spares_take(struct spares *spares)
{
	void *buffer = atomic_exchange(own_slot(spares), NULL);

	if (buffer)
		return buffer;

	LOCK_SCOPE(&spares->lock);

	if (!spares->list.count)
		return NULL;

	struct spare *chosen = &VECTOR_LAST(&spares->list);

	while (chosen > spares->list.items && !pthread_equal(chosen->thread, pthread_self()))
		chosen--;

	buffer = chosen->buffer;
	*chosen = spares->list.items[--spares->list.count];
	return buffer;
}

void spares_free(struct spares *spares, void (*free_buffer)(void *buffer))
{
	for (size_t i = 0; i < COUNT_OF(spares->slots); i++)
		if (spares->slots[i].buffer)
			free_buffer(atomic_exchange(&spares->slots[i].buffer, NULL));
	VECTOR_EACH(spare, &spares->list)
		free_buffer(spare->buffer);
	vector_free(&spares->list);
}
