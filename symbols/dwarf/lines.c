#include "symbols/dwarf/lines.h"

#include <dwarf.h>
#include <limits.h>

#include "base/output.h"

enum {
	MD5_SIZE = 16,
	PIECE_SIZE = 4096, /* bytes of a program */
	MOST_FIELDS = 255  /* their count is one byte */
};

struct header_reader {
	const struct debug_sections *sections;
	struct cursor cursor;
	bool has_long_offsets;
};

static uint64_t read_offset(struct header_reader *reader)
{
	return reader->has_long_offsets ? cursor_u64(&reader->cursor) : cursor_u32(&reader->cursor);
}

static const char *read_string_in(struct header_reader *reader, enum debug_section section)
{
	struct cursor text = debug_section_at(reader->sections, section, read_offset(reader));

	return cursor_string(&text);
}

/* A field yields `*text` or `*number`. Every form takes at least a byte. */
static void read_field(struct header_reader *reader, uint64_t form, const char **text,
		       uint64_t *number)
{
	struct cursor *cursor = &reader->cursor;

	switch (form) {
	case DW_FORM_string:
		*text = cursor_string(cursor);
		break;
	case DW_FORM_line_strp:
		*text = read_string_in(reader, DEBUG_LINE_STR);
		break;
	case DW_FORM_strp:
		*text = read_string_in(reader, DEBUG_STR);
		break;
	case DW_FORM_udata:
		*number = cursor_varint(cursor);
		break;
	case DW_FORM_data1:
		*number = cursor_u8(cursor);
		break;
	case DW_FORM_data2:
		*number = cursor_u16(cursor);
		break;
	case DW_FORM_data4:
		*number = cursor_u32(cursor);
		break;
	case DW_FORM_data8:
		*number = cursor_u64(cursor);
		break;
	case DW_FORM_data16:
		cursor_skip(cursor, MD5_SIZE);
		break;
	case DW_FORM_block:
		cursor_skip(cursor, cursor_varint(cursor));
		break;
	default:
		cursor->overrun = true;
	}
}

