#include "formats/speedscope/write.h"

#include "base/escape.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "formats/flame/groups.h"
#include "profile/stack_path.h"
#include "query/functions.h"
#include "query/tracks.h"

enum {
	SAMPLES_PER_PART = 1024
};

/* A frame's index and a comma. It is quicker to copy the whole than `length` bytes. */
struct token {
	char text[15];
	uint8_t length;
};

/* One of speedscope's profiles: a track, or all the tracks of an event. */
struct series {
	uint64_t start; /* the samples of all earlier series */
	uint32_t event;
	const struct track *track; /* or NULL */
	const struct track_sample *samples;
	size_t count;
	uint64_t period;
	const string_id *groups; /* or NULL; by sample, the frame above its stack or 0 */
};

struct speedscope {
	const struct profile *profile;
	const struct speedscope_options *options;
	struct tracks tracks;
	struct flame_groups groups;
	/* The stacks of each event and group, summed: several threads have no one order in time. */
	VECTOR(struct track_sample) sums;
	VECTOR(string_id) groups_of_sums;
	VECTOR(struct series) series;
	size_t sample_count;  /* of all series */
	struct token *tokens; /* by frame, and then by group */
};

static void speedscope_free(struct speedscope *writer)
{
	tracks_free(&writer->tracks);
	flame_groups_free(&writer->groups);
	vector_free(&writer->sums);
	vector_free(&writer->groups_of_sums);
	vector_free(&writer->series);
	free(writer->tokens);
}

/* Adds the series with all of an event's samples. There is room in `sums` for all the rows. */
static void add_whole(struct speedscope *writer, uint32_t event)
{
	AUTO_CALL_TREE struct call_tree tree = { writer->profile };
	struct series whole = { .event = event,
				.samples = writer->sums.items + writer->sums.count,
				.groups = writer->groups_of_sums.items + writer->sums.count };

	VECTOR_EACH(row, &writer->profile->rows)
		if (row->event == event)
			call_tree_add(&tree, writer->groups.of_thread[row->thread], row->stack,
				      row->cost);
	call_tree_seal(&tree);
	for (; whole.count + 1 < tree.entries.count; whole.count++) {
		const struct tree_entry *entry = &tree.entries.items[whole.count];

		VECTOR_PUSH(&writer->sums, { 0, entry_cost(entry).period, entry_stack(entry) });
		VECTOR_PUSH(&writer->groups_of_sums, entry_context(entry));
	}
	whole.period = VECTOR_LAST(&tree.entries).before.period;
	VECTOR_PUSH(&writer->series, whole);
}

/* For each event the whole, unless one track is that, and then its tracks. */
static void list_series(struct speedscope *writer)
{
	const struct track *tracks = writer->tracks.list.items;
	size_t count = writer->tracks.list.count;

	VECTOR_RESERVE(&writer->sums, writer->profile->rows.count);
	VECTOR_RESERVE(&writer->groups_of_sums, writer->profile->rows.count);
	for (size_t i = 0; i < count; i++) {
		uint32_t event = tracks[i].event;

		if ((!i || tracks[i - 1].event != event) && i + 1 < count &&
		    tracks[i + 1].event == event)
			add_whole(writer, event);
		VECTOR_PUSH(&writer->series, { .event = event,
					       &tracks[i],
					       writer->tracks.samples + tracks[i].first,
					       tracks[i].count,
					       tracks[i].period });
	}
	VECTOR_EACH(series, &writer->series) {
		series->start = writer->sample_count;
		writer->sample_count += series->count;
	}
}

static struct token token_for(size_t index, struct output *number)
{
	struct token token = { 0 };

	number->size = 0;
	output_unsigned(number, index);
	output_char(number, ',');
	token.length = (uint8_t)number->size;
	memcpy(token.text, number->bytes, number->size);
	return token;
}

static void write_frames(struct output *out, struct speedscope *writer)
{
	const struct profile *profile = writer->profile;
	AUTO(function_table_free) struct function_table functions;
	AUTO_OUTPUT struct output number = { 0 };
	size_t groups = string_pool_count(&writer->groups.labels);

	function_table_init(&functions, profile);
	for (size_t i = 0; i < functions.list.count; i++) {
		output_text(out, i ? ",\n{\"name\":" : "\n{\"name\":");
		escape_json(out, function_table_label(&functions, i));
		if (functions.list.items[i].binary) {
			output_text(out, ",\"file\":");
			escape_json(out, binary_label(profile, functions.list.items[i].binary));
		}
		output_char(out, '}');
	}
	writer->tokens = xcalloc(profile->frames.count + groups, sizeof(*writer->tokens));
	for (size_t i = 0; i < profile->frames.count; i++)
		writer->tokens[i] = token_for(functions.of_frame[i], &number);
	for (string_id group = 1; group < groups && writer->sums.count; group++) {
		output_text(out, ",\n{\"name\":");
		escape_json(out, string_pool_text(&writer->groups.labels, group));
		output_char(out, '}');
		writer->tokens[profile->frames.count + group] =
			token_for(functions.list.count + group - 1, &number);
	}
}

