#include "symbols/go/line_table.h"

#include "base/sort.h"
#include "symbols/go/module.h"

#define NO_OFFSET UINT32_MAX

enum {
	FUNCTION_ENTRY_SIZE = 8,
	/* Which of a function's programs, and which of its pieces of data, describe inlining. */
	INLINE_PROGRAM = 2,
	INLINE_TREE = 3,
	/* The pointer to the functions' data moves among the module's words from release to
	 * release. */
	FIRST_DATA_WORD = 36,
	CALLS_TO_CHECK = 16,
	FUNCTIONS_TO_CHECK = 256,
	STEPS_TO_CHECK = 1024,	 /* of each function's program */
	MOST_FRAME_STEPS = 4096, /* a function has two for each return */
	LONGEST_NAME = 1 << 16,
	DEEPEST_INLINING = 256,
	LONGEST_PROGRAM = 1 << 20
};

struct go_function {
	struct symbol symbol;
	uint32_t frame_program, file_program, line_program, inline_program, inline_tree;
	uint32_t unit, start_line;
};

struct inlined_call {
	const char *name;
	uint32_t caller_offset; /* of an instruction whose file and line are those of the call */
	uint32_t start_line;
};

static struct cursor from_offset(struct cursor bytes, uint64_t offset)
{
	cursor_skip(&bytes, offset);
	return cursor_over(bytes.pos, cursor_left(&bytes), bytes.swapped);
}

static uint32_t u32_at(struct cursor bytes, uint64_t offset)
{
	bytes = from_offset(bytes, offset);
	return cursor_u32(&bytes);
}

/* NULL unless a string starts exactly there. */
static const char *string_at(struct cursor strings, uint32_t offset)
{
	struct cursor rest = from_offset(strings, offset);
	struct cursor near = cursor_slice(&rest, MIN(cursor_left(&rest), LONGEST_NAME));
	const char *text = cursor_string(&near);

	return *text && (!offset || !text[-1]) ? text : NULL;
}

static uint32_t start_of(const struct go_table *table, uint32_t index)
{
	return u32_at(table->functions, (uint64_t)index * FUNCTION_ENTRY_SIZE);
}

/* The entry after the last function gives its end. Without a name, it is damaged. */
static struct go_function read_function(const struct go_table *table, uint32_t index)
{
	struct cursor bytes =
		from_offset(table->functions,
			    u32_at(table->functions, (uint64_t)index * FUNCTION_ENTRY_SIZE + 4));
	uint32_t start = cursor_u32(&bytes), end = start_of(table, index + 1);
	struct go_function function = { { string_at(table->names, cursor_u32(&bytes)),
					  table->text + start, end - start } };

	cursor_skip(&bytes, 8); /* the arguments' size and the deferred return */
	function.frame_program = cursor_u32(&bytes);
	function.file_program = cursor_u32(&bytes);
	function.line_program = cursor_u32(&bytes);

	uint64_t program_count = cursor_u32(&bytes);

	function.unit = cursor_u32(&bytes);
	function.start_line = table->has_start_lines ? cursor_u32(&bytes) : 0;
	cursor_skip(&bytes, 3); /* flags */

	uint8_t data_count = cursor_u8(&bytes);

	function.inline_program =
		program_count > INLINE_PROGRAM ? u32_at(bytes, 4 * (uint64_t)INLINE_PROGRAM) : 0;
	function.inline_tree = data_count > INLINE_TREE
				       ? u32_at(bytes, 4 * (program_count + INLINE_TREE))
				       : NO_OFFSET;
	if (bytes.overrun || start != start_of(table, index) || end <= start)
		function.symbol = (struct symbol){ 0 };
	return function;
}

static struct go_function function_at(const struct go_table *table, uint64_t address)
{
	uint32_t low = 0, high = table->function_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address - table->text)
			low = middle + 1;
		else
			high = middle;
	}

	struct go_function function =
		low ? read_function(table, low - 1) : (struct go_function){ 0 };

	return address - function.symbol.start < function.symbol.size ? function
								      : (struct go_function){ 0 };
}

