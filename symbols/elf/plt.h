/*
 * The stubs through which a binary calls other libraries. Linkers lay them out in many ways, so
 * each is decoded: it jumps through a slot, and the slot's relocation gives its name.
 */
#pragma once

#include "base/set.h"
#include "symbols/elf/symbol_table.h"

struct plt {
	const struct elf_file *file;
	GElf_Shdr sections[4];
	size_t section_count;
	bool is_decoded;
	VECTOR(struct plt_stub) stubs;
	SET(struct plt_slot) slots;
	uint64_t lowest_slot, highest_slot;
	size_t tables_read; /* of relocations */
};

/* Cheap: the stubs are decoded when one is first hit. All zeros is a file without stubs. */
struct plt plt_of(const struct elf_file *file);
/* The name is that of the function called. `symbols` names those that are chosen at load time. */
struct symbol plt_find(struct plt *plt, const struct symbol_table *symbols, uint64_t address);
void plt_free(struct plt *plt);
