/* The insides of a binary, for the files that implement binary.h. */
#pragma once

#include "base/parallel.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"
#include "symbols/go/line_table.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel.h"
#include "symbols/readable_names.h"
#include "symbols/runtime.h"

struct symbol_cache {
	struct symbol_dir_cache symbol_dirs;
	struct shared_cache shared;
};

struct symbolizer {
	struct symbol_cache *own_cache; /* if the options have none */
	struct shared_cache *shared;
	struct symbolizer *preloader; /* or NULL; see preload.c */
	struct search_paths search_paths;
	struct kernel kernel;
	struct jit_shared jits;
	pthread_mutex_t lock; /* for what follows */
	VECTOR(struct binary *) binaries;
};

/* What an ELF file's symbols need, which is made when the first is asked for. */
struct elf_names {
	bool is_loaded;
	struct symbol_table table;
	struct plt plt;
	struct elf_file *mini_debug_info;
	bool linker_folds;
	bool has_bias;
	uint64_t bias; /* if so, a position less this is an address */
	bool has_listed_variables;
	VECTOR(struct data_symbol {
		uint64_t start; /* the sort key */
		uint64_t size;
		const char *name;
	}) variables;
	struct string_pool kernel_variables; /* the names that were found in a kallsyms */
};

struct binary {
	struct symbolizer *symbolizer;
	struct binary_identity identity;
	const char *name;
	pthread_mutex_t lock;
	struct search_log log; /* it also holds the binary's other strings */

	atomic_bool was_preloaded;
	struct background_task preloading; /* of a binary of the preloader */

	bool was_sought;
	const struct binary_status *closed_status; /* answers while the files are closed */
	struct found_files files;
	struct elf_names elf;
	struct go_table go; /* read only if the file lacks symbols or DWARF */
	const struct kernel_list *kernel_list;

	struct jit jit;
	atomic_uint runtime; /* enum runtime */

	struct readable_names readable_names;
	bool dwarf_was_opened, unwind_table_was_opened;
	struct debug_info *dwarf;
	struct unwind_table *unwind_table;
};

/* It needs the lock, and does its work once. */
void binary_find_files(struct binary *binary);

void binary_close_files(struct binary *binary);
void symbolizer_end_preloading(struct symbolizer *symbolizer);

/* NULL if it has none. It needs the lock. */
struct debug_info *binary_debug_info(struct binary *binary);

/* NULL without a usable file. */
struct unwind_table *binary_open_unwind_table(struct binary *binary);

/* The fullest table of a linked file; empty for a module or a kallsyms. It needs the lock. */
struct elf_symbols binary_linked_symbols(const struct binary *binary);
