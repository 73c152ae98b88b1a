/*
 * Tracepoint payloads as text, a batch at a time. A format is a small program that libtraceevent
 * runs on trust, and the library is not for threads, so it works in helper processes: they share
 * the load, and a format that crashes or hangs one becomes an error.
 */
#pragma once

#include "base/error.h"
#include "formats/profile/profile.h"

struct tracepoint_source {
	const struct profile *profile; /* whose events have the formats */
	/* Called in the helpers. NULL means that the address has no name. */
	const char *(*name_kernel_address)(void *context, uint64_t address, uint64_t *start);
	void *context;
	/* NULL for text. For CSV, the other columns' names, ending in NULL. */
	const char *const *columns;
};

struct tracepoints;

/* Forks, so no other thread may be running. `*result` must be destroyed even after an error. */
MUST_USE struct error *tracepoints_create(const struct tracepoint_source *source, unsigned jobs,
					  struct tracepoints **result);
void tracepoints_destroy(struct tracepoints *tracepoints);

/* For CSV: the header's cells. As in the rows, a comma comes before each. */
const char *tracepoints_columns(const struct tracepoints *tracepoints);

/* Each of `payloads` follows its event as a uint32_t. Their texts are good until the next call. */
MUST_USE struct error *tracepoints_render(struct tracepoints *tracepoints,
					  const struct string_pool *payloads);
/* Id 0, no payload, gives empty cells. */
const char *tracepoints_text(const struct tracepoints *tracepoints, string_id payload);
