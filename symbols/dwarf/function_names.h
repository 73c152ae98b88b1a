/* The names of functions, as their symbols would have them. */
#pragma once

#include "base/arena.h"
#include "base/output.h"
#include "base/set.h"
#include "symbols/dwarf/entries.h"

struct function_name {
	const char *readable, *linkage; /* either may be NULL */
};

struct named_function {
	const void *entry;
	struct function_name name;
};

struct family {
	const void *parent;
	size_t first, count;
};

struct numbered_closure {
	const void *entry;
	uint32_t number;
};

/* How many functions of one name a scope declares. */
struct overload {
	const void *scope;
	uint64_t name_hash;
	size_t count;
};

/* The caches of one libdw handle. All zeros is empty. */
struct function_names {
	bool demangle;
	struct layout_cache layouts;
	SET(struct named_function) known;
	/* DWARF has no links to parents, so they are found from above, in lists of children. */
	SET(struct family) families;
	VECTOR(uint64_t) children; /* their addresses */
	SET(struct numbered_closure) closures;
	SET(struct overload) overloads;
	struct output text;
	struct arena strings;
};

/* The name that the linker saw, or NULL. */
const char *function_symbol_name(Dwarf_Die *function);

/* The strings live as long as `names` and the handle do. */
struct function_name function_name(struct function_names *names, Dwarf_Die *function);
void function_names_free(struct function_names *names);
