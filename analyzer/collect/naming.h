/* Turns locations into a profile's frames: each once, and each binary on its own thread. */
#pragma once

#include "analyzer/collect/counter.h"

/* A location's frames, outermost first, in the namer's `frames`. */
struct named_location {
	struct location location;
	uint32_t first_frame, frame_count;
};

struct namer {
	struct profile *profile;
	struct recording *recording;
	unsigned jobs;
	SET(struct named_location) locations;
	size_t named; /* how many of them have their frames */
	VECTOR(frame_id) frames;
};

void namer_free(struct namer *namer);

/* Returns its index in `locations`. */
uint32_t namer_add(struct namer *namer, struct location location);
/* Gives frames to all that were added since the last call. */
void namer_resolve(struct namer *namer);
