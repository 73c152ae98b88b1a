/* Which compilation unit holds each address. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf/unit_lookups.h"

struct unit_range {
	uint64_t unit; /* the offset of its first entry; the sort key */
	uint64_t start, end;
};

/* All zeros is an index of which nothing has been read yet. */
struct unit_index {
	VECTOR(struct unit_range) listed;   /* in .debug_aranges */
	VECTOR(struct unit_range) unlisted; /* read from the other units, which takes longer */
	bool has_listed, has_unlisted;
};

#define NO_UNIT UINT64_MAX

/*
 * Sets units[i] for each lookup. Of several units that claim an address it takes the first, whose
 * copy of the code is the one that linkers keep.
 */
void unit_index_find(struct unit_index *index, Dwarf *dwarf, const struct unit_lookups *lookups,
		     uint64_t *units);
void unit_index_free(struct unit_index *index);

/* From the start of the entry to the end of its unit. 0 if that is damaged. */
size_t bytes_left_in_unit(Dwarf_Die *entry);