/* A program lists pairs: a change of the value, and a length of code. Past its end is -1. */
static void decode(const struct go_table *table, const struct go_function *function,
		   uint32_t program, size_t most_steps, go_spans *spans)
{
	struct cursor bytes = from_offset(table->programs, program);
	uint64_t offset = 0;
	uint32_t value = UINT32_MAX;

	spans->count = 0;
	while (program && offset < function->symbol.size && spans->count < most_steps) {
		uint32_t change = (uint32_t)cursor_varint(&bytes);

		if ((!change && spans->count) || bytes.overrun)
			break;
		value += change >> 1 ^ -(change & 1);
		VECTOR_PUSH(spans, { offset, (int32_t)value });

		uint64_t length =
			(uint64_t)(uint32_t)cursor_varint(&bytes) * table->instruction_size;

		/* Go writes no empty steps, so the work is bounded by the function's size. */
		if (!length)
			break;
		offset += length;
	}
	VECTOR_PUSH(spans, { offset, -1 });
}

static int32_t value_at(const go_spans *spans, uint64_t offset)
{
	const struct go_span *span = VECTOR_FLOOR(spans, offset);

	return span ? span->value : -1;
}

/* `calls` is the function's decoded program. A call comes after the one that it is inlined into. */
static bool read_call(const struct go_table *table, const struct go_function *function,
		      const go_spans *calls, int32_t index, struct inlined_call *call)
{
	uint64_t size = table->has_start_lines ? 16 : 20;
	struct cursor bytes =
		from_offset(table->function_data, function->inline_tree + (uint64_t)index * size);

	cursor_skip(&bytes, table->has_start_lines ? 4 : 12);
	call->name = string_at(table->names, cursor_u32(&bytes));
	call->caller_offset = cursor_u32(&bytes);
	call->start_line = table->has_start_lines ? cursor_u32(&bytes) : 0;
	return function->inline_tree != NO_OFFSET && !bytes.overrun && call->name &&
	       call->caller_offset < function->symbol.size &&
	       value_at(calls, call->caller_offset) < index;
}

/* Whether the first inlined calls of the program make sense, as other bytes would not. */
static bool has_sound_calls(const struct go_table *table)
{
	AUTO_VECTOR go_spans calls = { 0 };
	struct inlined_call call;
	const char *first = NULL;
	size_t checked = 0;
	bool names_differ = false;

	for (uint32_t i = 0;
	     i < MIN(table->function_count, FUNCTIONS_TO_CHECK) && checked < CALLS_TO_CHECK; i++) {
		struct go_function function = read_function(table, i);

		decode(table, &function, function.inline_program, STEPS_TO_CHECK, &calls);
		VECTOR_EACH(span, &calls) {
			if (span->value < 0)
				continue;
			if (!read_call(table, &function, &calls, span->value, &call))
				return false;
			first = first ?: call.name;
			names_differ |= call.name != first;
			checked++;
		}
	}
	/* Zeros would be calls of the first function, at offset 0. */
	return names_differ;
}

static void find_function_data(struct go_table *table, const struct elf_file *file,
			       const struct go_module *module)
{
	for (size_t word = FIRST_DATA_WORD; word < GO_MODULE_WORDS; word++) {
		table->function_data = go_bytes_at(file, module->words[word]);
		if (has_sound_calls(table))
			return;
	}
	table->function_data = cursor_over(NULL, 0, false);
}

struct go_table go_table_of(const struct elf_file *file)
{
	struct go_module module;
	struct go_table table = { 0 };

	if (!go_module_find(file, &module))
		return table;

	struct cursor whole = go_bytes_at(file, module.words[GO_MODULE_TABLE]), header = whole;

