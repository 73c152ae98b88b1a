/*
 * A vector that holds each key once and finds it by hash. Items keep the order in which they were
 * added, so an item's index serves as its id. All zeros is empty.
 *
 * The key is the whole item, or with the _KEYED macros the members before `first_value`, which
 * makes the set a map. Keys are compared as bytes and so must have no padding.
 */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

#define SET(...)                                                                                   \
	struct {                                                                                   \
		__VA_ARGS__ *items;                                                                \
		size_t count, capacity;                                                            \
		struct hash_index index;                                                           \
	}

#define SET_ABSENT UINT32_MAX

ALWAYS_INLINE uint32_t set_search(const struct hash_index *index, const void *items,
				  size_t item_size, const void *key, size_t key_size, uint32_t hash)
{
	if (!items)
		return SET_ABSENT;
	HASH_INDEX_EACH(slot, index, hash)
		if (!memcmp((const char *)items + HASH_ITEM(slot) * item_size, key, key_size))
			return HASH_ITEM(slot);
	return SET_ABSENT;
}

#define SET_KEY_SIZE_(set, first_value) offsetof(__typeof__(*(set)->items), first_value)

#define SET_FIND_(set, item, key_size)                                                             \
	({                                                                                         \
		const __typeof__(*(set)->items) *sought_ = (item);                                 \
		set_search(&(set)->index, (set)->items, sizeof(*sought_), sought_, key_size,       \
			   hash_key(sought_, key_size));                                           \
	})

#define SET_ADD_HASHED_(set, item, key_size, hash)                                                 \
	({                                                                                         \
		__auto_type set_ = (set);                                                          \
		uint32_t id_ = set_search(&set_->index, set_->items, sizeof(*(item)), item,        \
					  key_size, hash);                                         \
		if (id_ == SET_ABSENT) {                                                           \
			id_ = (uint32_t)set_->count;                                               \
			hash_index_add(&set_->index, hash, id_);                                   \
			*VECTOR_EXTEND(set_, 1) = *(item);                                         \
		} else if (!set_->items) {                                                         \
			__builtin_unreachable(); /* for the static analyzer */                     \
		}                                                                                  \
		id_;                                                                               \
	})

#define SET_ADD_(set, item, key_size)                                                              \
	({                                                                                         \
		const __typeof__(*(set)->items) *added_ = (item);                                  \
		uint32_t hash_ = hash_key(added_, key_size);                                       \
		SET_ADD_HASHED_(set, added_, key_size, hash_);                                     \
	})

/*
 * A look-up misses the cache twice: for its slot and for its item. This starts the second miss for
 * several at once. It looks at only two slots for each, since a loop over them would stall on a
 * branch that cannot be predicted.
 */
ALWAYS_INLINE void set_prefetch_items(const struct hash_index *index, const void *items,
				      size_t item_size, const uint32_t *hashes, size_t count)
{
	const struct hash_slot *slots = index->slots;
	const uint32_t mask = index->mask;

	/* An index that has only been reserved has slots, but no items to point into. */
	for (size_t i = 0; index->count && i < count; i++) {
		struct hash_slot first = slots[hashes[i] & mask],
				 second = slots[(hashes[i] + 1) & mask];
		size_t end = (first.item_plus_one & -(uint32_t)(first.hash == hashes[i])) |
			     (second.item_plus_one & -(uint32_t)(second.hash == hashes[i]));
		const char *item = (const char *)items + (end - !!end) * item_size;

		__builtin_prefetch(item);
		if (item_size > 8)
			__builtin_prefetch(item + item_size - 1);
	}
}

enum {
	SET_GROUP = 64
};

#define SET_ADD_GROUP_(set, group, count, ids, key_size)                                           \
	do {                                                                                       \
		uint32_t hashes_[SET_GROUP];                                                       \
		for (size_t i_ = 0; i_ < (count); i_++) {                                          \
			hashes_[i_] = hash_key(&(group)[i_], key_size);                            \
			hash_index_prefetch(&(set)->index, hashes_[i_]);                           \
		}                                                                                  \
		set_prefetch_items(&(set)->index, (set)->items, sizeof(*(set)->items), hashes_,    \
				   count);                                                         \
		for (size_t i_ = 0; i_ < (count); i_++)                                            \
			(ids)[i_] = SET_ADD_HASHED_(set, &(group)[i_], key_size, hashes_[i_]);     \
	} while (0)

/* The index of the item with the key of `*item`, or SET_ABSENT. */
#define SET_FIND(set, item) SET_FIND_(set, item, sizeof(*(set)->items))
#define SET_FIND_KEYED(set, item, first_value) SET_FIND_(set, item, SET_KEY_SIZE_(set, first_value))

/* The same, but an absent key is added as a copy of `*item`. */
#define SET_ADD(set, item) SET_ADD_(set, item, sizeof(*(set)->items))
#define SET_ADD_KEYED(set, item, first_value) SET_ADD_(set, item, SET_KEY_SIZE_(set, first_value))

/* The same for an array of at most SET_GROUP items: several times faster on a large set. */
#define SET_ADD_GROUP(set, group, count, ids)                                                      \
	SET_ADD_GROUP_(set, group, count, ids, sizeof(*(set)->items))
#define SET_ADD_GROUP_KEYED(set, group, count, ids, first_value)                                   \
	SET_ADD_GROUP_(set, group, count, ids, SET_KEY_SIZE_(set, first_value))

/* As SET_ADD_KEYED, but yields a pointer that is good until the next addition. */
#define SET_ENTRY(set, item, first_value)                                                          \
	({                                                                                         \
		uint32_t entry_ = SET_ADD_KEYED(set, item, first_value);                           \
		&(set)->items[entry_];                                                             \
	})

/*
 * Adds to a set of a tree's nodes, each of which has its `caller`. A new path's nodes are added one
 * after another, so most directly follow their caller. Those are found by looking there, and only
 * the others go through the index.
 */
#define SET_ADD_NODE(set, node, hash)                                                              \
	({                                                                                         \
		uint32_t next_ = (node)->caller + 1;                                               \
		if (next_ == (set)->count)                                                         \
			VECTOR_PUSH(set, *(node));                                                 \
		else if (memcmp(&(set)->items[next_], node, sizeof(*(node))) != 0)                 \
			next_ = SET_ADD_HASHED_(set, node, sizeof(*(node)), hash);                 \
		next_;                                                                             \
	})

typedef SET(void) any_set;

/* Takes a pointer to any set and leaves it empty. */
static inline void set_free(void *set)
{
	vector_free(set);
	hash_index_free((void *)((char *)set + offsetof(any_set, index)));
}
#define AUTO_SET AUTO(set_free)
