#include "base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
	HUGE_PAGE = 2 << 20,
	WORTH_SLOW_PAGES = 16 << 20
};

static void (*exhaustion_handler)(void);

/* The part of the heap that is on huge pages. */
static struct {
	char *start;
	size_t size;
	atomic_size_t fetched;
	atomic_bool is_slow;
} heap;

void memory_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void memory_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void memory_use_huge_pages(char *heap_start, const char *heap_end)
{
	char *first = heap_start + -(uintptr_t)heap_start % HUGE_PAGE;

	if (first < heap_end && !madvise(first, (size_t)(heap_end - first), MADV_HUGEPAGE)) {
		heap.start = first;
		heap.size = (size_t)(heap_end - first);
	}
}

/*
 * A huge page mostly takes 0.1 ms to get. It takes 5 ms if the kernel has to compact memory, or if
 * a virtual machine has returned its free pages to the host, and small pages are then quicker. So
 * the heap's next page is fetched ahead of its use, and timed.
 */
static void fetch_next_heap_page(const char *used_until)
{
	enum {
		SLOW_FETCH = 1500000 /* nanoseconds */
	};
	size_t next = roundup((uintptr_t)used_until - (uintptr_t)heap.start, HUGE_PAGE);
	size_t fetched = heap.fetched;

	if (next < fetched || next >= heap.size || heap.is_slow ||
	    !atomic_compare_exchange_strong(&heap.fetched, &fetched, next + HUGE_PAGE))
		return;

	uint64_t before = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);

	madvise(heap.start + next, 1, MADV_POPULATE_WRITE);
	if (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before < SLOW_FETCH)
		return;
	heap.is_slow = true;
	madvise(heap.start + next, heap.size - next, MADV_NOHUGEPAGE);
}

/*
 * The large tables are hit at random, where small pages cost a TLB miss for each access and a fault
 * for each 4 KiB. The advice covers whole pages, so that it does not split the block's mapping.
 */
static void *on_huge_pages(void *memory, size_t size)
{
	fetch_next_heap_page((char *)memory + size);
	if (size >= (heap.is_slow ? WORTH_SLOW_PAGES : HUGE_PAGE)) {
		size_t lead = (uintptr_t)memory % (size_t)getpagesize();

		madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
	}
	return memory;
}

/* Never 0, for which the C library may return NULL. */
static size_t block_size(size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		memory_exhausted();
	return MAX(size, 1);
}

void *xmalloc(size_t size)
{
	return on_huge_pages(checked(malloc(block_size(1, size))), size);
}

void *xcalloc(size_t count, size_t size)
{
	return on_huge_pages(checked(calloc(1, block_size(count, size))), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return on_huge_pages(checked(realloc(old, block_size(count, size))), count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	return text;
}

char *xasprintf(const char *format, ...)
{
	return FORMAT_ARGUMENTS(format);
}
