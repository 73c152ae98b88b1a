/* A stack and its callers, the outermost first. Moving to a like stack costs only what differs. */
#pragma once

#include "profile/profile.h"

typedef VECTOR(stack_id) stack_path;

/* Makes `path` that of `stack`. Returns how many of its first items have stayed. */
static inline size_t stack_path_move(stack_path *path, const stack_table *stacks, stack_id stack)
{
	size_t kept = path->count, added = 0;

	/* Callers have lower ids, so the higher of the two cannot be in both paths. */
	for (stack_id at = stack; at != (kept ? path->items[kept - 1] : 0);) {
		if (kept && path->items[kept - 1] > at) {
			kept--;
		} else {
			added++;
			at = stacks->items[at].caller;
		}
	}
	path->count = kept;
	for (stack_id *end = VECTOR_EXTEND(path, added) + added; added--;
	     stack = stacks->items[stack].caller)
		*--end = stack;
	return kept;
}
