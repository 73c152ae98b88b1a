#include "analyzer/ingest/collect/locator.h"

/* The answer for one address of generated code, which mostly serves its whole function. */
struct recent_piece {
	const struct space *space;
	uint64_t address;
	struct jit_place place;
};

void locator_free(struct locator *locator)
{
	set_free(&locator->locations);
	free(locator->pieces);
}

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

struct jit_place locate_generated(struct locator *locator, const struct recent_range *range,
				  uint64_t address, uint64_t time)
{
	enum {
		PIECE_BITS = 12,
		USUAL_PIECE_SIZE = 1024
	};

	if (!locator->pieces)
		locator->pieces = xcalloc(1 << PIECE_BITS, sizeof(*locator->pieces));

	struct recent_piece *known = &locator->pieces[hash_top_bits(
		(uintptr_t)range->space ^ address / USUAL_PIECE_SIZE, PIECE_BITS)];
	struct jit_place *place = &known->place;

	if (known->space != range->space || time < place->from || time >= place->until ||
	    address - known->address + place->below > (uint64_t)place->below + place->above) {
		*known = (struct recent_piece){ range->space, address,
						generated_place(range->space, range->hit.mapping,
								address, time) };
		place->below = (uint16_t)MIN(place->below, address - range->hit.start);
		place->above = (uint16_t)MIN(place->above, range->hit.end - 1 - address);
	}

	struct jit_place moved = *place;

	moved.position += address - known->address;
	return moved;
}

void remember_caller(struct locator *locator, struct recent_caller *known, struct scope own,
		     uint64_t time, struct chain_frame frame)
{
	struct location location = locate(locator, &own, time, frame);

	known->location = SET_ADD(&locator->locations, &location);
	known->from = own.from;
	known->until = own.until;
}
