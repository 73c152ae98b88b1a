#include "analyzer/ingest/script/parser.h"

#include "analyzer/ingest/script/sample_end.h"
#include "base/lines.h"
#include "formats/script/read/notes.h"

void text_parser_start(struct text_parser *parser, const struct load_request *request,
		       struct profile *profile)
{
	parser->frames = (struct frame_table){ profile, !request->symbols->no_demangle,
					       parser->layout.has_binaries };
	parser->samples = (struct sample_table){ request, &parser->layout, profile };
	frame_table_start(&parser->frames);
}

void text_parser_free(struct text_parser *parser)
{
	frame_table_free(&parser->frames);
	sample_table_free(&parser->samples);
	output_free(&parser->interrupted);
}

static void note_losses(struct text_parser *parser, const struct note *note)
{
	parser->notes++;
	parser->faults.has_losses |= note->tells_of_loss;
	parser->faults.lost = saturating_add(parser->faults.lost, note->lost);
	parser->faults.lost_share = MAX(parser->faults.lost_share, note->lost_share);
}

/* What precedes a message is kept until the rest of its line comes. */
static bool take_message(struct text_parser *parser, struct slice line)
{
	struct note note;
	const char *message = find_message(line, &note);

	if (!message && !parser->expects_message)
		return false;
	parser->expects_message = note.has_next_line;
	note_losses(parser, &note);
	if (message && !parser->interrupted.size)
		output_bytes(&parser->interrupted, line.start, (size_t)(message - line.start));
	return true;
}

/* For a line that is not what it should be. `is_heading` if it surely begins another sample. */
static void reject_line(struct text_parser *parser, struct slice line, const char *cause,
			bool is_heading)
{
	if (take_message(parser, line))
		return;
	if (parser->is_unterminated && parser->samples.has_begun) {
		bool is_of_chain = !is_heading && parser->state == IN_CHAIN;

		parser->faults.last_line = parser->line_number;
		parser->faults.ending = is_of_chain ? ENDING_TRUNCATED : ENDING_DROPPED;
		if (!is_heading && parser->state == AFTER_HEADING && parser->layout.has_chains)
			parser->state = BETWEEN_SAMPLES;
		end_sample(parser, is_of_chain);
		return;
	}
	skip_line(parser, parser->line_number, cause);
	parser->faults.lines_before_samples +=
		!is_heading && !parser->samples.has_begun && parser->state == BETWEEN_SAMPLES;
	if (is_heading)
		end_sample(parser, false);
	/* A payload may go on over several lines. */
	if (is_heading || parser->state == IN_CHAIN ||
	    (parser->state == AFTER_HEADING && parser->layout.has_chains &&
	     !parser->frames.chain.count && !parser->blank_lines &&
	     !event_of_sample(parser)->is_tracepoint))
		drop_sample(parser);
}

/* The known line for the text after an address, or SET_ABSENT if that is no whole frame. */
static uint32_t learn_frame(struct text_parser *parser, struct slice text, struct slice line)
{
	uint32_t known = frame_table_find(&parser->frames, text);

	if (known && known != SET_ABSENT)
		return known;

	struct frame_text parsed = parse_frame(text, parser->layout.has_binaries);
	struct note note;

	if (!parsed.has_binary && !parsed.is_inlined &&
	    (find_message(line, &note) ||
	     (parser->layout.has_binaries &&
	      (!parser->layout.has_source_lines || parser->is_unterminated))))
		return SET_ABSENT;
	if (memchr(text.start, '\0', slice_size(text)))
		return SET_ABSENT;
	return frame_table_add(&parser->frames, text, parsed);
}

