#include "base/escape.h"
#include "base/parallel.h"
#include "formats/script/layout.h"
#include "formats/script/like_perf.h"
#include "profile/labels.h"

enum {
	BYTES_PER_PART = 256 << 10, /* which stay in the cache until they are written */
	BYTES_BESIDE_FRAMES = 128,
	SAMPLES_TO_MEASURE = 64,
	GROUP_SIZE = 128,
};

typedef VECTOR(const struct piece *) frame_list;

struct window {
	const struct script *script;
	const struct profile *profile;
	size_t part_size;
	frame_list frames[PARALLEL_MOST_JOBS]; /* each worker's scratch */
};

static size_t find_style(struct script *script, const struct profile *profile,
			 const struct profile_event *event)
{
	bool chains = event->recorded & RECORDED_CHAIN && !script->options.hide_callers;
	struct script_style style = { field_choice_for(&script->options.fields, profile, event,
						       chains),
				      chains, event->recorded & RECORDED_USER_STACK,
				      script->options.full_paths, script->options.all_inlines };

	if (script->options.csv)
		style = (struct script_style){ ~0u, true };
	for (size_t i = 0; i < script->styles.count; i++)
		if (script->styles.items[i].fields == style.fields &&
		    script->styles.items[i].chains == style.chains &&
		    script->styles.items[i].unwound == style.unwound)
			return i;
	VECTOR_PUSH(&script->styles, style);
	return script->styles.count - 1;
}

/* What has been rendered since `start`. */
static struct piece piece_from(const struct script *script, size_t start)
{
	return (struct piece){ start, script->pieces.size - start };
}

static bool shows_payloads(const struct script *script, const struct styled_event *event)
{
	return event->recorded & RECORDED_TRACEPOINT &&
	       script->styles.items[event->style].fields & FIELD_TRACE;
}

/* A pipe may bring more events at any time. */
static void add_new_events(struct script *script, const struct profile *profile)
{
	for (uint32_t i = (uint32_t)script->events.count; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		size_t style = find_style(script, profile, event), start = script->pieces.size;

		script->layout->render_event(&script->pieces, profile, i);
		VECTOR_PUSH(&script->events, { event->recorded, style, piece_from(script, start) });
		if (script->payloads)
			payloads_add_event(script->payloads, profile,
					   shows_payloads(script, &VECTOR_LAST(&script->events)));
	}
}

struct script *script_create(const struct script_options *options, struct kernel_namer namer)
{
	struct script *script = xcalloc(1, sizeof(*script));

	script->options = *options;
	script->layout = options->csv ? &csv_layout : &text_layout;
	script->payloads = payloads_create(options->csv ? csv_columns : NULL, namer, options->jobs);
	return script;
}

void script_fork_early(struct script *script)
{
	if (field_choice_may_show(&script->options.fields, FIELD_TRACE))
		error_free(payloads_start(script->payloads));
}

struct error *script_begin(struct script *script, const struct profile *profile)
{
	bool has_payloads = false;

	TRY(field_choice_check(&script->options.fields, profile));
	add_new_events(script, profile);
	script->labels = profile_label_names(profile);
	VECTOR_EACH(event, &script->events) {
		script->recorded |= event->recorded;
		has_payloads |= shows_payloads(script, event);
	}
	if (has_payloads)
		return payloads_start(script->payloads);
	payloads_destroy(TAKE(script->payloads));
	return NULL;
}

void script_write_header(const struct script *script, struct output *out)
{
	if (script->options.csv)
		csv_write_header(out, script);
}

void script_destroy(struct script *script)
{
	if (!script)
		return;
	VECTOR_EACH(style, &script->styles) {
		vector_free(&style->threads);
		vector_free(&style->frames);
		vector_free(&style->leaves);
	}
	vector_free(&script->styles);
	vector_free(&script->events);
	string_pool_free(&script->labels);
	output_free(&script->pieces);
	vector_free(&script->names);
	output_free(&script->name_text);
	side_records_free(&script->side_records);
	output_free(&script->side_text);
	vector_free(&script->side_ends);
	payloads_destroy(script->payloads);
	free(script);
}

