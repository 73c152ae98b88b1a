#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

struct fuzz_file fuzz_file(const void *data, size_t size)
{
	static int descriptor = -1;
	static char path[32];

	if (descriptor < 0) {
		descriptor = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
	}
	if (descriptor < 0 || ftruncate(descriptor, 0) ||
	    pwrite(descriptor, data, size, 0) != (ssize_t)size || lseek(descriptor, 0, SEEK_SET)) {
		perror("cannot put the input in a file");
		abort();
	}
	return (struct fuzz_file){ descriptor, path };
}
