/* Lists samples as `perf script` does, or as CSV, a window of them at a time. */
#pragma once

#include "base/output.h"
#include "formats/profile/profile.h"
#include "formats/script/fields.h"
#include "formats/script/tracepoints.h"

struct script_options {
	struct field_choice fields;
	bool csv, nanoseconds, hide_callers, full_paths;
	bool since_first, since_previous; /* what times count from */
	unsigned jobs;
};

struct script;

/*
 * Writes the header, if there is one. `source.columns` is ignored. May fork. `*result` must be
 * destroyed even after an error.
 */
MUST_USE struct error *script_create(struct output *out, const struct script_options *options,
				     struct tracepoint_source source, struct script **result);
void script_destroy(struct script *script);

/*
 * Writes the profile's moments, of which there must be some. Its frames and threads must have kept
 * their ids since the last call.
 */
MUST_USE struct error *script_write(struct script *script, struct output *out,
				    const struct profile *profile);
