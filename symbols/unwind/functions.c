#include "symbols/unwind/functions.h"

enum {
	LARGEST_FUNCTION = 1 << 20
};

struct indexed_binary {
	struct binary *binary;
	struct unwind_table *table;
};

/* Instructions at which a function has no frame record, by their offsets in it. */
struct frameless_span {
	uint32_t start, end;
	bool is_empty; /* nothing else is on the stack either, as at a tail call */
};

void function_index_free(struct function_index *index)
{
	VECTOR_EACH(known, &index->binaries)
		if (known->table)
			unwind_table_release_code(known->table);
	set_free(&index->binaries);
	set_free(&index->functions);
	vector_free(&index->spans);
	vector_free(&index->edges);
}

struct unwind_table *function_index_table(struct function_index *index, struct binary *binary)
{
	size_t count = index->binaries.count;

	if (!count || index->binaries.items[index->last_binary].binary != binary)
		index->last_binary =
			SET_ADD_KEYED(&index->binaries, &(struct indexed_binary){ binary }, table);

	struct unwind_table *table =
		binary && index->binaries.count > count ? binary_unwind_table(binary) : NULL;

	if (table && unwind_table_architecture(table) &&
	    can_decode(unwind_table_architecture(table)))
		index->binaries.items[index->last_binary].table = table;
	return index->binaries.items[index->last_binary].table;
}

struct unwind_table *function_index_code(struct function_index *index, struct code_point point,
					 struct located_code *code)
{
	struct unwind_table *table = function_index_table(index, point.binary);

	return table && unwind_table_code(table, point.position, code) ? table : NULL;
}

struct span_reader {
	struct function_index *index;
	struct code_function *function;
	const struct architecture *architecture;
};

static void add_span(void *context, struct cfi_span row)
{
	struct span_reader *reader = context;
	bool is_empty = row.cfa_register == reader->architecture->sp &&
			row.cfa_offset <= reader->architecture->word_size;

	reader->function->has_frame |= !is_empty;
	reader->function->keeps_frame_pointer |= row.cfa_register == reader->architecture->fp;
	if (row.cfa_register == reader->architecture->sp) {
		VECTOR_PUSH(&reader->index->spans,
			    { (uint32_t)row.start, (uint32_t)row.end, is_empty });
		reader->function->spans.count++;
	}
}

static void read_spans(struct function_index *index, struct code_function *function,
		       const struct cfi_entry *entry, struct code_view code)
{
	const struct architecture *architecture = unwind_table_architecture(function->table);

	function->spans.first = (uint32_t)index->spans.count;
	cfi_each_span(entry, add_span, &(struct span_reader){ index, function, architecture });
	if (!function->has_frame || function->keeps_frame_pointer || !function->spans.count)
		return;

	/* A table may count from the stack pointer although there is a record, as Go's and arm64's
	 * do. */
	struct frameless_span *spans = &index->spans.items[function->spans.first];
	bool is_cold_part = architecture->machine == EM_AARCH64 && !spans[0].is_empty;
	size_t set_at =
		is_cold_part ? 0 : frame_pointer_set_after(architecture, code, function->size);

	function->keeps_frame_pointer = set_at != SIZE_MAX;
	for (size_t i = 0; i < function->spans.count; i++)
		if (!spans[i].is_empty)
			spans[i].end = (uint32_t)MIN(spans[i].end, set_at);
}

static uint32_t *recent_slot(struct function_index *index, struct code_point point)
{
	return &index->recent[((uintptr_t)point.binary / 64 + point.position / 128) %
			      RECENT_FUNCTIONS];
}

uint32_t function_recently_around(struct function_index *index, struct code_point point)
{
	uint32_t id = *recent_slot(index, point);

	return id < index->functions.count && index->functions.items[id].has_entry &&
			       function_holds(&index->functions.items[id], point)
		       ? id
		       : NO_FUNCTION;
}