/* Finds the frame on a heading's own line, and leaves the payload in `rest`. */
static uint32_t take_own_frame(struct text_parser *parser, struct slice line, struct slice *rest,
			       bool has_payload, uint64_t *address)
{
	struct slice text = *rest;
	bool is_first = take_address(&text, has_payload ? ADDRESS_COLUMNS : 0, address);
	uint32_t known = is_first ? frame_table_find(&parser->frames, text) : SET_ABSENT;
	const char *start = rest->start;

	if (!known || known == SET_ABSENT) {
		const char *padded = is_first || !has_payload || slice_ends_with(*rest, ")")
					     ? find_address(*rest)
					     : NULL;

		if (padded) {
			text = (struct slice){ start = padded, rest->end };
			take_address(&text, 0, address);
		}
		if (!(padded || is_first) ||
		    (has_payload && !is_first && !parse_frame(text, false).has_binary))
			return SET_ABSENT;
		known = learn_frame(parser, text, line);
	}
	if (known != SET_ABSENT)
		rest->end = start;
	return known;
}

static struct error *add_heading(struct text_parser *parser, struct slice line,
				 struct heading *heading)
{
	struct sample_table *samples = &parser->samples;
	struct note note;

	if (!parser->layout.has_events && !slice_is_empty(heading->event)) {
		heading->rest.start = heading->event.start;
		heading->event.end = heading->event.start;
	}

	uint32_t event = sample_table_find_event(samples, heading->event);
	bool has_payload = heading_has_payload(samples, event, heading);
	bool is_new = event == SET_ABSENT || !samples->events.items[event].has_samples;
	uint64_t address = 0;
	struct slice rest = heading->rest;
	uint32_t frame = slice_is_empty(rest)
				 ? SET_ABSENT
				 : take_own_frame(parser, line, &rest, has_payload, &address);
	const struct known_task *task = NULL;
	const char *fault = NULL;

	if (parser->layout.has_events && slice_is_empty(heading->event))
		fault = "begins a sample but lacks its event";
	else if (is_new &&
		 (find_message((struct slice){ line.start, heading->rest.start }, &note) ||
		  memchr(line.start, '\0', slice_size(line))))
		fault = "begins a sample but holds a NUL byte";
	else if (!is_new && samples->events.items[event].has_periods != heading->has_period)
		fault = "has other fields than the earlier samples of its event";
	else if (!has_payload && frame == SET_ABSENT && !slice_is_empty(rest) &&
		 parser->layout.has_binaries && !parser->layout.has_chains)
		fault = "begins a sample but lacks a whole frame";
	else if (!has_payload && frame == SET_ABSENT && parser->is_unterminated &&
		 parser->layout.has_frames)
		fault = "ends before its frame";
	else if (!(task = sample_table_task(samples, heading->task)))
		fault = "begins a sample but lacks its thread id";
	if (fault) {
		reject_line(parser, line, fault, true);
		return NULL;
	}
	end_sample(parser, false);
	samples->header.is_open = false;
	parser->state = AFTER_HEADING;
	parser->heading_line = parser->line_number;
	parser->has_raw_payload =
		has_payload && slice_starts_with(trim_start(rest), "[FAILED TO PARSE]");
	if (frame != SET_ABSENT)
		frame_table_push(&parser->frames, frame, address);
	return sample_table_begin(samples, heading, event, task,
				  has_payload ? trim(rest) : (struct slice){ 0 }, &parser->sample);
}

static void begin_chain(struct text_parser *parser)
{
	/* The address on the heading's line was that of the data. */
	parser->frames.chain.count = 0;
	parser->state = IN_CHAIN;
	event_of_sample(parser)->has_chains = true;
}

static struct error *add_frame(struct text_parser *parser, struct slice line, struct slice text,
			       uint64_t address)
{
	uint32_t known = learn_frame(parser, text, line);

	if (known == SET_ABSENT) {
		reject_line(parser, line, "is not a whole frame", false);
		return NULL;
	}
	if (!parser->layout.has_headings && parser->state != IN_CHAIN &&
	    (parser->state != IN_DROPPED_SAMPLE || parser->blank_lines)) {
		struct heading heading;

		line.start = line.end;
		parse_heading(line, ANCHOR_END, &heading);
		TRY(add_heading(parser, line, &heading));
	}
	if (parser->state == AFTER_HEADING)
		begin_chain(parser);
	if (parser->state == IN_CHAIN) {
		frame_table_push(&parser->frames, known, address);
		return NULL;
	}
	skip_line(parser, parser->line_number,
		  parser->state == AFTER_CHAIN
			  ? "is a frame after a blank line, so a sample's first line may be missing"
			  : "is a frame that belongs to no sample");
	if (parser->state != IN_DROPPED_SAMPLE)
		drop_sample(parser);
	return NULL;
}

