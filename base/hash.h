/* Hashing, and the one hash table: an index into an array that its user owns. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* Differs from run to run, so that no input can be made to collide. Never let it order output. */
extern uint64_t hash_seed;

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
	return hash ^ (hash >> 29);
}

/* Picks a slot of a cache that has 2^bits. */
static inline size_t hash_top_bits(uint64_t word, unsigned bits)
{
	return (size_t)(word * 0x9e3779b97f4a7c15u >> (64 - bits));
}

/* For keys of a few words whose size is a constant. */
ALWAYS_INLINE uint32_t hash_key(const void *key, size_t size)
{
	uint64_t hash = hash_seed;

#pragma GCC unroll 16
	for (size_t at = 0; at < size; at += 8) {
		uint64_t word = 0;

		memcpy(&word, (const char *)key + at, MIN(size - at, 8));
		hash = hash_mix(hash, word);
	}
	return (uint32_t)(hash * 0xd6e8feb86659fd93u >> 32);
}

struct hash_slot {
	uint32_t hash;
	uint32_t item_plus_one; /* 0 marks a free slot */
};

/* Open addressing. All zeros is empty. */
struct hash_index {
	struct hash_slot *slots;
	uint32_t mask, count;
};

/* Declares `slot` as each slot whose hash is `wanted`; the caller compares HASH_ITEM(slot). */
#define HASH_INDEX_EACH(slot, index, wanted)                                                       \
	for (const struct hash_slot *slot = hash_index_next(index, wanted, wanted); slot;          \
	     slot = hash_index_next(index, wanted, (uint32_t)(slot - (index)->slots) + 1))
#define HASH_ITEM(slot) ((slot)->item_plus_one - 1)

ALWAYS_INLINE const struct hash_slot *hash_index_next(const struct hash_index *index, uint32_t hash,
						      uint32_t from)
{
	if (!index->slots)
		return NULL;
	for (;; from++) {
		const struct hash_slot *slot = &index->slots[from & index->mask];

		if (!slot->item_plus_one)
			return NULL;
		if (slot->hash == hash)
			return slot;
	}
}

ALWAYS_INLINE void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
	if (index->slots)
		__builtin_prefetch(&index->slots[hash & index->mask]);
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t item);
/* Makes room for `count` items in all. */
void hash_index_reserve(struct hash_index *index, size_t count);
void hash_index_free(struct hash_index *index);
