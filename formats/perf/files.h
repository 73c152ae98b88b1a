/* The files that make up one recording, and where the records lie in each. */
#pragma once

#include "formats/perf/container.h"

struct perf_file {
	char *name; /* NULL for the one with the header, else "data.3" */
	int descriptor;
	struct input *pipe; /* set if it can only be read in order */
	struct record_span records;
};

struct perf_files {
	VECTOR(struct perf_file) files;
	struct input input;
	struct timespec written; /* 0 for a pipe */
	uint64_t total_bytes;	 /* 0 for a pipe */
	bool is_directory;
	unsigned numbered; /* one more than the N of the last data.N */
};

/* Opens a directory's main file, or any other input as it is. */
MUST_USE struct error *perf_open_input(struct input *input, const char *path);

/* Takes over `input`, and reads the header. `files` must be freed even after an error. */
MUST_USE struct error *perf_files_open(struct perf_files *files, const char *path,
				       struct input *input, struct perf_header *header,
				       struct perf_damage *damage);
void perf_files_free(struct perf_files *files);