static bool take_source_line(struct text_parser *parser, struct slice line)
{
	struct frame_table *frames = &parser->frames;
	struct source_line source;

	if (!(frames->chain.count || parser->state == IN_DROPPED_SAMPLE) ||
	    parser->state == AFTER_CHAIN || !parse_source_line(line, &source))
		return false;
	if (frames->chain.count) {
		struct chain_line *last = &VECTOR_LAST(&frames->chain);

		last->is_inlined |= source.is_inlined;
		if (frames->profile->detail & DETAIL_LINES) {
			last->file = profile_add_slice(frames->profile, source.file);
			last->line = source.line;
		}
	}
	return true;
}

static bool take_record(struct text_parser *parser, struct slice line)
{
	struct note note;

	if (!parse_record_line(line, &note))
		return false;
	end_sample(parser, false);
	note_losses(parser, &note);
	if (note.has_ids)
		sample_table_set_process(&parser->samples, note.pid, note.tid);
	return true;
}

/* A record's name is where an event's would be, which saves searching every heading for it. */
static bool may_be_record(const struct text_parser *parser, const struct heading *heading)
{
	return parser->layout.anchor != ANCHOR_TIME || slice_is_empty(heading->event) ||
	       *heading->event.start == 'P';
}

static struct error *add_line(struct text_parser *parser, struct slice line)
{
	const struct text_layout *layout = &parser->layout;
	struct slice text = line;
	struct heading heading;
	uint64_t address = 0;
	bool is_frame = (layout->has_chains || *line.start == '\t') &&
			take_address(&text, ADDRESS_COLUMNS, &address);
	bool is_comment = *line.start == '#' && (slice_size(line) == 1 || line.start[1] == ' ');
	/* Without an anchor, any line would pass for a heading. */
	bool is_open_to_any = layout->anchor == ANCHOR_END;
	bool is_heading = !is_frame && !is_comment && parse_heading(line, layout->anchor, &heading);

	if (!is_frame && (!is_heading || is_open_to_any) && take_source_line(parser, line))
		return NULL;
	check_last_frame(parser);
	if (is_frame)
		return add_frame(parser, line, text, address);
	if (is_comment) {
		parser->notes++;
		text_header_add(&parser->samples.header, line, parser->frames.profile);
		return NULL;
	}
	if ((!is_heading || may_be_record(parser, &heading)) && take_record(parser, line))
		return NULL;
	/* A command line in the header may hold line ends. */
	if (parser->samples.header.is_open && (!is_heading || layout->anchor != ANCHOR_TIME))
		return NULL;
	if (is_heading && (layout->anchor == ANCHOR_TIME || !take_message(parser, line)))
		return add_heading(parser, line, &heading);
	if (!is_heading && has_sample(parser) && is_unused_field(line)) {
		parser->state = parser->state == IN_CHAIN ? AFTER_CHAIN : parser->state;
		return NULL;
	}
	if (is_heading || (parser->state == AFTER_HEADING && parser->has_raw_payload &&
			   !parser->layout.is_squeezed))
		return NULL;
	if (layout->has_chains && parser->state != BETWEEN_SAMPLES &&
	    !(parser->state == AFTER_CHAIN && !is_blank(*line.start)) &&
	    take_address(&text, 0, &address))
		return add_frame(parser, line, text, address);
	reject_line(parser, line, "is no part of what perf script prints", false);
	return NULL;
}

