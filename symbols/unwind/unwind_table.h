/*
 * How to unwind each instruction of one binary: by its call frame information where it has any, and
 * else by its code. Any thread may ask anything.
 */
#pragma once

#include "base/string_pool.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/cfi.h"
#include "symbols/unwind/instruction.h"

struct unwind_table;

/*
 * `runtime` is the file that ran; `debug`, which may be NULL, may hold its .debug_frame. The table
 * borrows both, and uses their handles only here.
 */
struct unwind_table *unwind_table_open(const struct elf_file *runtime,
				       const struct elf_file *debug);
void unwind_table_close(struct unwind_table *table);

/* One thread's rules. Few are distinct, and each is kept once, to stay in the CPU's cache. */
struct rule_store {
	struct string_pool rules;
	struct arena computed;
};

static inline void rule_store_free(struct rule_store *store)
{
	string_pool_free(&store->rules);
	arena_free(&store->computed);
}

enum rule_query {
	FOR_RETURN = 1 << 0, /* the position is a return address */
	FROM_CODE = 1 << 1,  /* the table is in doubt there */
	BRIEFLY = 1 << 2,    /* only a small leaf's rule is wanted of the code */
};

/* The rule at `position`. It is never NULL, and lives as long as the table and `store` do. */
const struct unwind_rule *unwind_table_rule(struct unwind_table *table,
					    const struct architecture *architecture,
					    uint64_t position, unsigned query,
					    struct rule_store *store);
/* Keeps a rule that was made elsewhere. */
const struct unwind_rule *rule_store_add(struct rule_store *store,
					 const struct architecture *architecture,
					 union rule_draft *draft);

/* One instruction in a file. */
struct located_code {
	struct code_view view;	    /* of its segment */
	uint64_t position, address; /* of the segment */
	bool is_in_plt;
};

/* Takes the code that has been read off the process's memory. It can still be read again. */
void unwind_table_release_code(const struct unwind_table *table);

/* False if `position` is in no executable segment. */
bool unwind_table_code(const struct unwind_table *table, uint64_t position,
		       struct located_code *code);
/* The entry for the function that holds `address`. */
bool unwind_table_entry(struct unwind_table *table, uint64_t address, struct cfi_entry *entry);
/* Whether .eh_frame has so many entries that the compiler must have covered every function. */
bool unwind_table_covers_most(const struct unwind_table *table);
const struct elf_file *unwind_table_file(const struct unwind_table *table);
/* NULL if the processor is unknown. */
const struct architecture *unwind_table_architecture(const struct unwind_table *table);
