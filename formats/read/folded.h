/* Reads folded stacks, "comm;root;...;leaf WEIGHT", whoever wrote them. */
#pragma once

#include "base/input.h"
#include "formats/profile/profile.h"

/* True of any text, so ask it last. */
bool folded_recognises(const struct input *input);
/* Starts `profile` and leaves it unfinished. It must be freed even after an error. */
MUST_USE struct error *folded_read(struct input *input, unsigned detail, struct profile *profile);
