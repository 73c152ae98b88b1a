#include "analyzer/ingest/load/load.h"

#include "analyzer/ingest/health/health.h"
#include "analyzer/ingest/load/merge.h"
#include "analyzer/ingest/load/merge_problems.h"
#include "analyzer/ingest/load/one_input.h"
#include "analyzer/ingest/load/weigh.h"
#include "base/parallel.h"
#include "profile/anonymize.h"
#include "profile/check.h"
#include "profile/labels.h"
#include "query/events.h"
#include "query/name_pattern.h"
#include "query/view.h"

/* Detail that is of use only if every input has it. */
enum {
	DETAIL_OF_ALL = DETAIL_THREADS | DETAIL_CPUS | DETAIL_TIMES | DETAIL_FIELDS
};

struct loading {
	struct load_request each; /* for one input */
	const char *const *paths;
	struct loaded *loaded;
	unsigned detail_of_all, detail_of_any;
	bool is_single, is_one_of_few;
	struct string_pool event_names;
	struct anonymizer anonymizer;
	struct error *error;

	/* Inputs are read at once but merged in turn, so that timing cannot change the result. */
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t turn;
};

struct load_request request_for_each(const struct load_request *request, size_t count)
{
	struct load_request each = *request;

	/* One line cannot show the progress of several. */
	if (count > 1 && each.jobs > 1)
		each.progress = NULL;
	return each;
}

static struct loading loading_for(const struct load_request *request, const char *const *paths,
				  size_t count, struct loaded *loaded)
{
	struct loading loading = { request_for_each(request, count),
				   paths,
				   loaded,
				   ~0u,
				   .is_single = count == 1,
				   .is_one_of_few = count <= 3,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .turn_changed = PTHREAD_COND_INITIALIZER };

	*loaded = (struct loaded){ 0 };
	profile_init(&loaded->profile, loading.each.detail);
	return loading;
}

static void note_input(struct loading *loading, const struct profile *profile)
{
	const struct load_request *request = &loading->each;
	bool is_narrowed = request->selection->times.count || request->selection->cpus.count ||
			   request->timing != TIMING_AS_RECORDED;

	anonymizer_add_host(&loading->anonymizer, profile_text(profile, profile->origin.host));
	loading->detail_of_all &= profile->detail;
	loading->detail_of_any |= profile->detail;
	loading->loaded->has_samples |=
		profile->rows.count || (is_narrowed && profile->origin.sample_records);
	VECTOR_EACH(event, &profile->events) {
		/* A listing has let go of its samples by now. */
		loading->loaded->has_samples |= event->whole.samples > 0;
		string_pool_add(&loading->event_names, profile_text(profile, event->name));
	}
}

static struct error *check_event_names(const struct loading *loading)
{
	VECTOR_EACH(wanted, &loading->each.selection->events) {
		AUTO_OUTPUT struct output names = { 0 };
		bool found = false;

		VECTOR_EACH(name, &loading->event_names.strings) {
			found |= event_is_named(name->text, *wanted);
			if (names.size < 400)
				output_format(&names, "%s%s", names.size ? ", " : "", name->text);
		}
		if (!found)
			return error_new("no event is named '%s'; there %s: %s", *wanted,
					 loading->event_names.strings.count == 1 ? "is" : "are",
					 output_string(&names));
	}
	return NULL;
}

/* Refusing this once spares every later sum a check. */
static struct error *refuse_overflow(const struct profile *profile, const char *name)
{
	struct cost wholes = { 0 }, rows = { 0 };

	VECTOR_EACH(event, &profile->events)
		cost_add(&wholes, event->whole);
	VECTOR_EACH(row, &profile->rows)
		cost_add(&rows, row->cost);
	if (MAX(MAX(wholes.period, rows.period), MAX(wholes.samples, rows.samples)) > LARGEST_TOTAL)
		return error_new(
			"%s: the samples weigh more than 2^63 in all, which cannot be summed",
			name);
	return NULL;
}

/* Tracepoints are added up where a glob chose them, or where they can still be told apart. */
static const char *common_kind(const struct selection *selection)
{
	VECTOR_EACH(wanted, &selection->events)
		if (is_event_glob(*wanted))
			return selection->events.count == 1 ? *wanted : "tracepoints";
	return selection->group_by.kind && key_is(&selection->group_by, "event") ? "tracepoints"
										 : NULL;
}

static struct error *end_loading(struct loading *loading)
{
	struct profile *profile = &loading->loaded->profile;
	struct error *error = loading->error ?: check_event_names(loading);

