/*
 * Parses a large file in parts, on all threads. What a line means depends on the lines before it,
 * but mostly only on the first few. So each thread's parser reads the file's opening, and then a
 * part. That counts only if no part up to it held anything but sound samples of known events.
 * From the first part that did, the main parser goes on alone, as it does for the file's end.
 */
#pragma once

#include "analyzer/ingest/script/parser.h"

typedef VECTOR(struct text_part) text_parts;

/* Leaves `reader` where the main parser has to go on. That is the start, if parts would not do. */
MUST_USE struct error *parse_in_parts(text_parts *parts, struct text_parser *main,
				      struct text_reader *reader);
/* Before the main parser finishes: tells it what the parts have seen of the text's last frame. */
void share_last_frame(const text_parts *parts, struct text_parser *main);
void text_parts_free(text_parts *parts);
