/*
 * How far a recording can be trusted. A problem's text leaves out its share, so that the same
 * problem in several inputs merges into one.
 */
#pragma once

#include "analyzer/collect/recording.h"

/* Adds the problems to the recording's profile, which is neither filtered nor finished yet. */
void assess_health(struct recording *recording, struct profile *profile);

struct share_text {
	char percent[16];
};

/* "37%", never rounded to all or none. */
struct share_text share_text(double share);
/* One line with the share and the remedy, not yet escaped. The caller frees it. */
char *problem_sentence(const struct profile *profile, const struct profile_problem *problem);