	if (!error && loading->each.anonymize)
		profile_anonymize(profile, &loading->anonymizer, &loading->loaded->paths);
	else if (!error && loading->turn > 1)
		profile_join_anonymized(profile, &loading->anonymizer, &loading->loaded->paths);
	anonymizer_free(&loading->anonymizer);
	string_pool_free(&loading->event_names);
	TRY(error);
	profile->detail &= (loading->detail_of_all & DETAIL_OF_ALL) |
			   (loading->detail_of_any & ~DETAIL_OF_ALL);
	if (!(profile->detail & DETAIL_TIMES))
		profile_clear_samples(profile);
	if (!loading->is_single)
		merge_finish(profile);
	if (profile->events.count || !loading->loaded->left_out)
		TRY(selection_check(loading->each.selection, profile));
	if (loading->each.commit)
		profile->origin.commit = profile_add_string(profile, loading->each.commit);
	name_event_kinds(profile, common_kind(loading->each.selection));
	if (loading->each.condense)
		loading->each.condense(profile);
	profile_finish(profile);
	return loading->each.checks_invariants ? profile_check(profile) : NULL;
}

/* Points `view` at the selected part of an input, or of a window of one, that is not finished. */
static struct error *select_from(struct profile *profile, struct view *view)
{
	if (view->selection->weight.kind)
		TRY(weigh_by_key(profile, &view->selection->weight,
				 view->selection->allows_missing_keys));
	if (view->selection->hide.count)
		profile_add_marker(profile, HIDDEN_LABEL);
	view->base = profile;
	view_update(view);
	return NULL;
}

/* A recording or its text, and not a stored profile. */
static bool is_recorded(const struct loaded *input)
{
	return input->has_recordings || profile_recorded(&input->profile, RECORDED_AS_TEXT);
}

static void add_input(struct loading *loading, struct loaded *input, const struct view *view)
{
	static const name_list no_keys;
	const struct load_request *request = &loading->each;
	const struct key *group_by = &request->selection->group_by;
	struct loaded *loaded = loading->loaded;
	struct merge_options options = {
		is_recorded(input) && !request->keeps_attributes,
		group_by->kind ? group_by : NULL,
		request->keeps_labels	    ? NULL
		: request->keeps_attributes ? &request->attributes
					    : &no_keys,
		loading->is_one_of_few,
	};

	note_input(loading, &input->profile);
	loaded->left_out += input->left_out;
	if (!view->profile.rows.count && request->selection->symbols.count && !loaded->nearest_name)
		loaded->nearest_name = nearest_function_name(&input->profile,
							     request->selection->symbols.items[0]);
	VECTOR_EACH(recording, &input->recordings) {
		if (!loading->is_single)
			symbolizer_close_files((*recording)->symbolizer);
		VECTOR_PUSH(&loaded->recordings, *recording);
	}
	input->recordings.count = 0;
	if (loading->is_single && view_is_whole(view) && !options.group_by &&
	    !(input->profile.detail & ~request->detail)) {
		profile_free(&loaded->profile);
		loaded->profile = input->profile;
		input->profile = (struct profile){ 0 };
	} else {
		merge_profile(&loaded->profile, &view->profile, options);
	}
}

static bool has_failed(struct loading *loading)
{
	LOCK_SCOPE(&loading->lock);
	return loading->error;
}

static struct error *suggest_keeping_going(struct error *error)
{
	AUTO_FREE char *cause = error->message;

	error->message = xasprintf("%s; --keep-going leaves such inputs out", cause);
	return error;
}

static struct error *load_and_select(const struct load_request *request, const char *path,
				     struct loaded *input, struct view *view)
{
	TRY(load_input(request, path, NULL, &input->profile, input));
	label_rows(&input->profile, request->labels, path);
	if (is_recorded(input))
		TRY(error_prefix(refuse_hidden_fields(&input->profile), "%s", path));
	TRY(error_prefix(select_from(&input->profile, view), "%s", path));
	measure_problems(&view->profile);
	return refuse_overflow(&view->profile, path);
}

