#include "analyzer/ingest/script/chunk.h"

#include "base/hash.h"

struct error *text_chunk_read(struct text_chunk *chunk, struct text_reader *reader,
			      size_t lines_read)
{
	TRY(text_reader_next(reader, lines_read));
	text_reader_keep(reader, &chunk->text);
	chunk->is_last = reader->is_at_end;
	chunk->lines.count = 0;

	struct lines lines = text_reader_lines(reader, chunk->text.items, chunk->text.count);
	size_t size;

	for (const char *start; (start = lines_next_span(&lines, &size));) {
		uint64_t hash = 0;

		if (size > ADDRESS_COLUMNS + 1 && *start == '\t' && start[ADDRESS_COLUMNS] == ' ') {
			struct slice text =
				text_after_address((struct slice){ start, start + size });

			hash = hash_bytes(text.start, slice_size(text));
		}
		*VECTOR_EXTEND(&chunk->lines, 1) =
			(struct chunk_line){ (uint32_t)(start - chunk->text.items), (uint32_t)size,
					     hash };
	}
	return NULL;
}

void text_chunk_free(struct text_chunk *chunk)
{
	vector_free(&chunk->text);
	vector_free(&chunk->lines);
}