uint32_t function_around(struct function_index *index, struct code_point point)
{
	uint32_t *recent = recent_slot(index, point);
	struct located_code code;
	struct cfi_entry entry;
	struct unwind_table *table = function_index_code(index, point, &code);

	if (!table || code.is_in_plt ||
	    !unwind_table_entry(table, code.address + code.view.at, &entry) ||
	    entry.start < code.address || entry.size > LARGEST_FUNCTION)
		return NO_FUNCTION;
	code.view.at = entry.start - code.address;

	struct code_function function = { { point.binary, code.position + code.view.at },
					  MIN(entry.size, code.view.size - code.view.at),
					  table,
					  .has_entry = true };
	uint32_t id = SET_FIND_KEYED(&index->functions, &function, size);

	if (id != NO_FUNCTION)
		return *recent = id;
	read_spans(index, &function, &entry, code.view);
	/*
	 * A signal trampoline is no function, so it stays out of the index. OCaml marks stack
	 * switches as signal frames too, but they begin like functions.
	 */
	if (entry.is_signal && !function.spans.count)
		return NO_FUNCTION;
	return *recent = SET_ADD_KEYED(&index->functions, &function, size);
}

bool function_lacks_record(const struct function_index *index, uint32_t id, uint64_t position)
{
	const struct code_function *function = &index->functions.items[id];
	uint64_t offset = position - function->start.position;

	if (!function->keeps_frame_pointer)
		return function->spans.count;
	for (size_t i = 0; i < function->spans.count; i++) {
		const struct frameless_span *span = &index->spans.items[function->spans.first + i];

		if (offset < span->end)
			return offset >= span->start;
	}
	return false;
}

/* Whether a function has a frame after an instruction, if its code runs in address order. */
static bool has_frame_after(const struct instruction *instruction, bool had_frame)
{
	return instruction->sp_change || instruction->sp_effect != SP_MOVES
		       ? instruction->sp_change < 0
		       : had_frame;
}

/* It goes on from its start until no branch leads further and control does not run on. */
static void measure(struct code_function *function, struct code_view code)
{
	size_t first = code.at, furthest = first;
	bool has_frame = false, has_called = false;
	struct instruction instruction;

	while (code.at - first < LARGEST_FUNCTION &&
	       decode_instruction(unwind_table_architecture(function->table), code, &instruction)) {
		bool is_past_branches = code.at >= furthest;

		/* This is the next function's prologue, after a call that never returns. */
		if (instruction.sets_fp && has_called && code.at > furthest)
			break;
		code.at += instruction.size;
		function->keeps_frame_pointer |= instruction.sets_fp && !has_called;
		has_called |= instruction.flow == FLOW_CALL;
		has_frame = has_frame_after(&instruction, has_frame);
		function->has_frame |= has_frame;

		bool stays_inside = instruction.flow == FLOW_BRANCH ||
				    (instruction.flow == FLOW_JUMP && has_frame);

		if (stays_inside && instruction.target_kind == TARGET_DIRECT &&
		    instruction.target - code.at < LARGEST_FUNCTION)
			furthest = MAX(furthest, instruction.target);
		else if (is_past_branches &&
			 (instruction.flow == FLOW_JUMP || instruction.flow >= FLOW_RETURN))
			break;
	}
	function->size = code.at - first;
}

uint32_t function_called_at(struct function_index *index, struct code_point point)
{
	struct code_function function = { point };
	uint32_t id = SET_FIND_KEYED(&index->functions, &function, size);
	struct located_code code;

	if (id != NO_FUNCTION || (id = function_around(index, point)) != NO_FUNCTION)
		return id;
	function.table = function_index_code(index, point, &code);
	/* If most functions have entries, one without is assembly, which may do anything. */
	if (!function.table || code.is_in_plt || unwind_table_covers_most(function.table))
		return NO_FUNCTION;
	measure(&function, code.view);
	return function.size ? SET_ADD_KEYED(&index->functions, &function, size) : NO_FUNCTION;
}

