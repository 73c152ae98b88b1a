/* The names of one binary's symbols as reports show them, each demangled once. */
#pragma once

#include "base/arena.h"
#include "base/demangle/demangle.h"
#include "base/set.h"
#include "symbols/symbol.h"

enum name_use {
	NAME_BY_ITSELF,
	NAME_OF_STUB, /* in the PLT */
	NAME_IN_TABLE /* where it may have aliases */
};

/* It borrows the raw names, and knows them by their addresses. All zeros is empty. */
struct readable_names {
	bool no_demangle;
	/* Any thread calls this for a NAME_IN_TABLE. It returns true if it wrote a better name. */
	bool (*write_alias)(const void *table, struct output *out, struct symbol symbol);
	const void *table;
	SET(struct readable_name) names;
	size_t made; /* the others have only been asked for */
	struct arena text;
};

/* Returns the id of the name. Asking for many at once is quicker. */
uint32_t readable_names_ask(struct readable_names *names, struct symbol symbol, enum name_use use);
void readable_names_make(struct readable_names *names, unsigned jobs);
const char *readable_names_get(const struct readable_names *names, uint32_t id);
/* Those three for one name. */
const char *readable_name(struct readable_names *names, const char *raw);
void readable_names_free(struct readable_names *names);
