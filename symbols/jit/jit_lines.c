#include "symbols/jit/jit_lines.h"

#include "base/sort.h"

enum {
	ROW_PREFIX_SIZE = 16,
	MOST_PADDING = 7,
	ELF_HEADER_SIZE = 0x40
};

struct jit_line {
	uint64_t offset;
	const char *file;
	uint32_t number;
};

struct jit_line_table {
	struct cursor bytes; /* of the rows */
	uint64_t start, count;
	bool is_decoded;
	size_t first; /* among the decoded rows */
};

uint64_t jit_lines_add(struct jit_lines *lines, struct cursor record)
{
	struct jit_line_table table = { .start = cursor_u64(&record) };

	table.count = cursor_u64(&record);
	table.bytes = record;

	uint64_t offset = cursor_u64(&record) - table.start;

	if (!lines->tables.count)
		lines->lowest_offset = UINT64_MAX;
	if (table.count)
		lines->lowest_offset = MIN(lines->lowest_offset, offset);
	VECTOR_PUSH(&lines->tables, table);
	return table.start;
}

/* V8 adds the size of the header that `perf inject` puts before the code. */
static uint64_t excess_of_offsets(const struct jit_lines *lines)
{
	return lines->is_from_v8 ? MIN(lines->lowest_offset / ELF_HEADER_SIZE, 2) * ELF_HEADER_SIZE
				 : 0;
}

static bool is_text(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] < ' ')
			return false;
	return true;
}

/* With `only_file`, each row names that file or holds as many bytes of garbage. */
static bool decode_rows(struct jit_lines *lines, const struct jit_line_table *table,
			const char *only_file)
{
	struct cursor bytes = table->bytes;
	size_t length = only_file ? strlen(only_file) : 0;
	const char *file = only_file ?: "";

	lines->rows.count = table->first;
	for (uint64_t i = 0; i < table->count; i++) {
		struct jit_line row = { .offset = cursor_u64(&bytes) - table->start };

		row.number = cursor_u32(&bytes);
		cursor_u32(&bytes); /* discriminator */
		if (only_file) {
			const uint8_t *name = cursor_bytes(&bytes, length + 1);

			if (!name || name[length] ||
			    (memcmp(name, file, length) != 0 && is_text(name, length)))
				return false;
		} else {
			const char *name = cursor_string(&bytes);

			/* This one stands for the file of the row before. */
			file = strcmp(name, "\xff") ? name : file;
		}
		if (bytes.overrun || row.offset > UINT32_MAX)
			return false;
		row.file = file;
		VECTOR_PUSH(&lines->rows, row);
	}
	return true;
}

/*
 * The V8 in Node 20 frees a script's name before it writes it, so the rows hold garbage of the
 * right length. The name is also in that of the code: "JS:*work /src/app.js:1:16".
 */
static const char *script_of(struct jit_lines *lines, const struct jit_line_table *table,
			     const char *name)
{
	const char *end = strrchr(name, ':');
	size_t size = cursor_left(&table->bytes);

	end = end ? memrchr(name, ':', (size_t)(end - name)) : NULL;
	for (const char *space = name; end && table->count <= size && space < end; space++) {
		size_t length = (size_t)(end - space - 1);

		if (*space == ' ' &&
		    size - table->count * (ROW_PREFIX_SIZE + length + 1) <= MOST_PADDING)
			return arena_string(&lines->files, space + 1, length);
	}
	return NULL;
}

/* A table that does not parse gives no lines at all, since its rows would be guesses. */
static void decode(struct jit_lines *lines, struct jit_line_table *table, const char *name)
{
	const char *script = lines->is_from_v8 ? script_of(lines, table, name) : NULL;

	table->first = lines->rows.count;
	table->is_decoded = true;
	if (!(script && decode_rows(lines, table, script)) && !decode_rows(lines, table, NULL)) {
		lines->rows.count = table->first;
		table->count = 0;
	}
	if (table->count)
		sort_by_key(lines->rows.items + table->first, table->count,
			    sizeof(struct jit_line));
}

bool jit_lines_find(struct jit_lines *lines, size_t index, const char *name, uint64_t offset,
		    struct source_frame *frame)
{
	struct jit_line_table *table = &lines->tables.items[index];

	if (!table->is_decoded)
		decode(lines, table, name);
	if (!table->count)
		return false;

	const struct jit_line *rows = lines->rows.items + table->first;
	size_t before = count_keys_up_to(rows, table->count, sizeof(*rows),
					 offset + excess_of_offsets(lines));

	if (!before || !*rows[before - 1].file)
		return false;
	frame->file = rows[before - 1].file;
	frame->line = rows[before - 1].number;
	return true;
}

void jit_lines_free(struct jit_lines *lines)
{
	vector_free(&lines->tables);
	vector_free(&lines->rows);
	arena_free(&lines->files);
}