static struct error *add_any_line(struct text_parser *parser, struct slice line)
{
	line.start = text_skip_mark(line.start, slice_size(line));
	line = trim_end(line);
	/* The start of a line is no blank line, but shows that the line before it was whole. */
	if (slice_is_empty(line) && parser->is_unterminated) {
		parser->is_unterminated = false;
		return NULL;
	}
	if (slice_is_empty(line)) {
		check_last_frame(parser);
		if (++parser->blank_lines > parser->layout.is_double_spaced &&
		    parser->state == IN_CHAIN)
			parser->state = AFTER_CHAIN;
		return NULL;
	}
	TRY(add_line(parser, line));
	parser->blank_lines = 0;
	return NULL;
}

/* Joins the halves of a line that perf's messages came between. */
static struct error *add_line_after_message(struct text_parser *parser, struct slice line)
{
	if (slice_is_empty(line) || take_message(parser, line))
		return NULL;

	AUTO_OUTPUT struct output joined = parser->interrupted;
	struct slice first = { joined.bytes, joined.bytes + joined.size }, rest = line;
	struct heading heading;
	uint64_t address;
	/* If only the line's ending was held back, it came as a blank line. */
	bool is_whole =
		(slice_ends_with(trim_end(first), ")") || slice_ends_with(trim_end(first), ":")) &&
		((*line.start == '\t' && take_address(&rest, ADDRESS_COLUMNS, &address)) ||
		 parse_heading(line, ANCHOR_TIME, &heading));

	parser->interrupted = (struct output){ 0 };
	if (is_whole) {
		TRY(add_any_line(parser, first));
		return add_any_line(parser, line);
	}
	output_bytes(&joined, line.start, slice_size(line));
	return add_any_line(parser, (struct slice){ joined.bytes, joined.bytes + joined.size });
}

/* Most lines are frames that have been seen before, just as perf prints them. */
static bool add_known_frame(struct text_parser *parser, struct slice line, uint64_t hash)
{
	struct frame_table *frames = &parser->frames;
	uint32_t known = frame_table_find_hashed(frames, hash, text_after_address(line));
	bool is_first = parser->state == AFTER_HEADING;
	uint64_t address = 0;

	if (known == SET_ABSENT || ((is_first || frame_table_needs_address(frames, known)) &&
				    !take_address(&line, is_first ? ADDRESS_COLUMNS : 0, &address)))
		return false;
	if (is_first)
		begin_chain(parser);
	frame_table_push(frames, known, address);
	return true;
}

struct error *text_parser_add(struct text_parser *parser, const struct text_chunk *chunk)
{
	const struct chunk_line *end = chunk->lines.items + chunk->lines.count;
	const char *text_end = chunk->text.items + chunk->text.count;

	VECTOR_EACH(listed, &chunk->lines) {
		struct slice line = chunk_line_text(chunk, listed);
		bool is_in_plain_chain =
			(parser->state == IN_CHAIN ||
			 (parser->state == AFTER_HEADING && !parser->frames.chain.count &&
			  parser->layout.has_headings)) &&
			!parser->blank_lines && !parser->layout.has_source_lines;

		if (end - listed > LOOK_AHEAD)
			frame_table_prefetch(&parser->frames, listed[LOOK_AHEAD].hash);
		parser->line_number++;
		if (UNLIKELY(parser->interrupted.size || parser->expects_message)) {
			TRY(add_line_after_message(parser, line));
			continue;
		}
		parser->is_unterminated = line.end == text_end;
		if (!listed->hash || !is_in_plain_chain ||
		    !add_known_frame(parser, line, listed->hash))
			TRY(add_any_line(parser, line));
	}
	return NULL;
}

struct error *text_parser_finish(struct text_parser *parser)
{
	if (parser->interrupted.size) {
		AUTO_OUTPUT struct output last = parser->interrupted;

		parser->interrupted = (struct output){ 0 };
		parser->expects_message = false;
		parser->is_unterminated = true;
		TRY(add_any_line(parser, (struct slice){ last.bytes, last.bytes + last.size }));
	}
	end_last_sample(parser);
	sample_table_finish(&parser->samples);
	return NULL;
}
