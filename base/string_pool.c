#include "base/string_pool.h"

string_id string_pool_add_bytes(struct string_pool *pool, const char *text, size_t length)
{
	if (!length)
		return 0;

	uint32_t hash = (uint32_t)hash_bytes(text, length);

	HASH_INDEX_EACH(slot, &pool->strings.index, hash) {
		const struct pooled_string *known = &pool->strings.items[HASH_ITEM(slot)];

		if (known->length == length && !memcmp(known->text, text, length))
			return HASH_ITEM(slot) + 1;
	}
	hash_index_add(&pool->strings.index, hash, pool->strings.count);
	VECTOR_PUSH(&pool->strings, { arena_string(&pool->text, text, length), length });
	return (string_id)pool->strings.count;
}

string_id string_pool_add(struct string_pool *pool, const char *text)
{
	return text ? string_pool_add_bytes(pool, text, strlen(text)) : 0;
}

void string_pool_free(struct string_pool *pool)
{
	set_free(&pool->strings);
	arena_free(&pool->text);
}
