/* "Did you mean": the known word nearest to a mistyped one. */
#pragma once

#include "base/macros.h"

/* Start with only `typed` set, and offer every known word. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while none is near enough */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