static void write_series_name(struct output *out, const struct speedscope *writer,
			      const struct series *series)
{
	const struct profile *profile = writer->profile;
	struct profile_thread thread =
		series->track ? series->track->thread : (struct profile_thread){ 0 };
	AUTO_OUTPUT struct output name = { 0 };

	output_text(&name, thread.comm ? profile_text(profile, thread.comm) : "all");
	if (thread.comm && profile->detail & DETAIL_THREADS && !thread.group) {
		output_format(&name, " %d", thread.pid);
		if (writer->options->grouping == GROUP_BY_TID)
			output_format(&name, "/%d", thread.tid);
	}
	if (profile->events.count > 1)
		output_format(&name, " (%s)",
			      profile_text(profile, profile->events.items[series->event].name));
	escape_json(out, output_string(&name));
}

static void begin_series(struct output *out, const struct speedscope *writer,
			 const struct series *series)
{
	const struct profile_event *event = &writer->profile->events.items[series->event];

	output_text(out, series == writer->series.items ? "\n" : ",\n");
	output_text(out, "{\"type\":\"sampled\",\"name\":");
	write_series_name(out, writer, series);
	output_format(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
		      event->unit == UNIT_COUNT ? "none" : unit_names[event->unit]);
	output_decimal(out, series->period, event->decimals);
	output_text(out, ",\"weights\":[");
	for (size_t i = 0; i < series->count; i++) {
		if (i)
			output_char(out, ',');
		output_decimal(out, series->samples[i].period, event->decimals);
	}
	output_text(out, "],\"samples\":[");
}

/* The text of the last stack. The next mostly begins with the same frames, which are kept. */
struct line {
	struct output text;
	stack_path path;
	VECTOR(size_t) ends; /* of each frame in `text` */
};

static void line_free(struct line *line)
{
	output_free(&line->text);
	vector_free(&line->path);
	vector_free(&line->ends);
}

static void change_line(struct line *line, const struct speedscope *writer, stack_id stack)
{
	const stack_table *stacks = &writer->profile->stacks;

	line->ends.count = stack_path_move(&line->path, stacks, stack);
	line->text.size = line->ends.count ? VECTOR_LAST(&line->ends) : 0;
	for (size_t i = line->ends.count; i < line->path.count; i++) {
		const struct token *token =
			&writer->tokens[stacks->items[line->path.items[i]].frame];

		memcpy(output_reserve(&line->text, sizeof(*token)), token, sizeof(*token));
		line->text.size += token->length;
		VECTOR_PUSH(&line->ends, line->text.size);
	}
}

static void write_stack(struct output *out, const struct speedscope *writer, string_id group,
			stack_id stack, struct line *line)
{
	const struct token *root = &writer->tokens[writer->profile->frames.count + group];

	change_line(line, writer, stack);
	output_char(out, '[');
	output_bytes(out, root->text, root->length);
	output_bytes(out, line->text.bytes, line->text.size - 1);
	output_char(out, ']');
}

/* A part may span many short series. */
static void write_part(void *context, size_t part, UNUSED unsigned worker, struct output *out)
{
	const struct speedscope *writer = context;
	size_t first = part * SAMPLES_PER_PART,
	       end = MIN(first + SAMPLES_PER_PART, writer->sample_count);
	const struct series *series = VECTOR_FLOOR(&writer->series, first);
	AUTO(line_free) struct line line = { 0 };

	for (size_t at = first; at < end; at++) {
		size_t i = at - series->start;

		if (i)
			output_char(out, ',');
		else
			begin_series(out, writer, series);
		write_stack(out, writer, series->groups ? series->groups[i] : 0,
			    series->samples[i].stack, &line);
		if (i + 1 == series->count) {
			output_text(out, "]}");
			series++;
		}
	}
}

static size_t first_series_of(const struct speedscope *writer, uint32_t event)
{
	for (size_t i = 0; i < writer->series.count; i++)
		if (writer->series.items[i].event == event)
			return i;
	return 0;
}

void speedscope_write(struct output *out, const struct profile *profile,
		      const struct speedscope_options *options)
{
	AUTO(speedscope_free) struct speedscope writer = { profile, options };

	tracks_init(&writer.tracks, profile, options->grouping);
	flame_groups_init(&writer.groups, profile, options->roots);
	list_series(&writer);
	output_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
			 "\"exporter\":\"perfmill@" PERFMILL_VERSION "\",\"name\":");
	escape_json(out, options->title);
	output_format(out, ",\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[",
		      first_series_of(&writer, options->event));
	write_frames(out, &writer);
	output_text(out, "]},\"profiles\":[");
	parallel_output(out, options->jobs, howmany(writer.sample_count, SAMPLES_PER_PART),
			write_part, &writer);
	output_text(out, "]}\n");
}
