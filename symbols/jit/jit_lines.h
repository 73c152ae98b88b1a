/* The source lines in a jitdump. A table is decoded when its code is first hit. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "symbols/binary.h"

/* It borrows the records. All zeros is empty. */
struct jit_lines {
	VECTOR(struct jit_line_table) tables;
	VECTOR(struct jit_line) rows;
	struct arena files;
	bool is_from_v8;
	uint64_t lowest_offset; /* of any table's first row */
};

/* Takes the body of a record. Returns the address of the code that it describes. */
uint64_t jit_lines_add(struct jit_lines *lines, struct cursor record);
/* Sets the file and the line of `frame`, if they are known. `name` is that of the code. */
bool jit_lines_find(struct jit_lines *lines, size_t index, const char *name, uint64_t offset,
		    struct source_frame *frame);
void jit_lines_free(struct jit_lines *lines);
