/* The code symbols of ELF files, by address. All zeros is empty. It borrows the files' names. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol.h"

struct symbol_table {
	VECTOR(struct table_symbol) symbols;
	uint8_t *wanted; /* a bit for each block of addresses; NULL if the table is whole */
	const struct table_symbol *recent;
};

/*
 * Call it before adding, to leave out the symbols that are far from all such addresses. Most of a
 * large library is never hit, and to sort it all would be most of a short report's work.
 */
void symbol_table_want(struct symbol_table *table, uint64_t address);
/* Whether what was left out is sure to make no difference at `address`. */
bool symbol_table_covers(struct symbol_table *table, uint64_t address);

/*
 * Adds the file's SHT_SYMTAB or SHT_DYNSYM. A kernel module's symbols get their distance from the
 * address that it is loaded at.
 */
void symbol_table_add(struct symbol_table *table, const struct elf_file *file, uint32_t type);
/* Call it once, between adding and finding. */
void symbol_table_finish(struct symbol_table *table);
struct symbol symbol_table_find(struct symbol_table *table, uint64_t address);
enum {
	MOST_ALIASES = 64
};

struct alias {
	const char *name;
	uint8_t binding; /* STB_LOCAL, STB_GLOBAL or STB_WEAK */
};

/* All the function names of the symbol that starts at `start`, in the table's order. */
size_t symbol_table_aliases(const struct symbol_table *table, uint64_t start,
			    struct alias aliases[MOST_ALIASES]);
/* Of the function that the code at `resolver` chooses at load time, or NULL. */
const char *symbol_table_indirect_name(const struct symbol_table *table, uint64_t resolver);
void symbol_table_free(struct symbol_table *table);