static void render_new_names(struct script *script, const struct profile *profile)
{
	enum script_names names = script->options.names;
	struct output *text = &script->name_text;

	for (function_id i = (function_id)script->names.count; i < profile->functions.count; i++) {
		size_t start = text->size;

		if (names == NAMES_OWN)
			escape_plain(text, function_label(profile, i));
		else
			write_name_like_perf(text, profile, i, names == NAMES_OF_PERF);
		VECTOR_PUSH(&script->names, { start, text->size - start });
	}
}

static void render_new_pieces(struct script *script, struct script_style *style,
			      const struct profile *profile)
{
	while (style->threads.count < profile->threads.count) {
		size_t start = script->pieces.size;

		script->layout->render_thread(&script->pieces, style, profile,
					      &profile->threads.items[style->threads.count]);
		VECTOR_PUSH(&style->threads, piece_from(script, start));
	}
	while (style->frames.count < profile->frames.count) {
		size_t start = script->pieces.size;

		script->layout->render_frame(&script->pieces, script, style, profile,
					     &profile->frames.items[style->frames.count]);
		VECTOR_PUSH(&style->frames, piece_from(script, start));
	}
	while (script->layout->render_leaf && style->leaves.count < profile->frames.count) {
		size_t start = script->pieces.size;

		script->layout->render_leaf(&script->pieces, profile,
					    &profile->frames.items[style->leaves.count]);
		VECTOR_PUSH(&style->leaves, piece_from(script, start));
	}
}

static struct script_sample sample_at(const struct window *window, size_t index)
{
	static const struct profile_fields no_fields = { .cpu = NO_CPU };
	const struct profile *profile = window->profile;
	struct script_sample sample = { profile, &profile->samples.items[index] };

	sample.row = &profile->rows.items[sample.single->row];
	sample.fields =
		profile->fields.count ? &profile->fields.items[sample.single->fields] : &no_fields;
	sample.event = &window->script->events.items[sample.row->event];
	sample.style = &window->script->styles.items[sample.event->style];
	return sample;
}

static uint64_t time_shown(const struct window *window, size_t index)
{
	const struct script *script = window->script;
	const struct profile_sample *sample = &window->profile->samples.items[index];
	uint64_t start = script->options.since_first ? script->first_time : 0;

	if (script->options.since_previous)
		start = index ? sample[-1].time : script->last_time;
	return sample->time - MIN(start, sample->time);
}

static void add_frames(frame_list *frames, struct script_sample *sample)
{
	const struct profile_stack *stacks = sample->profile->stacks.items;
	const struct piece *of_frame = sample->style->frames.items;
	const bool chains = sample->style->chains;
	size_t before = frames->count;
	stack_id stack = sample->row->stack;

	do {
		const struct piece *piece = &of_frame[stacks[stack].frame];

		__builtin_prefetch(piece);
		VECTOR_PUSH(frames, piece);
	} while (chains && (stack = stacks[stack].caller));
	sample->depth = frames->count - before;
}

static void write_side_text(struct output *out, const struct script *script, size_t sample)
{
	size_t start = sample ? script->side_ends.items[sample - 1] : 0;

	output_bytes(out, script->side_text.bytes + start, script->side_ends.items[sample] - start);
}

