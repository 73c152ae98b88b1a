/* Text for a terminal: widths, colours, and tables row by row, so that more can go between rows. */
#pragma once

#include "formats/table/table.h"

/* The columns that `text` takes once escape_plain() has been over it. */
size_t display_width(const char *text);
/* Escapes `text` and cuts it to `width`, marking the cut with "...". Returns the width used. */
size_t write_fitted(struct output *out, const char *text, size_t width, bool keep_end);

/* Both do nothing for COLOUR_NONE. */
void colour_begin(struct output *out, enum colour colour);
void colour_end(struct output *out, enum colour colour);

struct text_layout {
	const struct table *table;
	struct text_style style;
	VECTOR(struct placed_column) columns;
};

void text_layout_init(struct text_layout *layout, const struct table *table,
		      struct text_style style);
void text_layout_free(struct text_layout *layout);
#define AUTO_TEXT_LAYOUT AUTO(text_layout_free)

void text_layout_write_header(struct output *out, const struct text_layout *layout);
/* Safe to call from several threads. */
void text_layout_write_row(struct output *out, const struct text_layout *layout, size_t row);