static void load_in_turn(void *context, size_t index, UNUSED unsigned worker)
{
	struct loading *loading = context;
	AUTO_LOADED struct loaded input = { 0 };
	AUTO_VIEW struct view view = { .selection = loading->each.selection };
	const char *path = loading->paths[index];
	struct error *error = NULL;

	if (!has_failed(loading))
		error = load_and_select(&loading->each, path, &input, &view);
	if (error && loading->each.on_bad_input != BAD_INPUT_FAILS) {
		loaded_leave_out(&input, loading->each.detail & DETAIL_OF_ALL, TAKE(error));
		view.profile = input.profile;
		profile_free(&view.own);
	}

	LOCK_SCOPE(&loading->lock);
	while (loading->turn != index)
		pthread_cond_wait(&loading->turn_changed, &loading->lock);
	if (loading->error)
		error_free(error);
	else if (error)
		loading->error = loading->is_single ? error : suggest_keeping_going(error);
	else
		add_input(loading, &input, &view);
	loading->turn++;
	pthread_cond_broadcast(&loading->turn_changed);
}

struct error *load_profile(const struct load_request *request, const char *const *paths,
			   size_t count, struct loaded *loaded)
{
	struct loading loading = loading_for(request, paths, count, loaded);

	parallel_for(request->jobs, count, load_in_turn, &loading);
	loaded->is_empty = !loaded->profile.rows.count;
	if (loaded->left_out == count && request->on_bad_input == BAD_INPUT_FAILS_IF_ALL_DO)
		loading.error = error_new(
			"no input can be read; %s",
			profile_text(&loaded->profile, loaded->profile.problems.items[0].text));
	if (!loading.error && count > 1)
		loading.error = refuse_overflow(&loaded->profile, "the inputs");
	return end_loading(&loading);
}

/* Stands between a recording and the sink, and applies the selection. */
struct relay {
	const struct sample_sink *sink;
	struct profile *window;
	struct view view;
	const struct input_labels *labels;
	const char *path;
	const struct loaded *loaded;
	struct error *error;
	bool has_run, has_passed_samples;
};

static bool relay_window(void *context, UNUSED const struct profile *window)
{
	struct relay *relay = context;

	relay->has_run = true;
	label_rows(relay->window, relay->labels, relay->path);
	/* Until the first sample, a pipe may not have told of all its events. */
	if (!relay->window->samples.count)
		return relay->sink->take(relay->sink->context, relay->window);
	relay->error = refuse_hidden_fields(relay->window) ?: selection_check(relay->view.selection, relay->window)
			       ?: select_from(relay->window, &relay->view);
	if (relay->error)
		return false;
	relay->has_passed_samples |= relay->view.profile.samples.count > 0;
	return relay->sink->take(relay->sink->context, &relay->view.profile);
}

static bool relay_finish(void *context)
{
	const struct relay *relay = context;

	/* This runs while the next window is being read. */
	if (relay->window->samples.count)
		VECTOR_EACH(recording, &relay->loaded->recordings)
			health_add_window(*recording, &relay->view.profile);
	return relay->sink->finish(relay->sink->context);
}

static struct error *require_samples(const struct profile *profile)
{
	if (!(profile->detail & DETAIL_TIMES))
		return error_new(
			"single samples are needed, with their times, which only a perf.data recording or its text has;"
			" pprof profiles and folded stacks hold sums");
	return NULL;
}

struct error *stream_samples(const struct load_request *request, const char *const *paths,
			     size_t count, const struct sample_sink *sink, struct loaded *loaded)
{
	/* The first sample of the last input may be the earliest. */
	if (count != 1) {
		TRY(load_profile(request, paths, count, loaded));
		TRY(require_samples(&loaded->profile));
		if (sink->take(sink->context, &loaded->profile))
			sink->finish(sink->context);
		return NULL;
	}

	struct loading loading = loading_for(request, paths, count, loaded);
	AUTO_PROFILE struct profile whole = { 0 };
	struct relay relay = {
		sink, &whole, { .selection = request->selection }, request->labels, paths[0], loaded
	};

	loading.error = load_input(&loading.each, paths[0],
				   &(struct sample_sink){ relay_window, relay_finish, &relay },
				   &whole, loaded);
	if (loading.error)
		error_free(relay.error);
	else
		loading.error = error_prefix(relay.error, "%s", paths[0]);
	if (!loading.error && !relay.has_run)
		loading.error = error_prefix(require_samples(&whole), "%s", paths[0]);
	if (!loading.error) {
		note_input(&loading, &whole);
		profile_clear_rows(&whole);
		relay.view.base = &whole;
		view_update(&relay.view);
		merge_profile(&loaded->profile, &relay.view.profile, (struct merge_options){ 0 });
		loaded->is_empty = !relay.has_passed_samples;
	}
	view_free(&relay.view);
	return end_loading(&loading);
}
