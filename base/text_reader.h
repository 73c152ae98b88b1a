/* Reads a text input a chunk of whole lines at a time, so that memory does not grow with it. */
#pragma once

#include "base/input.h"
#include "base/lines.h"
#include "base/vector.h"

typedef VECTOR(char) text_buffer;

/* Set `input`, and perhaps `step`. Leave the rest zero. */
struct text_reader {
	struct input *input;
	size_t step;	      /* how much to read at once; with 0, what stays in the cache */
	text_buffer text;     /* what has been read and not yet dropped */
	size_t chunk_size;    /* the part of it that was last handed out */
	bool is_at_end;	      /* of the input */
	uint64_t offset, end; /* of what is still to be read, once it has been moved */
	bool knows_endings, has_cr_endings;
};

/*
 * In how many parts so many threads should read the input. A result below 2 means to read it whole,
 * as it does unless the reader has peeked at a first line that ends in LF.
 */
size_t text_part_count(const struct text_reader *reader, unsigned jobs);

/* Drops what has been read. The text is then from `start` to `end` of an input that has parts. */
static inline void text_reader_move(struct text_reader *reader, uint64_t start, uint64_t end)
{
	reader->text.count = reader->chunk_size = 0;
	reader->is_at_end = false;
	reader->offset = start;
	reader->end = end;
	reader->knows_endings = true;
}

/* The lines of a chunk. The input's first line says how they end, wherever the chunk begins. */
struct lines text_reader_lines(struct text_reader *reader, const char *chunk, size_t size);

/* Before the first chunk: makes `text` at least that long, unless the input is shorter. */
MUST_USE struct error *text_reader_peek(struct text_reader *reader, size_t size);

/*
 * Drops the last chunk, and leaves the next in the first `chunk_size` bytes of `text`. That is 0 at
 * the end. The byte after the input's last may be written too. `lines_read` is for messages.
 */
MUST_USE struct error *text_reader_next(struct text_reader *reader, size_t lines_read);

/* Moves the last chunk into `chunk`, in exchange for its memory, so that it outlives the next. */
void text_reader_keep(struct text_reader *reader, text_buffer *chunk);

static inline void text_reader_free(struct text_reader *reader)
{
	vector_free(&reader->text);
}