	table.text = module.words[GO_MODULE_TEXT];
	table.has_start_lines = cursor_u32(&header) == GO_1_20_MAGIC;
	cursor_skip(&header, 2);
	table.instruction_size = cursor_u8(&header);
	cursor_skip(&header, 1); /* the size of a pointer */

	uint64_t count = go_word(file, &header);

	go_word(file, &header); /* the number of files */
	go_word(file, &header); /* the address of the text, which Go 1.26 leaves out */
	table.names = from_offset(whole, go_word(file, &header));
	table.unit_files = from_offset(whole, go_word(file, &header));
	table.file_names = from_offset(whole, go_word(file, &header));
	table.programs = from_offset(whole, go_word(file, &header));
	table.functions = from_offset(whole, go_word(file, &header));
	if (header.overrun ||
	    count >= MIN(cursor_left(&table.functions) / FUNCTION_ENTRY_SIZE, UINT32_MAX))
		return (struct go_table){ 0 };
	table.function_count = (uint32_t)count;
	find_function_data(&table, file, &module);
	return table;
}

void go_table_free(struct go_table *table)
{
	vector_free(&table->files);
	vector_free(&table->lines);
	vector_free(&table->calls);
	*table = (struct go_table){ 0 };
}

struct symbol go_table_find(const struct go_table *table, uint64_t address)
{
	return function_at(table, address).symbol;
}

struct symbol go_table_frame_sizes(const struct go_table *table, uint64_t address,
				   struct cursor *program)
{
	struct go_function function = function_at(table, address);
	AUTO_VECTOR go_spans sizes = { 0 };

	decode(table, &function, function.frame_program, MOST_FRAME_STEPS, &sizes);
	function.symbol.size = MIN(function.symbol.size, VECTOR_LAST(&sizes).offset);
	*program = from_offset(table->programs, function.frame_program);
	return address - function.symbol.start < function.symbol.size ? function.symbol
								      : (struct symbol){ 0 };
}

static const char *file_at(const struct go_table *table, const struct go_function *function,
			   uint64_t offset)
{
	int32_t index = value_at(&table->files, offset);
	struct cursor entry =
		from_offset(table->unit_files, 4 * (function->unit + (uint64_t)index));
	uint32_t name = cursor_u32(&entry);

	return index < 0 || entry.overrun ? NULL : string_at(table->file_names, name);
}

void go_table_add_frames(struct go_table *table, struct resolution *place, unsigned detail,
			 struct arena *memory)
{
	struct go_function function = function_at(table, place->address);
	struct source_frame frames[DEEPEST_INLINING];
	uint64_t offset = place->address - function.symbol.start;
	uint32_t count = 0;

	if (!function.symbol.name)
		return;
	if (!table->files.count || table->decoded_start != function.symbol.start) {
		table->decoded_start = function.symbol.start;
		decode(table, &function, function.file_program, LONGEST_PROGRAM, &table->files);
		decode(table, &function, function.line_program, LONGEST_PROGRAM, &table->lines);
		decode(table, &function, function.inline_program, LONGEST_PROGRAM, &table->calls);
	}
	for (;;) {
		int32_t index = detail & RESOLVE_INLINES ? value_at(&table->calls, offset) : -1;
		struct inlined_call call;
		bool is_inlined = index >= 0 && count + 1 < DEEPEST_INLINING &&
				  read_call(table, &function, &table->calls, index, &call);
		const char *name = is_inlined ? call.name : function.symbol.name;
		const char *file = file_at(table, &function, offset);

		frames[count++] = (struct source_frame){
			.function = name,
			.linkage_name = name,
			.file = file,
			.declared_file = is_inlined ? file : file_at(table, &function, 0),
			.line = (uint32_t)MAX(value_at(&table->lines, offset), 0),
			.declared_line = is_inlined ? call.start_line : function.start_line,
		};
		if (!is_inlined)
			break;
		offset = call.caller_offset;
	}
	place->frames = arena_copy(memory, frames, count * sizeof(*frames));
	place->frame_count = count;
}
