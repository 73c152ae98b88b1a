/* Tables for programs: CSV and JSON. */
#include "base/escape.h"
#include "formats/table/table.h"

/* Without cells, the header. */
static void write_csv_row(struct output *out, const struct table *table,
			  const struct table_cell *cells)
{
	bool first = true;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (column->flags & COLUMN_FOR_PEOPLE)
			continue;
		if (!first)
			output_char(out, ',');
		first = false;
		if (!cells)
			escape_csv(out, column->name);
		else if (cells[i].kind == CELL_TEXT)
			escape_csv(out, cells[i].text);
		else
			write_cell(out, &cells[i], column->flags, false);
	}
	output_char(out, '\n');
}

void table_write_csv(struct output *out, const struct table *table)
{
	write_csv_row(out, table, NULL);
	for (size_t row = 0; row < table_row_count(table); row++)
		write_csv_row(out, table, table_row(table, row));
}

void table_write_json_members(struct json *json, const struct table *table, size_t row)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];
		const struct table_cell *cell = &table_row(table, row)[i];

		if (column->flags & COLUMN_FOR_PEOPLE)
			continue;
		if (cell->kind == CELL_EMPTY)
			json_null(json, column->name);
		else if (cell->kind == CELL_TEXT)
			json_string(json, column->name, cell->text);
		else
			write_cell(json_value(json, column->name), cell, 0, false);
	}
}

void table_write_json(struct json *json, const char *key, const struct table *table)
{
	json_begin_array(json, key);
	for (size_t row = 0; row < table_row_count(table); row++) {
		json_begin_row(json, NULL);
		table_write_json_members(json, table, row);
		json_end_object(json);
	}
	json_end_array(json);
}
