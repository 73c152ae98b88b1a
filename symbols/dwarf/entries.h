/*
 * Steps through the entries of a unit. Most are only passed over, for which libdw takes a lock and
 * decodes the abbreviation each time. Here an abbreviation is turned once into a few steps, such as
 * "skip 12 bytes". What an entry says is still asked of libdw.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"

/* The compiled abbreviations of one thread's recent units. All zeros is empty. */
struct layout_cache {
	struct layout *layouts;
};

void layout_cache_free(struct layout_cache *cache);

struct entry_walker {
	struct layout_cache *cache;
	Dwarf_CU *unit;
	const uint8_t *unit_header;
	struct cursor rest; /* from the next entry to the end of the unit */

	/* These describe the entry that was read last. */
	const uint8_t *address;
	int tag; /* 0 for the mark at the end of a list of children */
	bool has_children;
	bool has_code;
	uint64_t code_start, code_size; /* the size is 0 if only libdw can tell the ranges */
	uint64_t sibling;		/* from the unit's header, or 0 */
};

/* A walker that has just read `entry`. If it could not, it has ended and has no children. */
struct entry_walker entry_walker_at(struct layout_cache *cache, Dwarf_Die *entry);
/* Reads the next entry in the order of the file. False at the unit's end, or at damage. */
bool entry_walker_next(struct entry_walker *walker);
/* Moves past the children of the entry that was read last, whose description is then lost. */
void entry_walker_skip_children(struct entry_walker *walker);

static inline Dwarf_Die entry_walker_entry(const struct entry_walker *walker)
{
	return (Dwarf_Die){ .addr = (void *)walker->address, .cu = walker->unit };
}