/* DWARF 5 describes the fields of a list before its items. */
static void read_described_list(struct header_reader *reader, line_file_vector *list)
{
	struct cursor *cursor = &reader->cursor;
	uint64_t kinds[MOST_FIELDS], forms[MOST_FIELDS];
	uint8_t field_count = cursor_u8(cursor);

	for (size_t i = 0; i < field_count; i++) {
		kinds[i] = cursor_varint(cursor);
		forms[i] = cursor_varint(cursor);
	}
	for (uint64_t left = cursor_varint(cursor); left && field_count && !cursor->overrun;
	     left--) {
		struct line_file file = { "" };

		for (size_t i = 0; i < field_count; i++) {
			const uint8_t *start = cursor->pos;
			const char *text = "";
			uint64_t number = 0;

			read_field(reader, forms[i], &text, &number);
			if (kinds[i] == DW_LNCT_path)
				file.name = text;
			else if (kinds[i] == DW_LNCT_directory_index)
				file.directory = number;
			else if (kinds[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16)
				file.checksum = start;
		}
		VECTOR_PUSH(list, file);
	}
}

static void read_plain_file(struct cursor *cursor, struct line_table *table, const char *name)
{
	VECTOR_PUSH(&table->files, { name, .directory = cursor_varint(cursor) });
	cursor_varint(cursor); /* time */
	cursor_varint(cursor); /* size */
}

/* Before DWARF 5, both lists count from 1. */
static void read_plain_lists(struct cursor *cursor, struct line_table *table)
{
	VECTOR_PUSH(&table->directories, { "" });
	VECTOR_PUSH(&table->files, { "" });
	for (const char *name; *(name = cursor_string(cursor));)
		VECTOR_PUSH(&table->directories, { name });
	for (const char *name; *(name = cursor_string(cursor));)
		read_plain_file(cursor, table, name);
}

void line_table_open(struct line_table *table, const struct debug_sections *sections,
		     uint64_t offset, const char *compilation_directory)
{
	struct header_reader reader = { sections, debug_section_at(sections, DEBUG_LINE, offset) };
	struct cursor *cursor = &reader.cursor;
	uint64_t length = cursor_u32(cursor);

	*table = (struct line_table){ compilation_directory ? compilation_directory : "" };
	reader.has_long_offsets = length == UINT32_MAX;
	*cursor = cursor_slice(cursor, reader.has_long_offsets ? cursor_u64(cursor) : length);

	uint16_t version = cursor_u16(cursor);

	cursor_skip(cursor, version >= 5 ? 2 : 0); /* sizes of addresses and segments */
	length = read_offset(&reader);
	table->program = *cursor;
	*cursor = cursor_slice(&table->program, length);
	table->instruction_size = cursor_u8(cursor);
	cursor_skip(cursor, version >= 4 ? 2 : 1); /* operations per instruction; is_stmt */
	table->line_base = (int8_t)cursor_u8(cursor);
	table->line_range = cursor_u8(cursor);
	table->first_special = cursor_u8(cursor);
	table->operand_counts = cursor_bytes(cursor, (uint64_t)table->first_special - 1);
	if (version >= 5) {
		read_described_list(&reader, &table->directories);
		read_described_list(&reader, &table->files);
	} else {
		read_plain_lists(cursor, table);
	}
	if (cursor->overrun || version < 2 || version > 5 || !table->line_range) {
		table->files.count = 0;
		table->program = cursor_over(NULL, 0, false);
	}
}

struct row {
	uint64_t address;
	uint32_t file, line;
};

/* A sequence is the rows of one contiguous range of code. This is one, or a part of a long one. */
struct line_piece {
	struct cursor program;
	struct row first;    /* which precedes the program */
	uint64_t start, end; /* of the code that it covers */
};

void line_table_close(struct line_table *table)
{
	vector_free(&table->directories);
	vector_free(&table->files);
	vector_free(&table->pieces);
}

/* Leaves out each "." but keeps "..", which may follow a link. */
static void append_path(struct output *path, const char *part)
{
	const char *end = part + strnlen(part, PATH_MAX);

	if (*part == '/') {
		path->size = 0;
		output_char(path, '/');
	}
	for (const char *slash; part < end; part = slash + 1) {
		slash = memchr(part, '/', (size_t)(end - part)) ?: end;
		if (slash == part || (slash == part + 1 && *part == '.'))
			continue;
		if (path->size && path->bytes[path->size - 1] != '/')
			output_char(path, '/');
		output_bytes(path, part, (size_t)(slash - part));
	}
}

const char *line_table_path(struct line_table *table, uint64_t index, struct arena *strings)
{
	struct line_file *file = index < table->files.count ? &table->files.items[index] : NULL;

	if (!file || !*file->name)
		return NULL;
	if (!file->path) {
		AUTO_OUTPUT struct output path = { 0 };
		const char *directory = file->directory < table->directories.count
						? table->directories.items[file->directory].name
						: "";

		/* In DWARF 5 the first directory repeats that of the compilation. */
		if (file->directory || !*directory)
			append_path(&path, table->compilation_directory);
		append_path(&path, directory);
		append_path(&path, file->name);
		file->path = path.size ? arena_string(strings, path.bytes, path.size) : file->name;
	}
	return file->path;
}

const uint8_t *line_table_checksum(const struct line_table *table, const char *path)
{
	static const uint8_t none[MD5_SIZE];

	VECTOR_EACH(file, &table->files)
		if (file->path && file->checksum && !strcmp(file->path, path) &&
		    memcmp(file->checksum, none, MD5_SIZE) != 0)
			return file->checksum;
	return NULL;
}

enum outcome {
	NO_ROW,
	ROW,
	LAST_ROW
};

static enum outcome run_extended(struct line_table *table, struct cursor operands,
				 uint64_t *address)
{
	uint8_t opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_set_address)
		*address =
			cursor_left(&operands) == 4 ? cursor_u32(&operands) : cursor_u64(&operands);
	/* Only `perf inject --jit` writes this. A file is added on the first run alone. */
	if (opcode == DW_LNE_define_file && !table->is_indexed)
		read_plain_file(&operands, table, cursor_string(&operands));
	return opcode == DW_LNE_end_sequence ? LAST_ROW : NO_ROW;
}

