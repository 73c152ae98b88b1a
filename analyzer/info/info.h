/* What was recorded, and how far it can be trusted. */
#pragma once

#include "analyzer/ingest/load/load.h"
#include "formats/table/table.h"

/* What to load, with `keep_recordings`. Stacks are needed for their health. */
#define INFO_DETAIL (DETAIL_THREADS | DETAIL_STACKS)

/* For the request. It keeps only each thread's self cost by binary, named or not. */
void info_condense(struct profile *profile);

/* Without `everything`, long lists are cut short. */
void info_write_text(struct output *out, const struct loaded *loaded, struct text_style style,
		     bool everything);
void info_write_json(struct output *out, const struct loaded *loaded);
