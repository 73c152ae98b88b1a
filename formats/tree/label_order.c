#include "formats/tree/label_order.h"

struct numbered {
	struct pooled_string string;
	string_id id;
};

static int compare_texts(const void *left, const void *right)
{
	const struct numbered *a = left, *b = right;

	return strcmp(a->string.text, b->string.text);
}

void sort_labels(struct string_pool *pool, const struct label_array *arrays, size_t array_count)
{
	size_t count = pool->strings.count;
	AUTO_FREE struct numbered *sorted = xcalloc(count, sizeof(*sorted));
	AUTO_FREE string_id *moved = xcalloc(count + 1, sizeof(*moved));

	hash_index_free(&pool->strings.index);
	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct numbered){ pool->strings.items[i], i + 1 };
	qsort(sorted, count, sizeof(*sorted), compare_texts);
	for (size_t i = 0; i < count; i++) {
		pool->strings.items[i] = sorted[i].string;
		moved[sorted[i].id] = i + 1;
	}
	for (const struct label_array *array = arrays; array < arrays + array_count; array++)
		for (size_t i = 0; i < array->count; i++)
			array->labels[i] = moved[array->labels[i]];
}
