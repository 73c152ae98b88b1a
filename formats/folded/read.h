/* Reads folded stacks, "comm;root;...;leaf WEIGHT", whoever wrote them. */
#pragma once

#include "base/text_reader.h"
#include "profile/profile.h"

/* The offset of the first one below a tab, which text seldom has; else `size`. */
size_t first_low_byte(const void *bytes, size_t size);
/* Judged by its first bytes. */
bool looks_like_text(const void *bytes, size_t size);
/* True of any text, so ask it last. */
bool folded_recognises(const struct input *input);
/* Whether any line of the text has several frames and a weight, which other text seldom does. */
bool folded_has_a_stack(const char *text, size_t size);
/* Starts `profile` and leaves it unfinished. It must be freed even after an error. */
MUST_USE struct error *folded_read(struct text_reader *text, unsigned detail, unsigned jobs,
				   struct profile *profile);
