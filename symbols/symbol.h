#pragma once

#include "base/macros.h"

/* What each kind of table answers with. The name is the table's, and not yet demangled. */
struct symbol {
	const char *name; /* NULL if nothing holds the address */
	uint64_t start, size;
};
