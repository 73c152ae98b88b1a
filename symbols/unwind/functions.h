/*
 * What the machine code of each function shows: where its frame record is missing, and what it
 * calls and tail-calls. Each is read when it is first asked for, since few functions need more than
 * the first. A function is what one unwind entry covers. An index belongs to one thread.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind/unwind_table.h"

struct code_point {
	struct binary *binary; /* NULL if it is unknown */
	uint64_t position;
};

/* A call or a tail call. */
struct call_edge {
	uint64_t end;	 /* the position after the instruction */
	uint64_t target; /* a position, or the address of a slot */
	enum target_kind target_kind;
};

/* Some neighbours in a vector. */
struct index_range {
	uint32_t first, count;
};

struct code_function {
	struct code_point start;
	uint64_t size;
	struct unwind_table *table;
	bool keeps_frame_pointer, has_frame;
	bool has_entry, has_calls, has_tail_calls;
	struct index_range spans, calls, tail_calls;
};

enum {
	NO_FUNCTION = SET_ABSENT,
	RECENT_FUNCTIONS = 1 << 14
};

/* All zeros is empty. */
struct function_index {
	SET(struct indexed_binary) binaries;
	size_t last_binary;
	SET(struct code_function) functions;
	VECTOR(struct frameless_span) spans;
	VECTOR(struct call_edge) edges;
	uint32_t recent[RECENT_FUNCTIONS]; /* by a hash of the position */
};

/* The binaries' files must still be open. */
void function_index_free(struct function_index *index);

static inline bool function_holds(const struct code_function *function, struct code_point point)
{
	return point.binary == function->start.binary &&
	       point.position - function->start.position < function->size;
}

/* NULL if the binary has no file, or code that cannot be decoded. */
struct unwind_table *function_index_table(struct function_index *index, struct binary *binary);
/* The same, if there is code at `point`. */
struct unwind_table *function_index_code(struct function_index *index, struct code_point point,
					 struct located_code *code);

/* The id of the function whose unwind entry covers `point`, or NO_FUNCTION. */
uint32_t function_around(struct function_index *index, struct code_point point);
/* The same from a cache, which gives NO_FUNCTION if it does not know. */
uint32_t function_recently_around(struct function_index *index, struct code_point point);
/* The same for the target of a call, from which a function without an entry can be measured. */
uint32_t function_called_at(struct function_index *index, struct code_point point);

/* Whether the frame pointer is still, or again, an outer function's. It needs an entry. */
bool function_lacks_record(const struct function_index *index, uint32_t id, uint64_t position);

/* These give edges. Calls through registers are left out, and such tail calls have no target. */
struct index_range function_calls(struct function_index *index, uint32_t id);
/* A resolver, which chooses a function at load time, counts as tail-calling each choice. */
struct index_range function_tail_calls(struct function_index *index, uint32_t id, bool is_resolver);
/* The call before a return address. False if there is none. */
bool call_before(struct function_index *index, struct code_point address, struct call_edge *call);
