#include "symbols/dwarf/units.h"

#include <dwarf.h>

enum {
	/* Units can share one long list. Real binaries have a range or two for each function. */
	MOST_UNIT_RANGES = 1 << 24
};

static void read_listed(struct unit_index *index, Dwarf *dwarf)
{
	Dwarf_Aranges *ranges;
	size_t count;

	index->has_listed = true;
	if (dwarf_getaranges(dwarf, &ranges, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word length;
		Dwarf_Off unit;

		if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &length, &unit) == 0)
			VECTOR_PUSH(&index->listed, { unit, start, start + length });
	}
	VECTOR_SORT_BY_KEY(&index->listed);
}

/* clang writes no .debug_aranges, and a binary can mix its units with gcc's. */
static void read_unlisted(struct unit_index *index, Dwarf *dwarf, uint64_t code_start)
{
	size_t header_size;

	index->has_unlisted = true;
	for (Dwarf_Off offset = 0, next; dwarf_next_unit(dwarf, offset, &next, &header_size, NULL,
							 NULL, NULL, NULL, NULL, NULL) == 0 &&
					 next > offset;
	     offset = next) {
		uint64_t unit = offset + header_size;
		const struct unit_range *listed = VECTOR_FLOOR(&index->listed, unit);
		Dwarf_Addr base, start, end;
		Dwarf_Die entry;

		if ((listed && listed->unit == unit) || !dwarf_offdie(dwarf, unit, &entry))
			continue;
		for (ptrdiff_t at = 0; index->unlisted.count < MOST_UNIT_RANGES &&
				       (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;)
			VECTOR_PUSH(&index->unlisted, { unit, start, end });
		/* The only unit of a file from `perf inject --jit` has lines, but no ranges. */
		if (!offset && !index->unlisted.count && !index->listed.count &&
		    dwarf_next_unit(dwarf, next, &(Dwarf_Off){ 0 }, NULL, NULL, NULL, NULL, NULL,
				    NULL, NULL) != 0)
			VECTOR_PUSH(&index->unlisted, { unit, code_start, UINT64_MAX });
	}
}

/* `skip` leads from a lookup to the first one from there on that has no unit yet. */
static size_t next_unclaimed(size_t *skip, size_t lookup)
{
	while (skip[lookup] != lookup)
		lookup = skip[lookup] = skip[skip[lookup]];
	return lookup;
}

static void claim(const struct unit_range *range, const struct unit_lookups *lookups, size_t *skip,
		  uint64_t *units)
{
	if (!lookups_is_live(lookups, range->start))
		return;
	for (size_t i = next_unclaimed(skip, lookups_from(lookups, range->start));
	     i < lookups->count && lookups->items[i].address < range->end;
	     i = next_unclaimed(skip, i)) {
		units[i] = range->unit;
		skip[i] = i + 1;
	}
}

void unit_index_find(struct unit_index *index, Dwarf *dwarf, const struct unit_lookups *lookups,
		     uint64_t *units)
{
	AUTO_FREE size_t *skip = xreallocarray(NULL, lookups->count + 1, sizeof(*skip));

	for (size_t i = 0; i <= lookups->count; i++)
		skip[i] = i;
	for (size_t i = 0; i < lookups->count; i++)
		units[i] = NO_UNIT;
	if (!index->has_listed)
		read_listed(index, dwarf);
	VECTOR_EACH(range, &index->listed)
		claim(range, lookups, skip, units);
	if (next_unclaimed(skip, 0) == lookups->count)
		return;
	if (!index->has_unlisted)
		read_unlisted(index, dwarf, lookups->code_start);
	VECTOR_EACH(range, &index->unlisted)
		claim(range, lookups, skip, units);
}

void unit_index_free(struct unit_index *index)
{
	vector_free(&index->listed);
	vector_free(&index->unlisted);
}

/* DWARF 4 keeps its type units in .debug_types, which libdw reads through other calls. */
static bool is_in_types_section(Dwarf_CU *unit)
{
	Dwarf_Half version;
	uint8_t kind;

	return dwarf_cu_info(unit, &version, &kind, NULL, NULL, NULL, NULL, NULL) == 0 &&
	       version < 5 && (kind == DW_UT_type || kind == DW_UT_split_type);
}

size_t bytes_left_in_unit(Dwarf_Die *entry)
{
	Dwarf_Off offset = dwarf_dieoffset(entry), next;
	Dwarf *dwarf = dwarf_cu_getdwarf(entry->cu);
	bool is_of_types = is_in_types_section(entry->cu);
	uint64_t signature;
	Dwarf_Die last;

	if (dwarf_next_unit(dwarf, offset - dwarf_cuoffset(entry), &next, NULL, NULL, NULL, NULL,
			    NULL, is_of_types ? &signature : NULL, NULL) != 0 ||
	    next <= offset)
		return 0;
	/* libdw does not check that a unit's length stays inside the section. */
	if (!(is_of_types ? dwarf_offdie_types : dwarf_offdie)(dwarf, next - 1, &last))
		return 0;
	return last.cu == entry->cu ? next - offset : 0;
}
