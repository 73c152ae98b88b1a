/*
 * Line tables. libdw cannot serve here: it sorts the rows of all sequences together, so that those
 * of a long function that the linker discarded and moved to 0 land among the rows of real code.
 */
#pragma once

#include "base/arena.h"
#include "symbols/dwarf/sections.h"
#include "symbols/dwarf/unit_lookups.h"

struct line_file {
	const char *name, *path;
	uint64_t directory;
	const uint8_t *checksum; /* MD5, or NULL */
};

typedef VECTOR(struct line_file) line_file_vector;

struct line_table {
	const char *compilation_directory;
	line_file_vector directories, files;
	struct cursor program;
	/* The first search makes this index, so that later ones run only a part of the program. */
	VECTOR(struct line_piece) pieces;
	bool is_indexed;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts;
};

/* Reads only the header. One that is damaged gives a table without files or rows. */
void line_table_open(struct line_table *table, const struct debug_sections *sections,
		     uint64_t offset, const char *compilation_directory);
void line_table_close(struct line_table *table);

/* The whole path, kept in `strings`, or NULL. */
const char *line_table_path(struct line_table *table, uint64_t index, struct arena *strings);

/* That of a file whose path has been asked for, or NULL. */
const uint8_t *line_table_checksum(const struct line_table *table, const char *path);

/* Sets `file`, `line` and `has_row` of the lookups that it covers. */
void line_table_find(struct line_table *table, const struct unit_lookups *lookups);
