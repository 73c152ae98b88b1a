/* Pairs up the binaries and the comms that go by another name in the new runs. */
#pragma once

#include "analyzer/compare/matching.h"

/* Sets `binary_names` and `comm_names`, from frames whose functions already have their items. */
void pair_names(struct matching *matching, const struct runs *runs);

/*
 * Folded stacks do not say whether their first frame is a comm or a function. Makes it a function
 * where the other runs suggest that it is one.
 */
void promote_first_frames(struct runs *runs);
