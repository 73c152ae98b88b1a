/* The relocations of an ELF file. */
#pragma once

#include "symbols/elf/elf_file.h"

enum {
	RELOCATIONS_AT_LOAD_TIME = 0
};

/* From a table with or without addends, which may be NULL. False past its end. */
bool relocation_get(Elf_Data *table, int index, GElf_Rela *entry);

/* The offsets from `first` to `last`, which are addresses in a linked file. */
struct relocated_range {
	uint64_t first, last;
};

/* The next from `*index` on that applies in the range. It moves `*index` past that. */
bool relocation_next(const struct elf_file *file, Elf_Data *table, struct relocated_range range,
		     int *index, GElf_Rela *entry);

/*
 * Calls `visit` for each one in the range that applies to the section with that index, or that the
 * dynamic linker sees. `name` is that of its symbol, or NULL.
 */
void relocations_visit(const struct elf_file *file, uint32_t section, struct relocated_range range,
		       void (*visit)(void *context, const GElf_Rela *entry, const char *name),
		       void *context);
