#include "analyzer/ingest/script/parts.h"

#include "base/lines.h"
#include "base/parallel.h"
#include "profile/copy.h"

enum {
	OPENING_SIZE = 256 << 10,
	FURTHEST_SEARCH = 128 << 10 /* for a heading */
};

/*
 * Parts meet at a heading, and both parse it. The earlier part thus proves that it begins a sample,
 * and then drops that.
 */
struct seam {
	uint64_t start, end; /* of the line */
};

struct text_part {
	struct seam from, to;
	struct text_parser *parser; /* for the first part, the main one */
	struct text_parser own_parser;
	struct profile profile;
	struct error *error;
	bool is_usual;
};

struct split_text {
	text_parts *parts;
	struct input *input;
	struct text_parser *main;
	struct seam end_of_opening;
};

static bool find_seam(const struct input *input, uint64_t offset, struct seam *seam)
{
	AUTO_FREE char *text = xmalloc(FURTHEST_SEARCH);
	ssize_t got = file_read_at(input->descriptor, text, FURTHEST_SEARCH, (int64_t)offset);
	struct lines lines = lines_over(text, text_whole_lines(text, (size_t)MAX(got, 0)));
	struct heading heading;
	size_t size;

	/* The search begins in the middle of a line, which says nothing of how lines end. */
	lines.has_cr_endings = false;
	for (const char *line; (line = lines_next_span(&lines, &size));) {
		*seam = (struct seam){ offset + (size_t)(line - text),
				       offset + (size_t)(lines.next - text) };
		if (line > text && *line != '\t' &&
		    parse_heading((struct slice){ line, line + size }, ANCHOR_TIME, &heading))
			return true;
	}
	return false;
}

static struct error *parse_range(struct text_parser *parser, struct input *input, uint64_t start,
				 uint64_t end)
{
	AUTO(text_reader_free) struct text_reader reader = { input };
	AUTO(text_chunk_free) struct text_chunk chunk = { 0 };

	text_reader_move(&reader, start, end);
	while (!chunk.is_last) {
		TRY(text_chunk_read(&chunk, &reader, parser->line_number));

		struct error *error = text_parser_add(parser, &chunk);

		TRY(error_prefix(error, "line %zu", parser->line_number));
	}
	return NULL;
}

/* It grows with each line that is faulty, or that changes what later lines mean. */
static uint64_t count_surprises(const struct text_parser *parser)
{
	const struct sample_table *samples = &parser->samples;
	uint64_t count = parser->faults.skipped_lines + parser->faults.dropped_samples +
			 parser->faults.ending + parser->notes + samples->lacks_pids;

	for (size_t i = 0; i < samples->events.count; i++) {
		const struct text_event *event = &samples->events.items[i];

		count += 1 + event->has_samples + event->has_chains + event->fields.count +
			 samples->profile->events.items[i].recorded;
	}
	return count;
}

static bool has_just_begun_sample(const struct text_parser *parser)
{
	return parser->state == AFTER_HEADING && parser->heading_line == parser->line_number;
}

static void drop_begun_sample(struct text_parser *parser)
{
	parser->state = BETWEEN_SAMPLES;
	parser->line_number--;
	frame_table_clear_chain(&parser->frames);
}

/* Keeps what the lines have taught it, and nothing that counts them. */
static void forget_samples(struct text_parser *parser)
{
	struct profile *profile = parser->samples.profile;

	drop_begun_sample(parser);
	profile_clear_rows(profile);
	VECTOR_EACH(event, &profile->events)
		event->whole = cost_of(0, 0);
	profile->origin.sample_records = parser->line_number = 0;
	parser->samples.waiting_count = parser->samples.unnamed_samples.count = 0;
	parser->faults.samples_without_frames = parser->faults.samples_without_binary = 0;
}

static struct error *parse_opening_and_part(const struct split_text *text, struct text_part *part)
{
	struct text_parser *parser = part->parser;

	TRY(parse_range(parser, text->input, 0, text->end_of_opening.end));

	uint64_t surprises = count_surprises(parser);
	bool has_seam = has_just_begun_sample(parser) && !parser->samples.holds_samples;

