/*
 * Running another program: with no shell, for a limited time, and with limited output. The kernel
 * kills it if this process ends first, by whatever signal.
 */
#pragma once

#include "base/output.h"

struct child_request {
	const char *const *arguments; /* ending in NULL; the first is looked for on the PATH */
	int input;		      /* becomes its standard input */
	unsigned most_seconds;
	size_t most_bytes;
	/* May be NULL. It takes each line of standard error as it comes. */
	void (*take_complaint)(void *context, const char *line);
	void *context;
};

enum child_fate {
	CHILD_ENDED,
	CHILD_ABSENT, /* there is no such program */
	CHILD_STOPPED /* for passing a limit */
};

/* The first such program on the PATH that passes the test, if one is given. The caller frees it. */
char *child_find(const char *name, bool (*is_usable)(const char *path, void *context),
		 void *context);
bool child_is_installed(const char *name);

/* Collects its standard output. */
MUST_USE struct error *child_run(const struct child_request *request, struct output *printed,
				 enum child_fate *fate);
