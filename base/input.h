/* An input whose first bytes have been read to tell its format. It may be a pipe. */
#pragma once

#include "base/file.h"

struct input {
	const char *name; /* for messages */
	int descriptor;
	bool seekable; /* a regular file, read from its start */
	struct stat status;
	uint8_t head[256];
	size_t head_size;
	uint64_t position; /* of the next input_read() */
};

/* "-" is standard input. `path` must outlive the input. */
MUST_USE struct error *input_open(struct input *input, const char *path);
/* Harmless on an all-zero input. */
void input_close(struct input *input);

/* Reads on from the first byte of the input. Returns as file_read_at() does. */
ssize_t input_read(struct input *input, void *buffer, size_t size);
