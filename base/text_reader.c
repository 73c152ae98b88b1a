#include "base/text_reader.h"

enum {
	USUAL_STEP = 256 << 10,
	LONGEST_LINE = 64 << 20,
	LEAST_PART_SIZE = 2 << 20,
	MOST_PARTS = 16, /* each has its own copy of most names */
};

size_t text_part_count(const struct text_reader *reader, unsigned jobs)
{
	const struct input *input = reader->input;
	const text_buffer *text = &reader->text;

	if (!input->seekable || !text->count || !memchr(text->items, '\n', text->count) ||
	    lines_over(text->items, text->count).has_cr_endings)
		return 0;
	return MIN(MIN(jobs, MOST_PARTS), (size_t)input->status.st_size / LEAST_PART_SIZE);
}

struct lines text_reader_lines(struct text_reader *reader, const char *chunk, size_t size)
{
	struct lines lines = lines_over(chunk, size);

	if (!reader->knows_endings)
		reader->has_cr_endings = lines.has_cr_endings;
	reader->knows_endings = true;
	lines.has_cr_endings = reader->has_cr_endings;
	return lines;
}

struct error *text_reader_peek(struct text_reader *reader, size_t size)
{
	if (reader->is_at_end || reader->text.count >= size)
		return NULL;

	size_t wanted = size - reader->text.count;

	VECTOR_RESERVE(&reader->text, wanted + 1);

	char *to = reader->text.items + reader->text.count;
	ssize_t got = reader->end ? file_read_at(reader->input->descriptor, to,
						 MIN(wanted, reader->end - reader->offset),
						 (int64_t)reader->offset)
				  : input_read(reader->input, to, wanted);

	if (got < 0)
		return error_errno("cannot read");
	reader->text.count += (size_t)got;
	reader->offset += (size_t)got;
	reader->is_at_end = (size_t)got < wanted;
	return NULL;
}

struct error *text_reader_next(struct text_reader *reader, size_t lines_read)
{
	text_buffer *text = &reader->text;
	size_t step = reader->step ?: USUAL_STEP;

	text->count -= reader->chunk_size;
	if (reader->chunk_size)
		memmove(text->items, text->items + reader->chunk_size, text->count);
	for (reader->chunk_size = 0; !reader->chunk_size;) {
		if (text->count > LONGEST_LINE)
			return error_new("line %zu: is longer than %d MiB", lines_read + 1,
					 LONGEST_LINE >> 20);
		TRY(text_reader_peek(reader,
				     MIN(text->count + MAX(text->count, step), LONGEST_LINE + 1)));
		if (reader->is_at_end) {
			reader->chunk_size = text->count;
			break;
		}
		reader->chunk_size = text_whole_lines(text->items, text->count);
	}
	return NULL;
}

void text_reader_keep(struct text_reader *reader, text_buffer *chunk)
{
	text_buffer spare = *chunk;
	size_t rest = reader->text.count - reader->chunk_size;

	*chunk = reader->text;
	chunk->count = reader->chunk_size;
	spare.count = 0;
	memcpy(VECTOR_EXTEND(&spare, rest), chunk->items + chunk->count, rest);
	reader->text = spare;
	reader->chunk_size = 0;
}
