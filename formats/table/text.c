#include "formats/table/text.h"

#include "base/escape.h"
#include "base/parallel.h"
#include "base/text.h"

enum {
	/* Text is not cut below this, even if lines must wrap. */
	NARROWEST = 12,
	/* One huge name should not pad every row: past this, a cell pushes its neighbours along. */
	WIDEST_PADDING = 160,
	ROWS_MEASURED_AT_ONCE = 1000,
};

struct placed_column {
	size_t index, width, gap; /* the gap follows it */
	const char *title;
	bool right, shrinks;
};

static const char *const colour_codes[] = {
	[COLOUR_NONE] = "\033[m",     [COLOUR_RED] = "\033[31m",  [COLOUR_GREEN] = "\033[32m",
	[COLOUR_YELLOW] = "\033[33m", [COLOUR_BLUE] = "\033[34m", [COLOUR_CYAN] = "\033[36m",
	[COLOUR_BOLD] = "\033[1m",    [COLOUR_DIM] = "\033[2m",
};

void colour_begin(struct output *out, enum colour colour)
{
	if (colour)
		output_text(out, colour_codes[colour]);
}

enum colour colour_take_code(const char **text)
{
	for (enum colour colour = 0; colour < COUNT_OF(colour_codes); colour++) {
		if (starts_with(*text, colour_codes[colour])) {
			*text += strlen(colour_codes[colour]);
			return colour;
		}
	}
	*text += **text != '\0';
	return COLOUR_NONE;
}

void colour_end(struct output *out, enum colour colour)
{
	if (colour)
		output_text(out, colour_codes[COLOUR_NONE]);
}

void write_coloured(struct output *out, struct text_style style, enum colour colour,
		    const char *text)
{
	colour = style.colour ? colour : COLOUR_NONE;
	colour_begin(out, colour);
	escape_plain(out, text);
	colour_end(out, colour);
}

static size_t widest_cell(const struct table *table, size_t column, size_t first, size_t end)
{
	AUTO_OUTPUT struct output number = { 0 };
	const char *last_text = NULL;
	size_t widest = 0;

	for (size_t row = first; row < end; row++) {
		const struct table_cell *cell = &table_row(table, row)[column];
		size_t width = 0;

		if (cell->kind != CELL_TEXT) {
			number.size = 0;
			write_cell(&number, cell, table->columns.items[column].flags, true);
			width = number.size;
		} else if (cell->text != last_text) {
			width = display_width(last_text = cell->text);
		}
		widest = MAX(widest, width);
	}
	return widest;
}

/* The last column is what people came to read, so it may be three times as wide as the others. */
static size_t capped_width(const struct text_layout *layout, const struct placed_column *column,
			   size_t cap)
{
	if (column == &VECTOR_LAST(&layout->columns))
		cap *= 3;
	return column->shrinks ? MIN(column->width, MAX(cap, NARROWEST)) : column->width;
}

static size_t line_width(const struct text_layout *layout, size_t cap)
{
	size_t width = layout->style.indent;

	VECTOR_EACH(column, &layout->columns)
		width += capped_width(layout, column, cap) + column->gap;
	return width;
}

size_t text_layout_width(const struct text_layout *layout)
{
	return line_width(layout, UINT32_MAX);
}

static void fit_to_terminal(struct text_layout *layout)
{
	size_t cap = layout->style.columns;

	while (cap && line_width(layout, cap) > layout->style.columns)
		cap--;

	size_t spare = layout->style.columns - MIN(layout->style.columns, line_width(layout, cap));

	for (size_t i = layout->columns.count; i-- > 0;) {
		struct placed_column *column = &layout->columns.items[i];
		size_t capped = capped_width(layout, column, cap);

		column->width = MIN(column->width, capped + spare);
		spare -= column->width - capped;
	}
}

static bool has_names(const struct table *table, size_t column)
{
	for (size_t i = column; i < table->cells.count; i += table->columns.count)
		if (table->cells.items[i].has_name)
			return true;
	return false;
}

/* A name loses its scopes or stays whole, for what is cut from its end is what matters most. */
static void fit_names(struct text_layout *layout, const struct table *whole)
{
	AUTO_FREE size_t *widths = xcalloc(whole->columns.count, sizeof(*widths));

	VECTOR_EACH(column, &layout->columns)
		widths[column->index] = column->width;
	if (layout->style.short_names) {
		table_free(&layout->shortened);
		table_shorten_names(&layout->shortened, whole, widths, layout->style.is_ascii);
	}
	VECTOR_EACH(column, &layout->columns)
		if (!layout->style.short_names && has_names(whole, column->index))
			column->width = MAX(column->width, widest_cell(whole, column->index, 0,
								       table_row_count(whole)));
}

struct measuring {
	struct text_layout *layout;
	pthread_mutex_t lock;
};

