#include "base/hash.h"

#include <sys/auxv.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void)
{
	/* The kernel leaves 16 random bytes for every program. */
	const void *random =
		(const void *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)

	hash_seed = XXH3_64bits(random, 16);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
	return size ? XXH3_64bits_withSeed(bytes, size, hash_seed) : hash_seed;
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash & index->mask;

	while (index->slots[at].item_plus_one)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
}

/* Linear probing stays short up to three quarters full. */
static bool has_room(size_t size, size_t count)
{
	return count <= size / 4 * 3;
}

void hash_index_reserve(struct hash_index *index, size_t count)
{
	struct hash_index old = *index;
	size_t old_size = old.slots ? (size_t)old.mask + 1 : 0, size = MAX(old_size, 16), taken = 0;

	if (count >= 1u << 30)
		memory_exhausted();
	while (!has_room(size, count))
		size *= 2;
	if (size == old_size)
		return;
	/* Not calloc: its pages would fault twice, when first read and when first written. */
	index->slots = memset(xreallocarray(NULL, size, sizeof(*index->slots)), 0,
			      size * sizeof(*index->slots));
	index->mask = (uint32_t)(size - 1);
	/* Which slots are taken cannot be predicted, so those are gathered without a branch. */
	for (size_t i = 0; i < old_size; i++) {
		old.slots[taken] = old.slots[i];
		taken += old.slots[i].item_plus_one != 0;
	}
	for (size_t i = 0; i < taken; i++)
		place(index, old.slots[i]);
	free(old.slots);
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t item)
{
	if (UNLIKELY(!index->slots || !has_room((size_t)index->mask + 1, index->count + 1)))
		hash_index_reserve(index, index->count + 1);
	place(index, (struct hash_slot){ hash, (uint32_t)item + 1 });
	index->count++;
}

void hash_index_free(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}
