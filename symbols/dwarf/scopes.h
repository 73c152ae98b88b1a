/* The functions, inlined ones too, that hold a unit's lookups. */
#pragma once

#include "symbols/dwarf/entries.h"
#include "symbols/dwarf/unit_lookups.h"

enum {
	/* Entries nested deeper are passed over. The libraries of Rust and C++ reach 60. */
	DWARF_MOST_NESTING = 1024
};

struct scope {
	Dwarf_Die entry;
	uint32_t caller; /* what it was inlined into, which comes earlier, or NO_SCOPE */
	uint32_t depth;	 /* 1 if it was not inlined */
};

typedef VECTOR(struct scope) scope_vector;

/* Walks `unit`, appends the scopes that hold a lookup, and sets each lookup's `scope`. */
void scopes_find(struct layout_cache *layouts, Dwarf_Die *unit, const struct unit_lookups *lookups,
		 scope_vector *scopes);
