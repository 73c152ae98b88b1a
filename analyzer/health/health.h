/* How far a recording can be trusted. */
#pragma once

#include "analyzer/collect/recording.h"

/* Adds the problems to the recording's profile, which is neither filtered nor finished yet. */
void assess_health(struct recording *recording, struct profile *profile);
