/* Turns locations into a profile's frames: each once, and each binary on its own thread. */
#pragma once

#include "analyzer/ingest/collect/aggregator.h"

/* An index into the namer's `frames`. A location has those from there to the next `is_last`. */
ID_TYPE(location_name);

struct named_frame {
	uint32_t frame : 30;
	bool has_symbol : 1;
	bool is_last : 1;
};

struct namer {
	struct profile *profile;
	struct recording *recording;
	unsigned jobs;
	VECTOR(struct request_list) lists;
	VECTOR(struct named_frame) frames; /* outermost first */
};

/* The enum resolve_detail that a profile with this detail needs. */
unsigned resolve_detail_for(unsigned detail);

void namer_free(struct namer *namer);

/* Asks for the names of `count` items that each begin with a location, and must not move. */
void namer_ask(struct namer *namer, const void *items, size_t count, size_t item_size,
	       location_name *names);
/* Fills in all the names that were asked for. */
void namer_resolve(struct namer *namer);
