/* Adds up the workers' counts in the profile, once the recording has been read. */
#pragma once

#include "analyzer/collect/gatherer.h"

/* Destroys the counters. */
void gather_sums(struct gatherer *gatherer);