ALWAYS_INLINE enum outcome run_instruction(struct line_table *table, struct cursor *program,
					   struct row *row)
{
	uint8_t opcode = cursor_u8(program);

	if (opcode >= table->first_special) {
		unsigned both = opcode - table->first_special;

		row->address += both / table->line_range * table->instruction_size;
		row->line += table->line_base + both % table->line_range;
		return ROW;
	}
	switch (opcode) {
	case 0: {
		uint64_t address = row->address;
		enum outcome outcome = run_extended(
			table, cursor_slice(program, cursor_varint(program)), &address);

		row->address = address;
		return outcome;
	}
	case DW_LNS_copy:
		return ROW;
	case DW_LNS_advance_pc:
		row->address += cursor_varint(program) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_signed_varint(program);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_varint(program);
		break;
	case DW_LNS_const_add_pc:
		row->address +=
			(255u - table->first_special) / table->line_range * table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(program);
		break;
	default:
		for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor_varint(program);
	}
	return NO_ROW;
}

/* Runs up to the next row. NO_ROW is the end of the program. */
ALWAYS_INLINE enum outcome next_row(struct line_table *table, struct cursor *program,
				    struct row *row)
{
	enum outcome outcome = NO_ROW;

	while (outcome == NO_ROW && cursor_left(program))
		outcome = run_instruction(table, program, row);
	return outcome;
}

struct line_search {
	struct line_table *table;
	const struct unit_lookups *lookups;
	size_t steps_left; /* sequences can all cover every lookup */
};

/*
 * Gives rows to the lookups from `piece->start` on, and sets where the piece ends and its `last`
 * row. Returns whether the sequence goes on.
 */
__attribute__((flatten)) static bool run_piece(struct line_search *search, struct line_piece *piece,
					       struct row *last)
{
	const struct unit_lookups *lookups = search->lookups;
	struct unit_lookup *lookup = lookups->items + lookups_from(lookups, piece->start),
			   *end = lookups->items + lookups->count;
	struct cursor program = piece->program;
	struct row row = piece->first;
	uint64_t reached = piece->start;
	enum outcome outcome = ROW;

	while (outcome == ROW && program.pos - piece->program.pos < PIECE_SIZE) {
		const struct row previous = row;

		outcome = next_row(search->table, &program, &row);
		if (outcome == NO_ROW)
			break;
		reached = MAX(reached, row.address);
		for (; lookup < end && lookup->address < reached && search->steps_left;
		     lookup++, search->steps_left--) {
			if (!lookup->has_row) {
				lookup->has_row = true;
				lookup->file = previous.file;
				lookup->line = previous.line;
			}
		}
	}
	piece->program.end = program.pos;
	piece->end = reached;
	*last = row;
	return outcome == ROW;
}

static void run_and_index(struct line_search *search)
{
	struct line_table *table = search->table;

	for (struct cursor program = table->program; cursor_left(&program);) {
		struct row row = { .file = 1, .line = 1 };
		bool goes_on = next_row(table, &program, &row) == ROW;
		uint64_t start =
			lookups_is_live(search->lookups, row.address) ? row.address : UINT64_MAX;

		while (goes_on) {
			struct line_piece piece = { program, row, start };

			goes_on = run_piece(search, &piece, &row);
			if (piece.end > piece.start)
				VECTOR_PUSH(&table->pieces, piece);
			program.pos = piece.program.end;
			start = piece.end;
		}
	}
	table->is_indexed = true;
}

void line_table_find(struct line_table *table, const struct unit_lookups *lookups)
{
	struct line_search search = { table, lookups,
				      cursor_left(&table->program) + 1024 * lookups->count };

	if (!table->is_indexed) {
		run_and_index(&search);
		return;
	}
	VECTOR_EACH(piece, &table->pieces)
		if (lookups_from(lookups, piece->start) != lookups_from(lookups, piece->end))
			run_piece(&search, piece, &(struct row){ 0 });
}
