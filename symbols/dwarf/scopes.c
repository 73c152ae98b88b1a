#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "symbols/dwarf/function_names.h"

struct walk {
	const struct unit_lookups *lookups;
	scope_vector *scopes;
	size_t unclaimed, unmatched; /* lookups without a function, and without the symbol's own */
	/*
	 * Functions can be defined within other functions, as gcc's lambdas are. That is rare
	 * enough for a first walk to skip the insides of those that hold no lookup.
	 */
	bool is_thorough;
	/* Entries can share a long list of ranges, or all cover every lookup. */
	int64_t steps_left;
};

/* Clones and cold parts have a suffix after a dot, and versioned symbols one after an at sign. */
static bool is_name_of_symbol(const char *name, const struct resolution *lookup)
{
	const char *symbol = lookup->linkage_name ? lookup->linkage_name : lookup->symbol;
	size_t length = symbol ? strcspn(symbol, ".@") : 0;

	return symbol && name && !strncmp(name, symbol, length) && strchr(".@", name[length]);
}

/* Identical functions may have been folded into one. The symbol's name then picks among them. */
static bool claim_for_function(struct walk *walk, struct unit_lookup *lookup, const char *name)
{
	bool matches = is_name_of_symbol(name, lookup->resolution);

	if (lookup->scope != NO_SCOPE && (lookup->matches_symbol || !matches))
		return false;
	walk->unclaimed -= lookup->scope == NO_SCOPE;
	walk->unmatched -= matches;
	lookup->matches_symbol = matches;
	return true;
}

/* Gives `entry` those of `caller`'s lookups that it covers. Returns its scope if there are any. */
static uint32_t claim(struct walk *walk, Dwarf_Die *entry, uint32_t caller)
{
	const struct unit_lookups *lookups = walk->lookups;
	uint32_t scope = (uint32_t)walk->scopes->count;
	const char *name = NULL;
	bool claimed = false;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     walk->steps_left-- > 0 && (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (!lookups_is_live(lookups, start))
			continue;
		for (size_t i = lookups_from(lookups, start);
		     i < lookups->count && lookups->items[i].address < end;
		     i++, walk->steps_left--) {
			struct unit_lookup *lookup = &lookups->items[i];

			if (caller == NO_SCOPE && !name)
				name = function_symbol_name(entry);
			if (caller == NO_SCOPE ? claim_for_function(walk, lookup, name)
					       : lookup->scope == caller) {
				lookup->scope = scope;
				claimed = true;
			}
		}
	}
	if (!claimed)
		return NO_SCOPE;
	VECTOR_PUSH(
		walk->scopes,
		{ *entry, caller, caller == NO_SCOPE ? 1 : walk->scopes->items[caller].depth + 1 });
	return scope;
}

/* The same, but it spares libdw the entries that plainly hold no lookup. */
static uint32_t claim_if_hit(struct walk *walk, const struct entry_walker *walker, uint32_t caller)
{
	const struct unit_lookups *lookups = walk->lookups;
	Dwarf_Die entry = entry_walker_entry(walker);

	if (!walker->has_code)
		return NO_SCOPE;
	if (walker->code_size) {
		size_t first = lookups_from(lookups, walker->code_start);

		if (first == lookups->count ||
		    lookups->items[first].address - walker->code_start >= walker->code_size)
			return NO_SCOPE;
	}
	return claim(walk, &entry, caller);
}

/* Whether to look inside the entry. Changes `*scope` to the one that its children are in. */
static bool visit(struct walk *walk, const struct entry_walker *walker, uint32_t *scope)
{
	switch (walker->tag) {
	case DW_TAG_subprogram:
		*scope = claim_if_hit(walk, walker, NO_SCOPE);
		return *scope != NO_SCOPE || walk->is_thorough;
	case DW_TAG_inlined_subroutine:
		if (*scope != NO_SCOPE)
			*scope = claim_if_hit(walk, walker, *scope);
		return *scope != NO_SCOPE || walk->is_thorough;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->is_thorough;
	default:
		return false;
	}
}

/* `walker` has just read the unit's own entry. */
static void walk_unit(struct walk *walk, struct entry_walker walker)
{
	uint32_t enclosing[DWARF_MOST_NESTING];
	ptrdiff_t depth = walker.has_children ? 0 : -1;

	enclosing[0] = NO_SCOPE;
	while (depth >= 0 && walk->steps_left > 0 && entry_walker_next(&walker)) {
		uint32_t scope = enclosing[depth];

		if (scope == NO_SCOPE && !(walk->is_thorough ? walk->unclaimed : walk->unmatched))
			return;
		if (!walker.tag)
			depth--;
		else if (visit(walk, &walker, &scope) && walker.has_children &&
			 depth + 1 < DWARF_MOST_NESTING)
			enclosing[++depth] = scope;
		else if (walker.has_children)
			entry_walker_skip_children(&walker);
	}
}

void scopes_find(struct layout_cache *layouts, Dwarf_Die *unit, const struct unit_lookups *lookups,
		 scope_vector *scopes)
{
	const struct entry_walker walker = entry_walker_at(layouts, unit);
	size_t size = cursor_left(&walker.rest);
	struct walk walk = {
		.lookups = lookups,
		.scopes = scopes,
		.unclaimed = lookups->count,
		.unmatched = lookups->count,
		.steps_left = (int64_t)(16 * size + DWARF_MOST_NESTING * (lookups->count + 1024)),
	};

	walk_unit(&walk, walker);
	walk.is_thorough = true;
	if (walk.unclaimed)
		walk_unit(&walk, walker);
}
