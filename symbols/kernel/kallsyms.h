/* The kernel's list of its own symbols: lines of "ADDRESS TYPE NAME [MODULE]", without sizes. */
#pragma once

#include "base/file.h"
#include "base/string_pool.h"
#include "symbols/symbol.h"

enum {
	KALLSYMS_LARGEST = 256 << 20
};

struct kallsyms {
	struct file_contents text;
	VECTOR(struct kallsyms_entry) entries; /* empty if the addresses were hidden */
	struct string_pool modules;
	VECTOR(uint64_t) module_starts; /* by the id of the module's name */
};

/* Takes over `text`. A malformed line is skipped. */
struct kallsyms kallsyms_parse(struct file_contents text);
void kallsyms_free(struct kallsyms *list);

/* Of one of the kernel's own symbols, or 0. It reads through the list. */
uint64_t kallsyms_address_of(const struct kallsyms *list, const char *name);
/* The lowest address of a module's code, or 0. The name has its brackets. */
uint64_t kallsyms_module_start(const struct kallsyms *list, const char *module);
/* `module` is set to the name of the one that holds the symbol, or to "". */
struct symbol kallsyms_find(const struct kallsyms *list, uint64_t address, const char **module);
