/*
 * Groups the lines of `perf script` into samples. A sample ends where the next begins, so blank
 * lines may be missing. A sample with a line that cannot be read is left out whole, since the rest
 * of its frames would make a call that never happened.
 */
#pragma once

#include "analyzer/ingest/script/chunk.h"
#include "analyzer/ingest/script/frames.h"
#include "analyzer/ingest/script/problems.h"

struct text_parser {
	struct text_layout layout;
	struct frame_table frames;
	struct sample_table samples;
	struct text_faults faults;

	size_t line_number;  /* of the line that is being read */
	size_t heading_line; /* the number of the line that began the sample */
	size_t notes;	     /* how many comments, records and messages there have been */
	enum parser_state {
		BETWEEN_SAMPLES,
		AFTER_HEADING, /* the chain may hold the frame from the heading's own line */
		IN_CHAIN,
		AFTER_CHAIN, /* and the blank line that ends it */
		IN_DROPPED_SAMPLE,
	} state;
	struct text_sample sample;
	unsigned blank_lines; /* in a row, directly before this line */
	bool is_unterminated; /* this line is the last, and has no ending */
	bool has_raw_payload; /* perf has dumped this sample's fields, line ends and all */
	bool expects_message;
	struct output
		interrupted; /* the start of a line that one of perf's messages broke in two */
};

/* `layout` must be set. `profile` has been started with the detail that is wanted. */
void text_parser_start(struct text_parser *parser, const struct load_request *request,
		       struct profile *profile);
void text_parser_free(struct text_parser *parser);

MUST_USE struct error *text_parser_add(struct text_parser *parser, const struct text_chunk *chunk);
MUST_USE struct error *text_parser_finish(struct text_parser *parser);
