#include "symbols/jit/perf_map.h"

#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct file_contents text = { xcalloc(size + 1, 1), size };
	AUTO(perf_map_free) struct perf_map map;

	memcpy(text.bytes, data, size);
	error_free(perf_map_parse(&map, text));
	VECTOR_EACH(entry, &map.symbols) {
		uint64_t last = entry->start + entry->size - 1;
		struct symbol found = perf_map_find(&map, last);

		/* Names lie in the order of their lines, and no earlier line may win. */
		assert(found.name >= entry->name && last - found.start < found.size);
	}
	return 0;
}