static void measure_rows(void *context, size_t first, size_t end)
{
	struct measuring *measuring = context;

	VECTOR_EACH(column, &measuring->layout->columns) {
		size_t widest = widest_cell(measuring->layout->table, column->index, first, end);

		LOCK_SCOPE(&measuring->lock);
		column->width = MAX(column->width, widest);
	}
}

void text_layout_init(struct text_layout *layout, const struct table *table,
		      struct text_style style)
{
	const struct table *whole = table;

	*layout = (struct text_layout){ table, .style = style };
	if (style.short_names) {
		table_shorten_names(&layout->shortened, whole, NULL, style.is_ascii);
		table = layout->table = &layout->shortened;
	}
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (column->flags & COLUMN_FOR_PROGRAMS)
			continue;

		bool joined = column->flags & COLUMN_JOINED, right = column_is_numeric(table, i);
		size_t title = style.no_header || joined ? 0 : display_width(column->title);

		VECTOR_PUSH(&layout->columns, { i, title, joined ? 1 : 2, column->title, right,
						!right && !(column->flags & COLUMN_WHOLE) });
	}
	parallel_ranges(table_row_count(table), ROWS_MEASURED_AT_ONCE, measure_rows,
			&(struct measuring){ layout, PTHREAD_MUTEX_INITIALIZER });
	if (layout->columns.count)
		VECTOR_LAST(&layout->columns).gap = 0;
	if (style.columns && !style.separator) {
		fit_to_terminal(layout);
		fit_names(layout, whole);
	}
}

void text_layout_free(struct text_layout *layout)
{
	vector_free(&layout->columns);
	table_free(&layout->shortened);
}

/* Blanks are owed until something follows them, so that no line ends in any. */
struct line {
	struct output *out;
	const struct text_layout *layout;
	size_t blanks;
};

/* A separator within a cell would shift the fields after it, so it becomes a dot. */
static void write_separated(struct line *line, const struct placed_column *column, const char *text)
{
	const char *separator = line->layout->style.separator;
	AUTO_FREE char *copy = xstrdup(text);

	for (char *at = copy; *separator && !column->right && (at = strstr(at, separator)); at++)
		*at = '.';
	escape_plain(line->out, copy);
	if (column->gap)
		output_text(line->out, column->gap == 1 && *separator != ' ' ? " "
				       : column->gap == 1		     ? "."
									     : separator);
}

static void write_aligned(struct line *line, const struct placed_column *column, const char *text,
			  enum colour colour)
{
	const struct text_layout *layout = line->layout;
	unsigned flags = layout->table->columns.items[column->index].flags;
	size_t padded = MIN(column->width, WIDEST_PADDING), used = 0;

	if (layout->style.separator) {
		write_separated(line, column, text);
		return;
	}
	if (!layout->style.colour)
		colour = COLOUR_NONE;
	if (column->right)
		line->blanks += padded - MIN(padded, display_width(text));
	if (*text) {
		output_repeat(line->out, ' ', line->blanks);
		line->blanks = 0;
		colour_begin(line->out, colour);
		used = write_fitted(line->out, text, column->width, flags & COLUMN_KEEP_END);
		colour_end(line->out, colour);
	}
	line->blanks += column->gap + (column->right ? 0 : padded - MIN(padded, used));
}

void text_layout_write_header(struct output *out, const struct text_layout *layout)
{
	struct line line = { out, layout, layout->style.indent };
	size_t joined_width = 0;

	if (layout->style.no_header)
		return;
	VECTOR_EACH(column, &layout->columns) {
		struct placed_column titled = *column;

		titled.width += joined_width;
		joined_width = column->gap == 1 ? titled.width + 1 : 0;
		if (!joined_width)
			write_aligned(&line, &titled, column->title, COLOUR_BOLD);
	}
	output_char(out, '\n');
}

void text_layout_write_row(struct output *out, const struct text_layout *layout, size_t row)
{
	struct line line = { out, layout, layout->style.indent };
	AUTO_OUTPUT struct output number = { 0 };

	VECTOR_EACH(column, &layout->columns) {
		const struct table_cell *cell = &table_row(layout->table, row)[column->index];

		number.size = 0;
		if (cell->kind != CELL_TEXT)
			write_cell(&number, cell, layout->table->columns.items[column->index].flags,
				   true);
		write_aligned(&line, column,
			      cell->kind == CELL_TEXT ? cell->text : output_string(&number),
			      cell->colour);
	}
	output_char(out, '\n');
}

void table_write_text(struct output *out, const struct table *table, struct text_style style)
{
	AUTO_TEXT_LAYOUT struct text_layout layout;

	text_layout_init(&layout, table, style);
	text_layout_write_header(out, &layout);
	for (size_t row = 0; row < table_row_count(table); row++)
		text_layout_write_row(out, &layout, row);
}
