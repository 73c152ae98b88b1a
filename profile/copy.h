/* From one profile into another that is not finished. */
#pragma once

#include "profile/profile.h"

struct profile_copier {
	struct profile *into;
	const struct profile *from;
	uint32_t *functions, *binaries, *frames; /* each copy's id plus 1, or 0 */
};

struct profile_copier profile_copier_for(struct profile *into, const struct profile *from);
void profile_copier_free(struct profile_copier *copier);

/* Each is copied when it is first asked for. */
binary_id copy_binary(const struct profile_copier *copier, binary_id id);
frame_id copy_frame(const struct profile_copier *copier, frame_id id);

/*
 * Appends the rows and samples of another part of the same input, which has the same events. Equal
 * stacks and rows are not looked for.
 */
void append_part(const struct profile_copier *copier);
