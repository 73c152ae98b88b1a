#include "analyzer/ingest/script/read.h"

#include "analyzer/ingest/script/parts.h"
#include "base/lines.h"
#include "base/parallel.h"

enum {
	FIRST_LOOK = 64 << 10,
	FURTHEST_LOOK = 16 << 20,
	SHARED_CHUNK_SIZE = 1 << 20, /* enough to be worth waking a second thread for */
	DETAIL_OF_ANY_TEXT = DETAIL_STACKS | DETAIL_INLINES | DETAIL_ADDRESSES,
};

struct error *script_text_recognise(struct text_reader *reader, bool *is_script_text,
				    struct text_layout *layout)
{
	enum survey_result result = SURVEY_NEEDS_MORE;

	for (size_t size = FIRST_LOOK; result == SURVEY_NEEDS_MORE; size *= 4) {
		TRY(text_reader_peek(reader, size));

		const char *text = reader->text.items;
		size_t whole = reader->is_at_end ? reader->text.count
						 : text_whole_lines(text, reader->text.count);

		result = survey_text((struct slice){ text, text + whole },
				     reader->is_at_end || size >= FURTHEST_LOOK, layout);
	}
	*is_script_text = result == SURVEY_SCRIPT_TEXT;
	return NULL;
}

/* A filter on something that the text lacks would pass for "nothing happened there". */
static struct error *check_request(const struct load_request *request,
				   const struct text_layout *layout)
{
	const struct selection *selection = request->selection;

	if (layout->ambiguous_line)
		return error_new(
			"line %zu: its last number may be a thread id or a period, because the text "
			"has lost the spaces that align them; use the file that perf script wrote",
			layout->ambiguous_line);
	if (request->detail & DETAIL_BRANCHES)
		return error_new("is the text of perf script, but branches and the binaries' own "
				 "addresses are read only from a perf.data recording");
	if (request->detail & DETAIL_LATENCIES || request_names_attribute(request, "data_src"))
		return error_new("is the text of perf script, but memory accesses are read only "
				 "from a perf.data recording");
	if (request->timing != TIMING_AS_RECORDED)
		return error_new("is the text of perf script, but %s needs the raw records of "
				 "a perf.data recording",
				 request->timing == TIMING_SPANS  ? "timing spans"
				 : request->timing == TIMING_WALL ? "--wall"
								  : "--off-cpu");
	if (selection->times.count && layout->anchor != ANCHOR_TIME)
		return error_new("--time needs sample times, which the text lacks; "
				 "perf script -F +time prints them");
	if (selection->cpus.count && !layout->has_cpus)
		return error_new("--cpu needs CPU numbers, which the text lacks; they take "
				 "perf record --sample-cpu, and perf script -F +cpu");
	if ((selection->pids.count || selection->tids.count) && !layout->ids)
		return error_new("--pid and --tid need ids, which the text lacks; "
				 "perf script -F +pid,+tid prints them");
	return NULL;
}

/* A listing has a line for each sample even without times. */
static unsigned detail_of(const struct text_layout *layout, bool is_listed)
{
	return DETAIL_OF_ANY_TEXT | (layout->has_source_lines ? DETAIL_LINES : 0) |
	       (layout->ids ? DETAIL_THREADS : 0) | (layout->has_cpus ? DETAIL_CPUS : 0) |
	       (layout->anchor == ANCHOR_TIME || is_listed ? DETAIL_TIMES | DETAIL_FIELDS : 0);
}

/* Returns false once the sink has had enough. */
static bool pass_window(const struct sample_sink *sink, struct profile *profile)
{
	bool wants_more = sink->take(sink->context, profile) && sink->finish(sink->context);

	profile_clear_rows(profile);
	return wants_more;
}

/* One chunk is parsed while the next is read. */
struct pipeline {
	struct text_parser parser;
	struct text_reader *reader;
	text_parts parts;
	struct text_chunk chunks[2], *parsed, *next;
	size_t lines_read;
	struct error *parse_error, *read_error;
};

static void pipeline_free(struct pipeline *pipeline)
{
	text_parser_free(&pipeline->parser);
	text_parts_free(&pipeline->parts);
	text_chunk_free(&pipeline->chunks[0]);
	text_chunk_free(&pipeline->chunks[1]);
	error_free(pipeline->read_error);
}

static void run_stage(void *context, size_t stage, UNUSED unsigned worker)
{
	struct pipeline *pipeline = context;

	if (stage == 0)
		pipeline->parse_error = text_parser_add(&pipeline->parser, pipeline->parsed);
	else
		pipeline->read_error =
			text_chunk_read(pipeline->next, pipeline->reader, pipeline->lines_read);
}

struct error *script_text_read(const struct load_request *request, struct text_reader *reader,
			       const struct text_layout *layout, const struct sample_sink *sink,
			       struct profile *profile)
{
	AUTO(pipeline_free) struct pipeline pipeline = { { *layout }, reader };
	struct text_parser *parser = &pipeline.parser;
	unsigned jobs = request->jobs > 1 ? 2 : 1;

	profile_init(profile, request->detail & detail_of(layout, sink));
	TRY(check_request(request, layout));
	text_parser_start(parser, request, profile);
	if (!sink)
		TRY(parse_in_parts(&pipeline.parts, parser, reader));
	pipeline.lines_read = parser->line_number;
	TRY(text_chunk_read(&pipeline.chunks[0], reader, pipeline.lines_read));
	reader->step = jobs > 1 ? SHARED_CHUNK_SIZE : 0;
	for (size_t turn = 0; !turn || !pipeline.parsed->is_last; turn++) {
		pipeline.parsed = &pipeline.chunks[turn % 2];
		pipeline.next = &pipeline.chunks[!(turn % 2)];
		pipeline.lines_read += pipeline.parsed->lines.count;
		parallel_for(jobs, pipeline.parsed->is_last ? 1 : 2, run_stage, &pipeline);
		TRY(error_prefix(pipeline.parse_error, "line %zu", parser->line_number));
		TRY(TAKE(pipeline.read_error));
		if (sink && profile->samples.count && !pass_window(sink, profile))
			return NULL;
	}
	share_last_frame(&pipeline.parts, parser);
	TRY(text_parser_finish(parser));
	if (sink)
		pass_window(sink, profile);
	add_text_problems(&parser->samples, &parser->faults, reader->input->name);
	if (request->selection->pids.count && parser->samples.lacks_pids)
		return error_new(
			"--pid needs pids, but the text has only thread ids; use --tid, or "
			"perf script -F +pid");
	return NULL;
}
