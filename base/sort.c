#include "base/sort.h"

#include "base/memory.h"

enum {
	FEW_ITEMS = 32,
	DIGIT_BITS = 8,
	DIGIT_VALUES = 1 << DIGIT_BITS
};

ALWAYS_INLINE void insertion_sort(char *items, size_t count, size_t size, char *spare)
{
	for (size_t i = 1; i < count; i++) {
		uint64_t key = key_of_item(items, i, size);
		size_t to = i;

		if (key_of_item(items, i - 1, size) <= key)
			continue;
		memcpy(spare, items + i * size, size);
		for (; to && key_of_item(items, to - 1, size) > key; to--)
			memcpy(items + to * size, items + (to - 1) * size, size);
		memcpy(items + to * size, spare, size);
	}
}

ALWAYS_INLINE void distribute(const char *from, char *to, size_t count, size_t size, unsigned shift)
{
	size_t starts[DIGIT_VALUES] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(key_of_item(from, i, size) >> shift) % DIGIT_VALUES]++;
	for (size_t digit = 0, sum = 0; digit < DIGIT_VALUES; digit++) {
		sum += starts[digit];
		starts[digit] = sum - starts[digit];
	}
	for (size_t i = 0; i < count; i++) {
		size_t place = starts[(key_of_item(from, i, size) >> shift) % DIGIT_VALUES]++;

		memcpy(to + place * size, from + i * size, size);
	}
}

/* A radix sort over just the bits in which the keys differ. */
ALWAYS_INLINE void sort_sized(char *items, size_t count, size_t size)
{
	uint64_t differing = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		uint64_t previous = key_of_item(items, i - 1, size),
			 key = key_of_item(items, i, size);

		differing |= previous ^ key;
		sorted &= previous <= key;
	}
	if (sorted)
		return;

	char small[256];

	if (count <= FEW_ITEMS && size <= sizeof(small)) {
		insertion_sort(items, count, size, small);
		return;
	}

	AUTO_FREE char *spare = xreallocarray(NULL, count, size);
	char *from = items, *to = spare;

	while (differing) {
		unsigned shift = (unsigned)__builtin_ctzll(differing);
		char *filled = to;

		distribute(from, to, count, size, shift);
		differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
		to = from;
		from = filled;
	}
	if (from != items)
		memcpy(items, from, count * size);
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
	/* With a constant size, each copy is a few moves instead of a call. */
	switch (item_size) {
	case 8:
		sort_sized(items, count, 8);
		break;
	case 16:
		sort_sized(items, count, 16);
		break;
	case 24:
		sort_sized(items, count, 24);
		break;
	case 32:
		sort_sized(items, count, 32);
		break;
	default:
		sort_sized(items, count, item_size);
	}
}
