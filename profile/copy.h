/* From one profile into another that is not finished. Each returns the id that the copy has. */
#pragma once

#include "profile/profile.h"

binary_id profile_copy_binary(struct profile *into, const struct profile *from, binary_id id);
frame_id profile_copy_frame(struct profile *into, const struct profile *from, frame_id id);

/*
 * Appends the rows and samples of another part of the same input, which has the same events. Equal
 * stacks and rows are not looked for.
 */
void profile_append_part(struct profile *into, const struct profile *part);
