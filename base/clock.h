/* Clocks that setting the date does not move. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* For time limits and progress. */
static inline int64_t clock_milliseconds(void)
{
	return (int64_t)(clock_nanoseconds(CLOCK_MONOTONIC) / 1000000);
}
