/* What is different when a person is looking: width, colour, a pager and a progress bar. */
#pragma once

#include "base/output.h"

struct terminal {
	unsigned columns; /* 0 if the output is no terminal, and so has no limit */
	bool colour;
};

/* Standard output, through a pager if it is a terminal. Call it after loading. */
struct terminal terminal_open(struct output *out, bool use_pager);
/* Waits for the pager, if there is one. */
void terminal_close(void);

/* Fits load_request's `progress`. It shows only on a terminal, and only once work is long. */
void terminal_progress(const char *name, uint64_t done, uint64_t total);
void terminal_clear_progress(void);
