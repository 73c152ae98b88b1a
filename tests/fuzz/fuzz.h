/* What a fuzz target defines, and what it may use. */
#pragma once

#include "base/macros.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A regular file in memory, for readers that open their input. Good until the next call. */
struct fuzz_file {
	int descriptor; /* at offset 0; not the caller's to close */
	const char *path;
};

struct fuzz_file fuzz_file(const void *data, size_t size);
