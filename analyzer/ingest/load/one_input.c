#include "analyzer/ingest/load/one_input.h"

#include "analyzer/ingest/collect/collect.h"
#include "analyzer/ingest/passes/waiting.h"
#include "analyzer/ingest/script/read.h"
#include "analyzer/ingest/source/source.h"
#include "base/file.h"
#include "formats/folded/read.h"
#include "formats/pprof/read.h"
#include "profile/labels.h"

/* Whether its events are the kinds of span that were asked for. */
static bool has_spans(const struct profile *profile, const struct span_request *request)
{
	unsigned kinds = 0;

	VECTOR_EACH(event, &profile->events)
		kinds |= 1u << span_kind_of_event(profile_text(profile, event->name));
	return kinds == request->kinds;
}

static struct error *read_stored_profile(const struct load_request *request,
					 struct text_reader *text, struct profile *profile)
{
	const struct selection *selection = request->selection;
	struct input *input = text->input;

	if (!input->head_size)
		return error_new("is empty");
	if (pprof_recognises(input))
		TRY(pprof_read(input, request->detail, profile));
	else if (folded_recognises(input))
		TRY(folded_read(text, request->detail, request->jobs, profile));
	else
		return error_new(
			"is not a perf.data recording or a pprof profile, nor text such as "
			"folded stacks or that of perf script: byte %zu is a control character",
			first_low_byte(input->head, input->head_size));

	const char *option = selection->times.count  ? "--time"
			     : selection->cpus.count ? "--cpu"
						     : NULL;

	/* A baseline that was exported with the same option is weighed already. */
	if (request->timing == TIMING_SPANS && !has_spans(profile, &request->spans))
		option = "timing spans";
	else if (request->timing != TIMING_AS_RECORDED && request->timing != TIMING_SPANS &&
		 (profile->events.count != 1 ||
		  strcmp(profile_text(profile, profile->events.items[0].name),
			 waiting_event_name(request->timing)) != 0))
		option = request->timing == TIMING_WALL ? "--wall" : "--off-cpu";

	if (request->detail & DETAIL_BRANCHES)
		return error_new(
			"branches and addresses are needed, which only a perf.data recording has");
	if (option)
		return error_new("%s needs single samples, which only a perf.data recording has",
				 option);
	if ((selection->pids.count || selection->tids.count) && !(profile->detail & DETAIL_THREADS))
		return error_new("--pid and --tid need %s, which it lacks",
				 detail_name(DETAIL_THREADS));
	return NULL;
}

/* Any input but a recording. */
static struct error *read_other_input(const struct load_request *request, struct input *input,
				      const struct sample_sink *sink, struct profile *profile)
{
	AUTO(text_reader_free) struct text_reader text = { input };
	struct text_layout layout;
	bool is_script_text = false;

	if (!pprof_recognises(input) && looks_like_text(input->head, input->head_size))
		TRY(script_text_recognise(&text, &is_script_text, &layout));
	return is_script_text ? script_text_read(request, &text, &layout, sink, profile)
			      : read_stored_profile(request, &text, profile);
}

struct error *load_input(const struct load_request *request, const char *path,
			 const struct sample_sink *sink, struct profile *profile,
			 struct loaded *owner)
{
	AUTO_SOURCE struct source *source = NULL;
	AUTO(input_close) struct input input = { 0 };

	if (request->refuses_named_pipes && is_named_pipe(path))
		return error_new(
			"%s: is a named pipe, which --inputs and --keep-going do not wait for",
			path);
	TRY(source_open(path, request->symbols, &input, &source));

	const char *name = input.name;

	if (!perf_recognises(&input))
		return error_prefix(source_end_reading(source, read_other_input(request, &input,
										sink, profile)),
				    "%s", name);

	struct recording *recording = xcalloc(1, sizeof(*recording));
	struct load_request with_archive = *request;

	owner->has_recordings = true;
	VECTOR_PUSH(&owner->recordings, recording);
	recording->source = TAKE(source);
	with_archive.given_path = path;
	with_archive.symbols = &recording->source->symbols;

	struct error *error = collect_recording(&with_archive, recording->source->path, &input,
						sink, recording, profile);

	error = source_end_reading(recording->source, error);
	if (!request->keep_recordings)
		recording_free(owner->recordings.items[--owner->recordings.count]);
	return error_prefix(error, "%s", name);
}
