/* cmocka with the headers that it needs first, and seeded randomness for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(UNUSED void **state)

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t word = *seed += 0x9e3779b97f4a7c15u;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9u;
	word = (word ^ word >> 27) * 0x94d049bb133111ebu;
	return word ^ word >> 31;
}

static inline void assert_succeeds(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

/* Frees the error. */
static inline void assert_fails_with(struct error *error, const char *message)
{
	assert_string_equal(error ? error->message : "no error", message);
	error_free(error);
}
