/*
 * Makes up a text, counts its words and sorts them: a small program with a recognisable profile.
 * It uses no C library, so that its recordings need no other file to be named in full.
 */
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noinline))

enum {
	TEXT_SIZE = 1 << 20,
	TABLE_SIZE = 1 << 17,
	ROUNDS = 30
};

struct word {
	const char *text;
	uint32_t length, count;
};

static char text[TEXT_SIZE];
static struct word table[TABLE_SIZE], sorted[TABLE_SIZE], spare[TABLE_SIZE];

static inline uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return *state >> 33;
}

APART static void make_text(uint64_t seed)
{
	for (size_t at = 0; at < TEXT_SIZE - 1; at++)
		text[at] = "etaoin  "[next_random(&seed) % 8];
}

APART static uint32_t hash_word(const char *word, uint32_t length)
{
	uint32_t hash = 2166136261u;

	for (uint32_t at = 0; at < length; at++)
		hash = (hash ^ word[at]) * 16777619u;
	return hash;
}

static inline int same_word(const struct word *known, const char *word, uint32_t length)
{
	uint32_t at = 0;

	if (known->length != length)
		return 0;
	while (at < length && known->text[at] == word[at])
		at++;
	return at == length;
}

APART static void add_word(const char *word, uint32_t length)
{
	uint32_t slot = hash_word(word, length) % TABLE_SIZE;

	while (table[slot].count && !same_word(&table[slot], word, length))
		slot = (slot + 1) % TABLE_SIZE;
	table[slot] = (struct word){ word, length, table[slot].count + 1 };
}

APART static void count_words(void)
{
	for (size_t start = 0, end = 0; text[end]; end++) {
		if (text[end] != ' ')
			continue;
		if (end > start)
			add_word(text + start, end - start);
		start = end + 1;
	}
}

APART static void merge(struct word *words, size_t half, size_t count)
{
	for (size_t left = 0, right = half, to = 0; to < count; to++) {
		int take_left =
			right == count || (left < half && words[left].count >= words[right].count);

		spare[to] = words[take_left ? left++ : right++];
	}
	for (size_t at = 0; at < count; at++)
		words[at] = spare[at];
}

APART static void merge_sort(struct word *words, size_t count)
{
	if (count < 2)
		return;
	merge_sort(words, count / 2);
	merge_sort(words + count / 2, count - count / 2);
	merge(words, count / 2, count);
}

APART static void rank_words(void)
{
	size_t count = 0;

	for (size_t slot = 0; slot < TABLE_SIZE; slot++) {
		if (table[slot].count)
			sorted[count++] = table[slot];
		table[slot].count = 0;
	}
	merge_sort(sorted, count);
}

APART int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		make_text(round);
		count_words();
		rank_words();
	}
	return sorted[0].count == 0;
}

/* The entry point. It ends both kinds of stack walk: by frame pointer and by table. */
__asm__(".globl _start\n"
	".type _start, @function\n"
	"_start:\n"
	".cfi_startproc\n"
	".cfi_undefined rip\n"
	"	xor %ebp, %ebp\n"
	"	call main\n"
	"	mov %eax, %edi\n"
	"	mov $60, %eax\n" /* exit */
	"	syscall\n"
	".cfi_endproc\n"
	".size _start, . - _start\n");
