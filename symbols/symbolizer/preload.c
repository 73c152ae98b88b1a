/*
 * The kernel's symbol list and compressed DWARF each take one thread for many milliseconds, so they
 * are loaded while the samples are still being counted. A second symbolizer does that, and leaves
 * them in the cache that the two share. Nothing else of its work is used, so no result depends on
 * whether it ran, or on what the recording had told by then.
 */
#include "symbols/dwarf/debug_info.h"
#include "symbols/symbolizer/binary_state.h"

static void preload(void *context)
{
	struct binary *copy = context;

	binary_find_files(copy);

	unsigned detail = copy->symbolizer->search_paths.origin.context.preloaded_detail;
	struct debug_info *dwarf = detail ? binary_debug_info(copy) : NULL;

	if (!dwarf || !debug_info_inflate(dwarf, detail, parallel_allowed_jobs()))
		binary_close_files(copy);
}

void binary_preload(struct binary *binary)
{
	struct symbolizer *preloader = binary->symbolizer->preloader;
	enum binary_kind kind = binary->identity.kind;

	if (binary->was_preloaded || atomic_exchange(&binary->was_preloaded, true) || !preloader)
		return;
	if (kind == BINARY_KERNEL ||
	    (kind == BINARY_FILE && preloader->search_paths.origin.context.preloaded_detail)) {
		struct binary *copy = symbolizer_add(preloader, &binary->identity);

		copy->preloading = (struct background_task){ preload, copy };
		parallel_start_task(&copy->preloading);
	}
}

void symbolizer_end_preloading(struct symbolizer *symbolizer)
{
	struct symbolizer *preloader = TAKE(symbolizer->preloader);

	for (size_t i = preloader ? preloader->binaries.count : 0; i--;)
		parallel_end_task(&preloader->binaries.items[i]->preloading);
	symbolizer_destroy(preloader);
}
