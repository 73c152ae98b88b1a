/*
 * What to call code that has several symbols. The symbol table picks one as perf does, and that
 * stays the linkage name. It is not always the one to show: it may be glibc's internal name or
 * carry a version, and where a linker has folded identical functions, it may be one that never ran.
 */
#pragma once

#include "base/output.h"
#include "symbols/elf/symbol_table.h"

struct alias_rules {
	bool demangle;
	bool linker_folds; /* so that unrelated C names for one address are several functions */
};

/* Whether the linker that made `file` can fold identical code. */
bool linker_can_fold(const struct elf_file *file);

/* Appends "free" for "cfree@GLIBC_2.2.5", or "parse [or scan]". False if its own name will do. */
bool write_shown_name(struct output *out, const struct symbol_table *table, struct symbol symbol,
		      struct alias_rules rules);
