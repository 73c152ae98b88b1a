/*
 * What the parts of a health check share. A problem's *cost* is the period of the samples that it
 * affects, counting only the selected ones of the event that is shown, so that its share matches
 * the table below it.
 */
#pragma once

#include "analyzer/ingest/health/recording.h"

/* Every real recording has a few nameless samples and broken stacks. Below this they go unsaid. */
#define NOTABLE_SHARE 0.01
/* Distributions strip their libraries and omit frame pointers, which costs sound programs less. */
#define MISLEADING_SHARE 0.2
/* Losses come in bursts, when the program is busiest, so a small share already skews a profile. */
#define MISLEADING_LOSS 0.05
#define LARGER_BUFFER_REMEDY                                                                       \
	"perf record -m 16M  # a larger buffer, as root; or lower the rate with -F"

enum {
	ROWS_ASSESSED_AT_ONCE = 1 << 15 /* by one thread */
};

struct assessment {
	struct recording *recording;
	struct profile *profile;
	const struct profile *selected; /* a view with the same ids, and only the selected rows */
	uint64_t samples;		/* those, of all events */
	bool is_filtered, is_reweighed;
	bool *is_shown;	 /* by event */
	string_id event; /* the name of what is shown; 0 if costs are numbers of samples instead */
	uint64_t whole_cost;
};

/* Costs are summed as integers, so that the order of the rows cannot change the result. */
static inline uint64_t shown_cost(const struct assessment *assessment, uint32_t event,
				  uint64_t samples, uint64_t period)
{
	return !assessment->event ? samples : assessment->is_shown[event] ? period : 0;
}

static inline double share_of(const struct assessment *assessment, uint64_t cost)
{
	return (double)cost / (double)MAX(assessment->whole_cost, 1);
}

struct finding {
	const char *kind, *remedy;
	double share; /* 0 if it cannot be known */
	bool misleading;
	bool is_by_cost; /* else the share is of the sample records */
};

void add_finding(const struct assessment *assessment, struct finding finding, const char *format,
		 ...) PRINTF_LIKE(3);

void assess_names(const struct assessment *whole);
void assess_stacks(const struct assessment *assessment);
