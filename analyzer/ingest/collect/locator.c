/* What is done when the caches have no answer. */
#include "analyzer/ingest/collect/locator.h"

struct recent_range find_range(const struct space *space, uint64_t address)
{
	struct recent_range range = { space, space_find(space, address) };
	const struct mapping *mapping = range.hit.mapping;

	if (mapping && mapping->binary)
		binary_preload(mapping->binary);
	range.needs_place = mapping && (mapping->may_be_jit || mapping->is_jit) &&
			    !generated_is_fixed(space, range.hit);
	return range;
}

void remember_caller(struct locator *locator, struct recent_caller *known, struct scope own,
		     uint64_t time, struct chain_frame frame)
{
	struct location location = locate(locator, &own, time, frame);

	known->location = SET_ADD(&locator->locations, &location);
	known->from = own.from;
	known->until = own.until;
}
