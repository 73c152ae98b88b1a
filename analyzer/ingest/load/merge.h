/*
 * Adds profiles, or views of them, to one that is not yet finished.
 *
 * The result does not depend on the order of the inputs, nor on which of them were merged and
 * stored beforehand. So whatever is combined here is a sum of integers, a minimum, a union, or a
 * value that is kept only if all inputs agree on it.
 */
#pragma once

#include "query/keys.h"

struct merge_options {
	bool drops_attributes;	    /* they were collected only for a filter or a weight */
	const struct key *group_by; /* what becomes each thread's `group`, or NULL */
	/* The keys for which labels of inputs are kept, or NULL to keep every label. */
	const name_list *label_keys;
	/* Leaves equal stacks and rows to profile_finish(), which is quicker for a few inputs. */
	bool appends;
};

/* Copies only the names that the rows refer to. Call measure_problems() on `from` first. */
void merge_profile(struct profile *into, const struct profile *from, struct merge_options options);
/* After the last of several inputs, once `detail` says what they have in common. */
void merge_finish(struct profile *profile);
