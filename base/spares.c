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

static void *take_listed(struct spares *spares)
{
	LOCK_SCOPE(&spares->lock);

	if (!spares->list.count)
		return NULL;

	struct spare *chosen = &VECTOR_LAST(&spares->list);

	while (chosen > spares->list.items && !pthread_equal(chosen->thread, pthread_self()))
		chosen--;

	void *buffer = chosen->buffer;

	*chosen = spares->list.items[--spares->list.count];
	return buffer;
}

void *spares_take(struct spares *spares)
{
	void *buffer = atomic_exchange(own_slot(spares), NULL) ?: take_listed(spares);

	for (size_t i = 0; !buffer && i < COUNT_OF(spares->slots); i++)
		if (spares->slots[i].buffer)
			buffer = atomic_exchange(&spares->slots[i].buffer, NULL);
	return buffer;
}

void spares_free(struct spares *spares, void (*free_buffer)(void *buffer))
{
	for (void *buffer; (buffer = spares_take(spares));)
		free_buffer(buffer);
	vector_free(&spares->list);
}
