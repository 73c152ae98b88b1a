/*
 * Call frame information: .eh_frame and .debug_frame. libdw is too slow here. It reads every entry
 * of a library whose index follows its .eh_frame, as BOLT leaves them, and needs a lock for each
 * look-up. This reads only the entry that is asked for, and changes nothing.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "symbols/unwind/rule.h"

struct cfi_start {
	uint64_t address, offset;
};

/* All zeros has no entries. */
struct cfi {
	const struct architecture *architecture;
	struct cursor bytes;
	uint64_t address; /* of the bytes, once loaded */
	bool is_debug_frame;
	/* The linker's index of 32-bit pairs, which count from `index_base`; or else our own. */
	struct cursor index;
	uint64_t index_base;
	VECTOR(struct cfi_start) starts;
};

/* Takes the index from an .eh_frame_hdr at `address`, and returns where .eh_frame is; else 0. */
uint64_t cfi_use_index(struct cfi *cfi, struct cursor header, uint64_t address);
void cfi_build_index(struct cfi *cfi);
size_t cfi_entry_count(const struct cfi *cfi);
void cfi_free(struct cfi *cfi);

/* An entry for a function, together with the one that it shares with others. */
struct cfi_entry {
	const struct cfi *cfi;
	uint64_t start, size;
	uint64_t code_factor, data_factor, return_register;
	uint8_t pointer_encoding;
	bool is_signal;
	bool is_from_go; /* `instructions` is a program of go_table_frame_sizes() */
	struct cursor initial_instructions, instructions;
};

bool cfi_find_entry(const struct cfi *cfi, uint64_t address, struct cfi_entry *entry);

/* Reads a pointer from within `cfi->bytes`. An unknown encoding makes the cursor overrun. */
uint64_t cfi_read_pointer(const struct cfi *cfi, struct cursor *cursor, uint8_t encoding);

/* Instructions with one way to find the CFA, by their offsets in the function. */
struct cfi_span {
	uint64_t start, end;
	uint64_t cfa_register; /* NO_REGISTER for an expression, and in the outermost frame */
	uint64_t cfa_offset;
};

/* Visits them in order, up to any damage. */
void cfi_each_span(const struct cfi_entry *entry,
		   void (*visit)(void *context, struct cfi_span span), void *context);

/* Fills an empty draft, or leaves it so. What does not fit in it goes into `arena`. */
bool cfi_read_rule(const struct cfi_entry *entry, uint64_t address, struct unwind_rule *rule,
		   struct arena *arena);
