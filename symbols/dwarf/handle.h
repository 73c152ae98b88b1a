/*
 * libdw handles over sections that we have inflated. libdw reads only ELF files, so each handle
 * gets a tiny one of its own, whose sections are then pointed at the shared bytes.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf/sections.h"

/*
 * It sees only SECTIONS_FOR_ENTRIES, which must be inflated. libdw seeks split DWARF beside `path`,
 * which may be NULL. Returns NULL on failure.
 */
Dwarf *debug_handle_open(const struct debug_sections *sections, const char *path);
void debug_handle_close(Dwarf *dwarf);

/* NULL unless the entry itself has that attribute. */
static inline const char *debug_own_string(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr(entry, attribute, &value));
}