/* Each step is taken for all the samples before the next, so that its cache misses overlap. */
static void write_group(struct output *out, const struct window *window, size_t first, size_t count,
			frame_list *frames)
{
	const struct profile *profile = window->profile;
	struct script_sample samples[GROUP_SIZE];

	for (size_t i = first + count; i < MIN(first + 2 * count, profile->samples.count); i++) {
		__builtin_prefetch(&profile->rows.items[profile->samples.items[i].row]);
		if (profile->fields.count)
			__builtin_prefetch(
				&profile->fields.items[profile->samples.items[i].fields]);
	}
	for (size_t i = 0; i < count; i++) {
		samples[i] = sample_at(window, first + i);
		samples[i].time = time_shown(window, first + i);

		const struct profile_stack *leaf = &profile->stacks.items[samples[i].row->stack];

		__builtin_prefetch(leaf);
		__builtin_prefetch(&profile->stacks.items[leaf->caller]);
	}
	frames->count = 0;
	for (size_t i = 0; i < count; i++)
		add_frames(frames, &samples[i]);
	for (size_t i = 0; i < PIECES_AHEAD; i++)
		VECTOR_PUSH(frames, frames->items[0]);
	for (size_t i = 0, used = 0; i < count; used += samples[i++].depth) {
		samples[i].frames = frames->items + used;
		if (UNLIKELY(window->script->side_text.size))
			write_side_text(out, window->script, first + i);
		window->script->layout->write_sample(out, window->script, &samples[i]);
	}
}

static void write_part(void *context, size_t part, unsigned worker, struct output *out)
{
	struct window *window = context;
	size_t end = MIN((part + 1) * window->part_size, window->profile->samples.count);
	frame_list frames = window->frames[worker];

	for (size_t i = part * window->part_size; i < end; i += GROUP_SIZE)
		write_group(out, window, i, MIN(end - i, GROUP_SIZE), &frames);
	window->frames[worker] = frames;
}

void script_take_record(struct script *script, const struct perf_record *record)
{
	side_records_add(&script->side_records, script->options.records, record);
}

static void write_side_lines(struct script *script, struct output *out, uint64_t until)
{
	for (struct side_line line; side_records_next(&script->side_records, until, &line);)
		write_side_line(out, script, &line);
}

void script_end(struct script *script, struct output *out)
{
	side_records_sort(&script->side_records);
	write_side_lines(script, out, UINT64_MAX);
}

struct error *script_prepare(struct script *script, const struct profile *profile)
{
	add_new_events(script, profile);
	script->side_text.size = script->side_ends.count = 0;
	side_records_sort(&script->side_records);
	for (size_t i = 0; script->side_records.queue.count && i < profile->samples.count; i++) {
		write_side_lines(script, &script->side_text, profile->samples.items[i].time);
		VECTOR_PUSH(&script->side_ends, script->side_text.size);
	}
	return script->payloads ? payloads_prepare(script->payloads, profile) : NULL;
}

/* Stacks differ a hundredfold in the size of their text, so some samples are measured. */
static size_t samples_per_part(const struct window *window)
{
	size_t count = window->profile->samples.count, bytes = 0;
	AUTO_VECTOR frame_list frames = { 0 };

	for (size_t i = 0; i < SAMPLES_TO_MEASURE; i++) {
		struct script_sample sample = sample_at(window, count * i / SAMPLES_TO_MEASURE);

		frames.count = 0;
		add_frames(&frames, &sample);
		sample.frames = frames.items;
		bytes += BYTES_BESIDE_FRAMES + frames_size(&sample);
	}
	return MAX((size_t)BYTES_PER_PART * SAMPLES_TO_MEASURE / bytes, 1);
}

void script_write(struct script *script, struct output *out, const struct profile *profile)
{
	struct window window = { script, profile };

	if (!script->options.csv)
		render_new_names(script, profile);
	for (size_t i = 0; i < script->styles.count; i++)
		render_new_pieces(script, &script->styles.items[i], profile);
	window.part_size = samples_per_part(&window);
	memset(output_reserve(&script->pieces, PIECE_SLACK), 0, PIECE_SLACK);
	if (!script->has_begun)
		script->first_time = script->last_time = profile->samples.items[0].time;
	script->has_begun = true;
	parallel_output(out, script->options.jobs,
			howmany(profile->samples.count, window.part_size), write_part, &window);
	for (size_t i = 0; i < script->options.jobs; i++)
		vector_free(&window.frames[i]);
	script->last_time = VECTOR_LAST(&profile->samples).time;
}
