#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_PAGE = 2 << 20
};

static void (*exhaustion_handler)(void);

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

/*
 * The large tables are hit at random, where small pages cost a TLB miss for each access and a fault
 * for each 4 KiB. The advice covers whole pages, so that it does not split the block's mapping.
 */
static void *on_huge_pages(void *memory, size_t size)
{
	if (size >= HUGE_PAGE) {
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
