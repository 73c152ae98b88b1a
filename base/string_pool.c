#include "base/string_pool.h"

#include <endian.h>

#include "base/parallel.h"
#include "base/sort.h"

ALWAYS_INLINE string_id search(const struct string_pool *pool, const char *text, size_t length,
			       uint32_t hash)
{
	HASH_INDEX_EACH(slot, &pool->strings.index, hash) {
		const struct pooled_string *known = &pool->strings.items[HASH_ITEM(slot)];

		if (known->length == length && !memcmp(known->text, text, length))
			return HASH_ITEM(slot) + 1;
	}
	return 0;
}

string_id string_pool_find(const struct string_pool *pool, const char *text, size_t length)
{
	return search(pool, text, length, (uint32_t)hash_bytes(text, length));
}

string_id string_pool_add_bytes(struct string_pool *pool, const char *text, size_t length)
{
	if (!length)
		return 0;

	uint32_t hash = (uint32_t)hash_bytes(text, length);
	string_id known = search(pool, text, length, hash);

	if (known)
		return known;
	hash_index_add(&pool->strings.index, hash, pool->strings.count);
	VECTOR_PUSH(&pool->strings, { arena_string(&pool->text, text, length), length });
	return (string_id)pool->strings.count;
}

string_id string_pool_add(struct string_pool *pool, const char *text)
{
	return text ? string_pool_add_bytes(pool, text, strlen(text)) : 0;
}

void string_pool_replace(struct string_pool *pool, string_id id, const char *text)
{
	size_t length = strlen(text);

	pool->strings.items[id - 1] =
		(struct pooled_string){ arena_string(&pool->text, text, length), length };
}

struct sorted_string {
	uint64_t key; /* eight of its bytes */
	struct pooled_string string;
	string_id id;
	bool is_repeat; /* of the one before, as only string_pool_replace() can cause */
};

/* Strings that agree in their first `depth` bytes. */
struct tie {
	struct sorted_string *first, *end;
	size_t depth;
};

static void sort_tie(struct tie tie)
{
	for (struct sorted_string *item = tie.first; item < tie.end; item++) {
		uint64_t bytes = 0;

		if (item->string.length >= tie.depth + sizeof(bytes))
			memcpy(&bytes, item->string.text + tie.depth, sizeof(bytes));
		else if (item->string.length > tie.depth)
			memcpy(&bytes, item->string.text + tie.depth,
			       item->string.length - tie.depth);
		item->key = be64toh(bytes);
	}
	sort_by_key(tie.first, (size_t)(tie.end - tie.first), sizeof(*tie.first));
}

typedef VECTOR(struct tie) tie_list;

/* Ties are broken in rounds. A large one is left for the next, so that threads can share it out. */
struct tie_breaker {
	tie_list ties, large;
	pthread_mutex_t lock;
};

static void break_tie(void *context, size_t index, UNUSED size_t next)
{
	enum {
		LARGE_TIE = 512
	};
	struct tie_breaker *breaker = context;
	AUTO_VECTOR tie_list ties = { 0 };

	VECTOR_PUSH(&ties, breaker->ties.items[index]);
	while (ties.count) {
		struct tie tie = ties.items[--ties.count];

		sort_tie(tie);
		for (struct sorted_string *first = tie.first, *end; first < tie.end; first = end) {
			for (end = first + 1; end < tie.end && end->key == first->key;)
				end++;

			struct tie deeper = { first, end, tie.depth + sizeof(first->key) };

			if (end == first + 1 || !(first->key & 0xff)) {
				for (struct sorted_string *same = first + 1; same < end; same++)
					same->is_repeat = true;
			} else if (end - first < LARGE_TIE) {
				VECTOR_PUSH(&ties, deeper);
			} else {
				LOCK_SCOPE(&breaker->lock);
				VECTOR_PUSH(&breaker->large, deeper);
			}
		}
	}
}

/* Eight bytes at a time, since qsort would compare the long prefixes of names again and again. */
string_id *string_pool_sort(struct string_pool *pool)
{
	size_t count = pool->strings.count;
	AUTO_FREE struct sorted_string *sorted = xcalloc(count, sizeof(*sorted));
	struct tie_breaker breaker = { .lock = PTHREAD_MUTEX_INITIALIZER };
	string_id *moved = xcalloc(count + 1, sizeof(*moved));

	hash_index_free(&pool->strings.index);
	for (string_id i = 0; i < count; i++)
		sorted[i] = (struct sorted_string){ 0, pool->strings.items[i], i + 1 };
	VECTOR_PUSH(&breaker.large, { sorted, sorted + count, 0 });
	while (breaker.large.count) {
		breaker.ties = breaker.large;
		breaker.large = (tie_list){ 0 };
		parallel_ranges(breaker.ties.count, 1, break_tie, &breaker);
		vector_free(&breaker.ties);
	}
	pool->strings.count = 0;
	for (string_id i = 0; i < count; i++) {
		if (!sorted[i].is_repeat)
			pool->strings.items[pool->strings.count++] = sorted[i].string;
		moved[sorted[i].id] = (string_id)pool->strings.count;
	}
	return moved;
}

void string_pool_free(struct string_pool *pool)
{
	set_free(&pool->strings);
	arena_free(&pool->text);
}
