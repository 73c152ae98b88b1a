/* The clock that stamps a recording unless -k names another. clock_gettime() does not offer it. */
#pragma once

#include <stdint.h>
#include <time.h>

struct clock_reading {
	uint64_t time;	       /* 0 if the clock may not be read */
	struct timespec after; /* the time of day */
};

/* It is read once, which can take some milliseconds. Any thread may call it. */
struct clock_reading perf_clock_read(void);
