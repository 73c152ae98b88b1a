/*
 * The table by which a Go program prints its own stack traces, and which `strip` therefore leaves:
 * the "pclntab". It lists each function with its name and with small programs that give, for every
 * address in it, the file, the line, the inlined call and the size of the frame. The layouts are
 * those of Go 1.18 and 1.20, and the latter is still current.
 */
#pragma once

#include "base/arena.h"
#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbol.h"

/* From `offset` in a function on, some property has `value`. */
struct go_span {
	uint64_t offset;
	int32_t value;
};

typedef VECTOR(struct go_span) go_spans;

/* It borrows the file. All zeros is a file that is not Go's. */
struct go_table {
	struct cursor names, unit_files, file_names, programs, functions;
	struct cursor function_data; /* holds the trees of inlined calls; empty if not found */
	uint64_t text;		     /* the address that functions' offsets count from */
	uint32_t function_count;
	uint8_t instruction_size;
	bool has_start_lines; /* as from Go 1.20 */

	/* Addresses come in order, so the last function's programs are kept decoded. */
	uint64_t decoded_start;
	go_spans files, lines, calls;
};

struct go_table go_table_of(const struct elf_file *file);
void go_table_free(struct go_table *table);

struct symbol go_table_find(const struct go_table *table, uint64_t address);
/*
 * The function without its padding, and its program for the size of the stack frame. That lists
 * pairs of varints: a zigzag change of the size, which begins at -1, and a length of code.
 */
struct symbol go_table_frame_sizes(const struct go_table *table, uint64_t address,
				   struct cursor *program);
/* Sets the frames of `place`, which are kept in `memory`. `detail` is as for binary_resolve(). */
void go_table_add_frames(struct go_table *table, struct resolution *place, unsigned detail,
			 struct arena *memory);
