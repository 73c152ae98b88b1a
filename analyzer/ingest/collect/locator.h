/* From a run-time address to a location in a binary, through the caches of one worker. */
#pragma once

#include "analyzer/ingest/collect/chain.h"
#include "analyzer/ingest/history/generated.h"

struct location {
	uint64_t position; /* in the binary, or in the address space if it is in none */
	uint32_t binary;   /* a mapping's index, or 0 */
	uint32_t kind;	   /* a chain frame's */
};

/* All that the locations of a sample's addresses depend on, except its time. */
struct scope {
	const struct space *user, *kernel;
	/* The times for which the locations found so far hold, since JIT code comes and goes. */
	uint64_t from, until;
};

static inline struct scope scope_of(const struct parsed_sample *sample)
{
	return (struct scope){ user_space_of(sample), sample->view->kernel, 0, UINT64_MAX };
}

static inline bool scope_holds_for(const struct scope *scope, const struct parsed_sample *sample)
{
	return scope->user == user_space_of(sample) && scope->kernel == sample->view->kernel &&
	       sample->fields.time >= scope->from && sample->fields.time < scope->until;
}

enum {
	RECENT_RANGES = 1024,
	RECENT_CALLER_BITS = 13
};

/* All zeros is empty. */
struct locator {
	bool keeps_unmapped_addresses;
	SET(struct location) locations; /* of callers */
	struct recent_range {
		const struct space *space;
		struct space_hit hit;
		bool needs_place; /* JIT code that may move, so each address is looked up */
	} ranges[RECENT_RANGES];
	struct recent_piece *pieces; /* of generated code; NULL until there is any */
	/* Few call sites make up most frames. */
	struct recent_caller {
		uint64_t address;
		const struct space *space;
		uint32_t kind;
		location_id location;
		uint64_t from, until;
	} callers[1 << RECENT_CALLER_BITS];
};

void locator_free(struct locator *locator);

ALWAYS_INLINE bool range_has(const struct recent_range *range, const struct space *space,
			     uint64_t address)
{
	return range->space == space && address >= range->hit.start && address < range->hit.end;
}

struct recent_range find_range(const struct space *space, uint64_t address);

/* By its megabyte first; by its page where several mappings share that. */
ALWAYS_INLINE const struct recent_range *locate_range(struct locator *locator,
						      const struct space *space, uint64_t address)
{
	struct recent_range *wide =
		&locator->ranges[hash_mix((uintptr_t)space, address >> 20) % RECENT_RANGES];

	if (LIKELY(range_has(wide, space, address)))
		return wide;

	struct recent_range *narrow =
		&locator->ranges[hash_mix((uintptr_t)space, ~address >> 12) % RECENT_RANGES];

	if (!range_has(narrow, space, address))
		*wide = *narrow = find_range(space, address);
	return narrow;
}

ALWAYS_INLINE const struct mapping *locate_mapping(struct locator *locator,
						   const struct space *space, uint64_t address)
{
	return locate_range(locator, space, address)->hit.mapping;
}

/* For an address in a range that `needs_place`. */
struct jit_place locate_generated(struct locator *locator, const struct recent_range *range,
				  uint64_t address, uint64_t time);

/* Narrows the scope's times to those for which the answer holds. */
ALWAYS_INLINE struct location locate(struct locator *locator, struct scope *scope, uint64_t time,
				     struct chain_frame frame)
{
	/* A return address may already belong to the next line, or the next function. */
	struct location location = { frame.address - !!(frame.kind & CHAIN_IS_RETURN), 0,
				     frame.kind };
	unsigned level = frame.kind & (CHAIN_LEVEL_MASK | CHAIN_IS_TRUNCATION);
	const struct recent_range *range = NULL;

	if (level <= LEVEL_KERNEL)
		range = locate_range(locator, level == LEVEL_USER ? scope->user : scope->kernel,
				     location.position);

	const struct mapping *mapping = range ? range->hit.mapping : NULL;

	if (mapping && range->needs_place) {
		struct jit_place place = locate_generated(locator, range, location.position, time);

		location.binary = place.owner;
		location.position = place.position;
		scope->from = MAX(scope->from, place.from);
		scope->until = MIN(scope->until, place.until);
	} else if (mapping) {
		location.binary = mapping->index;
		location.position -= mapping->bias;
	} else if (!locator->keeps_unmapped_addresses) {
		/* Broken chains are full of garbage, each word of which would be a new location. */
		location.position = 0;
	}
	return location;
}

/* Fills in an entry of the cache of callers. */
void remember_caller(struct locator *locator, struct recent_caller *known, struct scope own,
		     uint64_t time, struct chain_frame frame);

/* As locate(), but returns the location's index. */
ALWAYS_INLINE location_id locate_caller(struct locator *locator, struct scope *scope, uint64_t time,
					struct chain_frame frame)
{
	const struct space *space =
		(frame.kind & CHAIN_LEVEL_MASK) == LEVEL_USER ? scope->user : scope->kernel;
	struct recent_caller *known = &locator->callers[hash_top_bits(
		(uintptr_t)space ^ frame.address, RECENT_CALLER_BITS)];

	if (UNLIKELY(known->address != frame.address || known->space != space ||
		     known->kind != frame.kind || time < known->from || time >= known->until)) {
		*known = (struct recent_caller){ frame.address, space, frame.kind };
		remember_caller(locator, known,
				(struct scope){ scope->user, scope->kernel, 0, UINT64_MAX }, time,
				frame);
	}
	scope->from = MAX(scope->from, known->from);
	scope->until = MIN(scope->until, known->until);
	return known->location;
}