	if (parser == text->main) {
		TRY(parse_range(parser, text->input, text->end_of_opening.end, part->to.end));
	} else if (has_seam) {
		forget_samples(parser);
		TRY(parse_range(parser, text->input, part->from.start, part->to.end));
	}
	part->is_usual =
		has_seam && has_just_begun_sample(parser) && count_surprises(parser) == surprises;
	if (part->is_usual)
		drop_begun_sample(parser);
	sample_table_flush(&parser->samples);
	return NULL;
}

static void parse_part(void *context, size_t index, UNUSED unsigned worker)
{
	const struct split_text *text = context;
	struct text_part *part = &text->parts->items[index];

	part->error = parse_opening_and_part(text, part);
}

static void add_part(struct text_parser *main, const struct text_part *part)
{
	struct profile *profile = main->samples.profile;
	const struct text_parser *parser = part->parser;
	AUTO(profile_copier_free)
	struct profile_copier copier = profile_copier_for(profile, &part->profile);

	append_part(&copier);
	profile->origin.sample_records += part->profile.origin.sample_records;
	profile->origin.first_time =
		MIN(profile->origin.first_time, part->profile.origin.first_time);
	profile->origin.last_time = MAX(profile->origin.last_time, part->profile.origin.last_time);
	for (binary_id i = 0; i < parser->samples.unnamed_samples.count; i++)
		sample_table_count_unnamed(&main->samples, copy_binary(&copier, i),
					   parser->samples.unnamed_samples.items[i]);
	main->faults.samples_without_frames += parser->faults.samples_without_frames;
	main->faults.samples_without_binary += parser->faults.samples_without_binary;
	main->line_number += parser->line_number;
}

static void plan_parts(struct split_text *text, const struct text_reader *reader)
{
	const struct load_request *request = text->main->samples.request;
	uint64_t size = (uint64_t)text->input->status.st_size;
	size_t count = text_part_count(reader, request->jobs);
	struct seam from, to;

	if (count < 2 || text->main->layout.anchor != ANCHOR_TIME ||
	    !find_seam(text->input, OPENING_SIZE, &text->end_of_opening))
		return;
	from = text->end_of_opening;
	for (size_t i = 1; i <= count; i++) {
		if (!find_seam(text->input, (size - FURTHEST_SEARCH) / count * i, &to))
			continue;
		VECTOR_PUSH(text->parts, { from, to, text->main });
		from = to;
	}
	for (size_t i = 1; i < text->parts->count; i++) {
		struct text_part *part = &text->parts->items[i];

		part->parser = &part->own_parser;
		part->parser->layout = text->main->layout;
		profile_init(&part->profile, text->main->samples.profile->detail);
		text_parser_start(part->parser, request, &part->profile);
	}
}

struct error *parse_in_parts(text_parts *parts, struct text_parser *main,
			     struct text_reader *reader)
{
	struct split_text text = { parts, reader->input, main };

	plan_parts(&text, reader);
	if (!parts->count)
		return NULL;
	parallel_for(main->samples.request->jobs, parts->count, parse_part, &text);

	struct text_part *last = parts->items;

	TRY(TAKE(last->error));
	while (last->is_usual && last < &VECTOR_LAST(parts) && last[1].is_usual) {
		add_part(main, ++last);
		profile_free(&last->profile);
	}
	text_reader_move(reader, last->is_usual ? last->to.start : last->to.end, UINT64_MAX);
	return NULL;
}

void share_last_frame(const text_parts *parts, struct text_parser *main)
{
	struct frame_table *frames = &main->frames;
	uint32_t last = frames->chain.count ? VECTOR_LAST(&frames->chain).known : 0;
	struct slice text = slice_of(string_pool_text(&frames->texts, last));

	for (size_t i = 1; last && i < parts->count && parts->items[i].is_usual; i++) {
		const struct frame_table *other = &parts->items[i].parser->frames;
		uint32_t known = frame_table_find(other, text);

		if (known == SET_ABSENT)
			continue;
		frames->lines.items[last].has_ended_chain |=
			other->lines.items[known].has_ended_chain;
		frames->known_before_chain = frames->lines.count;
	}
}

void text_parts_free(text_parts *parts)
{
	VECTOR_EACH(part, parts) {
		text_parser_free(&part->own_parser);
		profile_free(&part->profile);
		error_free(part->error);
	}
	vector_free(parts);
}
