/* Brings the workers' counts together in the profile. It can be done again as they grow. */
#pragma once

#include "analyzer/collect/naming.h"

struct gatherer {
	struct namer namer;
	struct history *history;
	/* The profile is only listed, never summed, so equal stacks and rows need not be found. */
	bool only_lists;
	struct counter **counters; /* one for each of the namer's jobs, or NULL */
	VECTOR(struct counter_map) maps;
	VECTOR(uint32_t) events,
		threads; /* the profile's index for the header's and the history's */
};

void gatherer_free(struct gatherer *gatherer);

/* Adds new stacks and rows, and appends the moments in the order of the file. */
void gather(struct gatherer *gatherer);
/* The same, but also brings every count up to date, and destroys the counters. */
void gather_at_end(struct gatherer *gatherer);

thread_id gather_thread(struct gatherer *gatherer, uint32_t history_thread);