static struct call_edge edge_of(const struct located_code *code, size_t end,
				const struct instruction *instruction)
{
	uint64_t base = instruction->target_kind == TARGET_IN_SLOT ? code->address : code->position;

	return (struct call_edge){ code->position + end, base + instruction->target,
				   instruction->target_kind };
}

bool call_before(struct function_index *index, struct code_point address, struct call_edge *call)
{
	struct located_code code;
	struct instruction instruction;
	struct unwind_table *table = function_index_code(
		index, (struct code_point){ address.binary, address.position - 1 }, &code);

	if (!table)
		return false;
	code.view.at++;
	if (!decode_call_before(unwind_table_architecture(table), code.view, &instruction))
		return false;
	*call = edge_of(&code, code.view.at, &instruction);
	return true;
}

struct index_range function_calls(struct function_index *index, uint32_t id)
{
	struct code_function *function = &index->functions.items[id];
	struct located_code code;
	struct instruction call;

	if (function->has_calls || !function_index_code(index, function->start, &code))
		return function->calls;
	function->has_calls = true;
	function->calls.first = (uint32_t)index->edges.count;
	for (size_t end = code.view.at + function->size;
	     find_next_call(unwind_table_architecture(function->table), &code.view, end, &call);
	     function->calls.count++)
		VECTOR_PUSH(&index->edges, edge_of(&code, code.view.at, &call));
	return function->calls;
}

/* A jump from within a frame goes to a case of a switch, and is no tail call. */
static void add_tail_calls(struct function_index *index, const struct code_function *function,
			   struct located_code code, struct frameless_span span, bool is_resolver)
{
	size_t start = code.view.at;
	bool has_frame = false;
	struct instruction instruction;

	for (code.view.at += span.start; code.view.at < start + span.end;
	     code.view.at += instruction.size) {
		if (!decode_instruction(unwind_table_architecture(function->table), code.view,
					&instruction)) {
			VECTOR_PUSH(&index->edges, { .target_kind = TARGET_UNKNOWN });
			return;
		}

		bool jumps = instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH;
		bool leaves = instruction.target_kind == TARGET_DIRECT
				      ? instruction.target - start >= function->size
				      : instruction.target_kind == TARGET_IN_SLOT || !has_frame;
		bool is_choice = instruction.flow == FLOW_NEXT &&
				 instruction.target_kind == TARGET_DIRECT &&
				 instruction.target < code.view.size;

		if (is_resolver ? is_choice : jumps && leaves)
			VECTOR_PUSH(&index->edges,
				    edge_of(&code, code.view.at + instruction.size, &instruction));
		has_frame = !span.is_empty && has_frame_after(&instruction, has_frame);
		/* What follows an epilogue is reached from the function's body. */
		if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_RETURN)
			has_frame = !span.is_empty && function->has_frame;
	}
}

struct index_range function_tail_calls(struct function_index *index, uint32_t id, bool is_resolver)
{
	struct code_function *function = &index->functions.items[id];
	struct located_code code;

	if (function->has_tail_calls || !function_index_code(index, function->start, &code))
		return function->tail_calls;
	function->has_tail_calls = true;
	function->tail_calls.first = (uint32_t)index->edges.count;
	/* On x86, tables say where the frame is empty, which spares decoding all the rest. */
	if (function->has_entry && !is_resolver &&
	    unwind_table_architecture(function->table)->link == NO_REGISTER) {
		for (size_t i = 0; i < function->spans.count; i++)
			if (index->spans.items[function->spans.first + i].is_empty)
				add_tail_calls(index, function, code,
					       index->spans.items[function->spans.first + i],
					       false);
	} else {
		add_tail_calls(index, function, code,
			       (struct frameless_span){ 0, (uint32_t)function->size }, is_resolver);
	}
	function->tail_calls.count = (uint32_t)index->edges.count - function->tail_calls.first;
	if (is_resolver && !function->tail_calls.count) {
		VECTOR_PUSH(&index->edges, { .target_kind = TARGET_UNKNOWN });
		function->tail_calls.count++;
	}
	return function->tail_calls;
}
