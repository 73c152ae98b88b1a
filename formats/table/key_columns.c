#include "formats/table/key_columns.h"

#include "profile/labels.h"

enum {
	INDENT = 3
};

struct source_file {
	const char *path; /* equal paths are the same pointer */
	size_t length;
	const char *name;
};

static size_t common_ending(const struct source_file *a, const struct source_file *b)
{
	size_t count = 0;

	while (count < MIN(a->length, b->length) &&
	       a->path[a->length - 1 - count] == b->path[b->length - 1 - count])
		count++;
	return count;
}

static int compare_endings(const void *left, const void *right, UNUSED void *context)
{
	const struct source_file *a = left, *b = right;
	size_t count = common_ending(a, b);

	if (count == MIN(a->length, b->length))
		return COMPARE(a->length, b->length);
	return COMPARE(a->path[a->length - 1 - count], b->path[b->length - 1 - count]);
}

/* The fewest whole components of the path that, with their slash, are longer than `shared`. */
static const char *ending_past(const struct source_file *file, size_t shared)
{
	const char *slash = memrchr(file->path, '/', file->length - shared);

	return slash ? slash + 1 : file->path;
}

static void name_files(struct key_columns *columns)
{
	const struct histogram *histogram = columns->histogram;
	AUTO_VECTOR VECTOR(struct source_file) sorted = { 0 };

	VECTOR_EACH(row, &histogram->rows) {
		for (size_t i = 0; i < histogram->options.keys.count; i++) {
			struct typed_value value = row_value(histogram, row, i);

			if (value.type == TYPE_FILE || value.type == TYPE_LINE)
				SET_ADD_KEYED(&columns->files,
					      (&(struct source_file){
						      value.text, strlen(value.text), value.text }),
					      length);
		}
	}
	VECTOR_EACH(file, &columns->files)
		VECTOR_PUSH(&sorted, *file);
	VECTOR_SORT(&sorted, compare_endings, NULL);
	for (size_t i = 0; i < sorted.count && !columns->style.full_paths; i++) {
		const struct source_file *file = &sorted.items[i];
		size_t before = i ? common_ending(file, file - 1) : 0;
		size_t after = i + 1 < sorted.count ? common_ending(file, file + 1) : 0;

		SET_ENTRY(&columns->files, file, length)->name =
			ending_past(file, MAX(before, after));
	}
}

void key_columns_init(struct key_columns *columns, const struct histogram *histogram,
		      struct key_style style)
{
	*columns = (struct key_columns){ histogram, style };
	name_files(columns);
}

void key_columns_free(struct key_columns *columns)
{
	set_free(&columns->files);
}

static const char *title_of(const struct key_columns *columns, const struct key *key)
{
	return key_means_field(key, columns->histogram->profile) ? key->name : key->kind->title;
}

static unsigned flags_of(const struct key *key)
{
	if (key->kind->flags & (KEY_NAMES_CODE | KEY_OF_STACK))
		return COLUMN_CODE;
	if (key->kind->flags & KEY_NUMERIC)
		return COLUMN_RIGHT;
	/* The tracepoints of one subsystem differ only at their ends. */
	if ((key->kind->flags & KEY_IS_PATH) || key_is(key, "event"))
		return COLUMN_KEEP_END;
	return key_is(key, "level") ? COLUMN_WHOLE : 0;
}

static bool is_shown(const struct key_columns *columns, size_t index)
{
	return !columns->style.without_event ||
	       !key_is(&columns->histogram->options.keys.items[index], "event");
}

void key_columns_add(const struct key_columns *columns, struct table *table)
{
	const struct key_list *keys = &columns->histogram->options.keys;

	for (size_t i = 0; i < keys->count; i++)
		if (is_shown(columns, i))
			table_add_column(table, keys->items[i].name,
					 title_of(columns, &keys->items[i]),
					 flags_of(&keys->items[i]) |
						 (key_joins_next(keys, i) ? COLUMN_JOINED : 0));
}

/* Returns false if people see the value as programs do. */
static bool add_cell_for_people(const struct key_columns *columns, size_t index,
				struct table *table, struct typed_value value)
{
	const struct key_list *keys = &columns->histogram->options.keys;
	const uint64_t second = 1000000000;

	if (key_is(&keys->items[index], "level"))
		table_add_text(table, (char[]){ '[', level_letter(value.number), ']', 0 });
	else if (value.type == TYPE_TIME && value.number % 1000 == 0)
		table_add_format(table, "%ju.%06ju", (uintmax_t)(value.number / second),
				 (uintmax_t)(value.number % second / 1000));
	else if (value.type == TYPE_SIGNED && value.text && !columns->style.bare_ids &&
		 !key_list_has(keys, "comm"))
		table_add_format(table, "%jd:%s", (intmax_t)value.number, value.text);
	else
		return false;
	return true;
}

static void add_cell(const struct key_columns *columns, struct table *table, size_t index,
		     const struct histogram_row *row)
{
	const struct histogram *histogram = columns->histogram;
	const struct key *key = &histogram->options.keys.items[index];
	struct typed_value value = row_value(histogram, row, index);
	string_id state =
		key->kind->flags & KEY_NAMES_CODE ? row_context(histogram, row)->state : 0;
	bool for_people = columns->style.for_people;

	if (for_people && add_cell_for_people(columns, index, table, value))
		return;
	if (!value.type && (for_people || !(key->kind->flags & KEY_OF_ATTRIBUTE)))
		value = text_value(key_missing(key));
	if (value.type == TYPE_FILE || value.type == TYPE_LINE)
		value.text =
			columns->files
				.items[SET_FIND_KEYED(&columns->files,
						      &(struct source_file){ value.text }, length)]
				.name;
	if (state)
		table_add_format(table, "%s %s", value.text,
				 profile_text(histogram->profile, state));
	else
		table_add_value(table, value);
	if (key->kind->flags & (KEY_NAMES_CODE | KEY_OF_STACK))
		table_mark_name(table, 0,
				state ? 1 + strlen(profile_text(histogram->profile, state)) : 0);
}

void key_columns_add_cells(const struct key_columns *columns, struct table *table,
			   const struct histogram_row *row)
{
	for (size_t i = 0; i < columns->histogram->options.keys.count; i++)
		if (is_shown(columns, i))
			add_cell(columns, table, i, row);
}

void key_columns_add_as_one(const struct key_columns *columns, struct table *table)
{
	const struct key_list *keys = &columns->histogram->options.keys;
	AUTO_OUTPUT struct output title = { 0 };

	for (size_t i = 0; i < keys->count; i++)
		if (!key_joins_next(keys, i))
			output_format(&title, "%s%s", title.size ? " / " : "",
				      title_of(columns, &keys->items[i]));
	table_add_column(table, output_string(&title), NULL, 0);
}

void key_columns_add_indented_cell(const struct key_columns *columns, struct table *table,
				   const struct histogram_row *row, size_t index, unsigned depth)
{
	const struct key_list *keys = &columns->histogram->options.keys;
	AUTO_OUTPUT struct output text = { 0 };
	struct table_cell last = { 0 };
	size_t before = 0;

	output_repeat(&text, ' ', (size_t)INDENT * depth);
	for (size_t i = index; i <= index + key_joins_next(keys, index); i++) {
		/* The cell is made as ever, and taken off again for its text. */
		add_cell(columns, table, i, row);
		last = table->cells.items[--table->cells.count];
		output_text(&text, i > index ? " " : "");
		before = text.size;
		write_cell(&text, &last, 0, true);
	}
	table_add_text(table, output_string(&text));
	if (last.has_name)
		table_mark_name(table, before, last.after_name);
}
