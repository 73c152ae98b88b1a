/* The file form: a fixed header that points to the events, the records and the features. */
#pragma once

#include "base/input.h"
#include "formats/perf/damage.h"
#include "formats/perf/header.h"

enum {
	PIPE_HEADER_SIZE = 16
};

bool perf_recognises(const struct input *input);

/* Sets the byte order and whether it is the pipe form, from the input's first bytes. */
MUST_USE struct error *perf_read_magic(const struct input *input, struct perf_header *header);

struct record_span {
	uint64_t start, end;
	bool is_cut; /* the writer meant it to go on */
};

/* Reads all but the records. A fault that leaves the records readable goes to `damage`. */
MUST_USE struct error *perf_read_container(int descriptor, uint64_t file_size,
					   struct perf_header *header, struct perf_damage *damage,
					   struct record_span *records);
