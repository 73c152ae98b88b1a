/* Stands in for libFuzzer, so that any compiler can run a target on its seeds and findings. */
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO(file_contents_free) struct file_contents file = { 0 };
		struct error *error = file_read_regular(argv[i], INT32_MAX, &file, NULL);

		if (error) {
			fprintf(stderr, "%s: %s\n", argv[i], error->message);
			error_free(error);
			return 1;
		}
		/* Without the NUL that follows it, so that a read past the end is caught. */
		AUTO_FREE uint8_t *exact = xmemdup(file.bytes, file.size);

		fprintf(stderr, "%s\n", argv[i]);
		LLVMFuzzerTestOneInput(exact, file.size);
	}
	return 0;
}
