/* Allocation that never returns NULL: running out of memory ends the program. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/macros.h"

/* `handler` must not return. Without one, exhaustion aborts. */
void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *old, size_t count, size_t size);
ALLOCATES void *xmemdup(const void *bytes, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t length);
ALLOCATES char *xasprintf(const char *format, ...) PRINTF_LIKE(1);
ALLOCATES char *xvasprintf(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0)));

static inline void free_pointee(void *variable)
{
	free(*(void **)variable);
}
#define AUTO_FREE AUTO(free_pointee)

/* In a function that takes `format` and then `...`: the text, which the caller frees. */
#define FORMAT_ARGUMENTS(format)                                                                   \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		char *text_ = xvasprintf(format, arguments_);                                      \
		va_end(arguments_);                                                                \
		text_;                                                                             \
	})
