#include "base/sort.h"

#include "base/memory.h"
#include "base/parallel.h"

enum {
	FEW_ITEMS = 32,
	ITEMS_WORTH_SPLITTING = 2048,
	BYTES_IN_CACHE = 1 << 20, /* more are first split by their highest digit */
	BYTES_IN_RANGE = 1 << 19,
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

ALWAYS_INLINE void count_digits(const char *items, size_t count, size_t size, unsigned shift,
				size_t counts[DIGIT_VALUES])
{
	for (size_t i = 0; i < count; i++)
		counts[(key_of_item(items, i, size) >> shift) % DIGIT_VALUES]++;
}

/* `next` says where in `to` each digit's next item goes. */
ALWAYS_INLINE void scatter(const char *from, char *to, size_t count, size_t size, unsigned shift,
			   size_t next[DIGIT_VALUES])
{
	for (size_t i = 0; i < count; i++) {
		size_t index = next[(key_of_item(from, i, size) >> shift) % DIGIT_VALUES]++;

		memcpy(to + index * size, from + i * size, size);
	}
}

ALWAYS_INLINE void distribute(const char *from, char *to, size_t count, size_t size, unsigned shift)
{
	size_t starts[DIGIT_VALUES] = { 0 };

	count_digits(from, count, size, shift, starts);
	for (size_t digit = 0, sum = 0; digit < DIGIT_VALUES; digit++) {
		sum += starts[digit];
		starts[digit] = sum - starts[digit];
	}
	scatter(from, to, count, size, shift, starts);
}

/* With a constant size, each copy is a few moves instead of a call. */
#define WITH_CONSTANT_SIZE(size, call)                                                             \
	do {                                                                                       \
		if ((size) == 16)                                                                  \
			call(16);                                                                  \
		else if ((size) == 24)                                                             \
			call(24);                                                                  \
		else if ((size) == 32)                                                             \
			call(32);                                                                  \
		else if ((size) == 8)                                                              \
			call(8);                                                                   \
		else                                                                               \
			call(size);                                                                \
	} while (0)

/* Items that are split into a bucket for each value of their highest digit. */
struct split {
	char *items, *spare;
	size_t size, range_size;
	unsigned shift;
	size_t (*next)[DIGIT_VALUES]; /* by range: first the counts, which are then added up */
	size_t starts[DIGIT_VALUES + 1];
};

static void count_range(void *context, size_t first, size_t end)
{
	const struct split *split = context;

	count_digits(split->items + first * split->size, end - first, split->size, split->shift,
		     split->next[first / split->range_size]);
}

static void scatter_range(void *context, size_t first, size_t end)
{
	const struct split *split = context;

#define SCATTER(size)                                                                              \
	scatter(split->items + first * (size), split->spare, end - first, size, split->shift,      \
		split->next[first / split->range_size])
	WITH_CONSTANT_SIZE(split->size, SCATTER);
}

static void sort_bucket(void *context, size_t digit, UNUSED size_t end)
{
	const struct split *split = context;
	size_t count = split->starts[digit + 1] - split->starts[digit];
	size_t at = split->starts[digit] * split->size;

	sort_by_key(memcpy(split->items + at, split->spare + at, count * split->size), count,
		    split->size);
}

static void sort_by_splitting(char *items, size_t count, size_t size, uint64_t differing)
{
	struct split split = { items, xreallocarray(NULL, count, size), size,
			       howmany(BYTES_IN_RANGE, size),
			       (unsigned)MAX(64 - __builtin_clzll(differing) - DIGIT_BITS, 0) };
	size_t ranges = howmany(count, split.range_size), sum = 0;

	split.next = xcalloc(ranges, sizeof(*split.next));
	parallel_ranges(count, split.range_size, count_range, &split);
	for (size_t digit = 0; digit < DIGIT_VALUES; split.starts[++digit] = sum) {
		for (size_t i = 0; i < ranges; i++) {
			sum += split.next[i][digit];
			split.next[i][digit] = sum - split.next[i][digit];
		}
	}
	parallel_ranges(count, split.range_size, scatter_range, &split);
	parallel_ranges(DIGIT_VALUES, 1, sort_bucket, &split);
	free(split.next);
	free(split.spare);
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

	if (count * size > BYTES_IN_CACHE) {
		sort_by_splitting(items, count, size, differing);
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
#define SORT(size) sort_sized(items, count, size)
	WITH_CONSTANT_SIZE(item_size, SORT);
}

struct merge_sort {
	char *items, *spare;
	size_t count, size;
	int (*compare)(const void *, const void *, void *);
	void *context;
};

static void merge_sort(struct merge_sort whole);

static void sort_half(void *context, size_t index, UNUSED size_t end)
{
	struct merge_sort half = *(const struct merge_sort *)context;
	size_t first = index * (half.count / 2);

	half.items += first * half.size;
	half.spare += first * half.size;
	half.count = index ? half.count - first : half.count / 2;
	merge_sort(half);
}

static void merge_sort(struct merge_sort whole)
{
	if (whole.count < 2)
		return;
	if (whole.count < ITEMS_WORTH_SPLITTING) {
		sort_half(&whole, 0, 1);
		sort_half(&whole, 1, 2);
	} else {
		parallel_ranges(2, 1, sort_half, &whole);
	}

	size_t size = whole.size, half = whole.count / 2 * size;
	const char *right = whole.items + half, *end = whole.items + whole.count * size;

	if (whole.compare(right - size, right, whole.context) <= 0)
		return;

	const char *left = memcpy(whole.spare, whole.items, half);

	for (char *to = whole.items; left < whole.spare + half; to += size) {
		const char **next = right < end && whole.compare(right, left, whole.context) < 0
					    ? &right
					    : &left;

		memcpy(to, *next, size);
		*next += size;
	}
}

void sort_on_threads(void *items, size_t count, size_t item_size,
		     int (*compare)(const void *, const void *, void *), void *context)
{
	AUTO_FREE char *spare = xreallocarray(NULL, count, item_size);

	merge_sort((struct merge_sort){ items, spare, count, item_size, compare, context });
}
