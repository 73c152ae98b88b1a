#include "analyzer/compare/runs.h"

#include <math.h>

#include <sys/stat.h>

#include "analyzer/compare/labelled_runs.h"
#include "analyzer/compare/sample_weight.h"
#include "base/parallel.h"
#include "query/events.h"
#include "query/key_list.h"

struct run_source {
	struct run whole; /* its path and side */
	struct loaded loaded;
	run_list runs;
	struct error *error;
};
typedef VECTOR(struct run_source) run_sources;

struct loading {
	const struct runs_request *request;
	struct load_request each;
	struct run_source *inputs;
};

static void load_input(void *context, size_t index, UNUSED unsigned worker)
{
	const struct loading *loading = context;
	const struct selection *selection = loading->each.selection;
	const condition_list *tests = loading->request->side_tests;
	struct run_source *input = &loading->inputs[index];
	struct loaded *loaded = &input->loaded;

	input->error = load_profile(&loading->each, &input->whole.path, 1, loaded);
	if (input->error && loading->request->load.on_bad_input != BAD_INPUT_FAILS) {
		loaded_leave_out(loaded, 0, TAKE(input->error));
		loaded->is_empty = false;
	} else if (!input->error && tests) {
		input->error =
			add_labelled_runs(&input->runs, input->whole.path, &loaded->profile, tests);
	} else if (!input->error) {
		if ((selection->conditions.count || selection->weight.kind) && loaded->has_samples)
			loaded->is_empty = false;
		VECTOR_PUSH(&input->runs, { input->whole.path, input->whole.side, loaded->profile,
					    .is_empty = loaded->is_empty });
		loaded->profile = (struct profile){ 0 };
	}
	if (input->runs.count)
		profile_free(&loaded->profile);
	else
		profile_clear_rows(&loaded->profile);
}

/* An input that the tests give to neither side is of no interest, unless it lacks something. */
static void inspect_input(const struct runs_request *request, const struct run_source *input)
{
	struct loaded shown = input->loaded;
	struct run file = input->whole;

	/* Problems are those of the whole file, so they go by its name and not by a run's. */
	if (input->runs.count) {
		shown.profile = input->runs.items[0].profile;
		file.side = input->runs.items[0].side;
	}
	if (input->runs.count || !shown.has_samples)
		request->inspect(request->context, &file, &shown);
}

/* Fails if every input of the side was left out. With tests, all inputs are of the base. */
static struct error *require_readable_input(const run_sources *inputs, enum side side,
					    const char *what)
{
	const struct profile *first = NULL;

	VECTOR_EACH(input, inputs) {
		if (input->whole.side != side)
			continue;
		if (!input->loaded.left_out)
			return NULL;
		first = first ?: &input->loaded.profile;
	}
	return first ? error_new("none of the %s can be read; %s", what,
				 profile_text(first, first->problems.items[0].text))
		     : NULL;
}

/* It is enough that one input has each key of a side's tests. */
static struct error *explain_empty_side(const run_sources *inputs, const condition_list *tests,
					enum side side)
{
	if (!tests)
		return require_readable_input(inputs, side,
					      side == SIDE_BASE ? "base runs" : "new runs");
	TRY(require_readable_input(inputs, SIDE_BASE, "inputs"));
	VECTOR_EACH(test, &tests[side]) {
		struct error *error = NULL;

		VECTOR_EACH(input, inputs) {
			error_free(error);
			error = key_check(&test->key,
					  input->runs.count ? &input->runs.items[0].profile
							    : &input->loaded.profile,
					  side == SIDE_BASE ? "--base-where" : "--new-where");
			if (!error)
				break;
		}
		TRY(error);
	}
	return error_new("no samples fit --%s-where", side == SIDE_BASE ? "base" : "new");
}

static struct error *gather_runs(struct runs *runs, const struct runs_request *request,
				 const run_sources *inputs)
{
	run_list all = { 0 };
	struct error *first = NULL;

	VECTOR_EACH(input, inputs) {
		if (first)
			error_free(input->error);
		else if (!(first = input->error))
			inspect_input(request, input);
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		VECTOR_EACH(input, inputs)
			VECTOR_EACH(run, &input->runs)
				if (run->side == side)
					VECTOR_PUSH(&all, *run);
		runs->of_side[side] = all.count - runs->count;
		runs->count = all.count;
		if (!first && !runs->of_side[side] &&
		    (request->side_tests || request->counts[side]))
			first = explain_empty_side(inputs, request->side_tests, side);
	}
	runs->items = all.items;
	return first;
}

static bool has_inlined_frames(const struct run_source *input)
{
	VECTOR_EACH(run, &input->runs)
		VECTOR_EACH(frame, &run->profile.frames)
			if (frame->flags & FRAME_INLINED)
				return true;
	return false;
}

/*
 * perf's text may lack inlined functions, and names those that it has in its own way. Beside other
 * inputs, the cost of each would seem to have moved.
 */
static bool inlines_differ(const run_sources *inputs)
{
	bool has_text = false, has_text_without = false, any_has = false, other_has = false;

	VECTOR_EACH(input, inputs) {
		if (input->error)
			return false;
		if (!input->runs.count)
			continue;

		const struct profile *profile = &input->runs.items[0].profile;
		bool is_text = profile_recorded(profile, RECORDED_AS_TEXT);
		bool has = has_inlined_frames(input);

		has_text |= is_text;
		has_text_without |= is_text && !has && profile->rows.count;
		any_has |= has;
		other_has |= has && !is_text;
	}
	return (has_text && other_has) || (has_text_without && any_has);
}

static void reload_without_inlines(void *context, size_t index, unsigned worker)
{
	struct loading *loading = context;
	struct run_source *input = &loading->inputs[index];
	const char *path = input->whole.path;
	struct stat status;

	if (!has_inlined_frames(input))
		return;
	if (!strcmp(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))) {
		input->error = error_new(
			"%s: its inlined functions cannot be compared with those in the text of "
			"perf script; give --no-inline",
			path);
		return;
	}
	loaded_free(&input->loaded);
	runs_free(&(struct runs){ input->runs.items, input->runs.count });
	input->runs = (run_list){ 0 };
	load_input(context, index, worker);
}

static struct error *load_all(struct runs *runs, const struct runs_request *request)
{
	AUTO_VECTOR run_sources inputs = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < request->counts[side]; i++)
			VECTOR_PUSH(&inputs, { { request->paths[side][i], side } });

	struct loading loading = { request, request_for_each(&request->load, inputs.count),
				   inputs.items };
	struct selection selection = *request->load.selection;

	/* A run without the event, or without some field, may merely differ from the others. */
	selection.events = (name_list){ 0 };
	selection.allows_missing_keys = true;
	loading.each.selection = &selection;
	loading.each.on_bad_input = BAD_INPUT_FAILS;
	loading.each.keeps_labels = request->side_tests;
	parallel_for(request->load.jobs, inputs.count, load_input, &loading);
	runs->omits_inlines = inlines_differ(&inputs);
	if (runs->omits_inlines) {
		loading.each.detail &= ~DETAIL_INLINES;
		parallel_for(request->load.jobs, inputs.count, reload_without_inlines, &loading);
	}

	struct error *error = gather_runs(runs, request, &inputs);

	VECTOR_EACH(input, &inputs) {
		loaded_free(&input->loaded);
		vector_free(&input->runs);
	}
	return error;
}

/* It is enough that one run has what the selection asks about. */
static struct error *check_selection(const struct runs *runs, const struct selection *selection)
{
	struct error *error = NULL;

	VECTOR_EACH(run, runs) {
		error_free(error);
		error = selection_check(selection, &run->profile);
		if (!error && selection->weight.kind && !run->profile.rows.count)
			error = key_check(&selection->weight, &run->profile, "--weight");
		if (!error)
			break;
	}
	return error;
}

/* Folded stacks, and pprof files made from them. */
static bool has_nameless_event(const struct profile *profile)
{
	const struct profile_event *event = profile->events.items;

	return profile->events.count == 1 && event->counts_unknown &&
	       !strcmp(profile_text(profile, event->name), "weight");
}

static string_id kind_named(const struct profile *profile, const char *wanted)
{
	string_id kind = 0;

	VECTOR_EACH(event, &profile->events)
		if (event_is_meant(profile, profile_text(profile, event->name), wanted) &&
		    (event->whole.samples || !is_event_glob(wanted)))
			kind = kind ?: event->kind;
	return kind;
}

/*
 * A glob adds up the tracepoints that it names. A run without the wanted event takes its own main
 * one, so that a message can name both.
 */
static void choose_events(struct run *run, const char *wanted, const struct load_request *request)
{
	const struct profile *profile = &run->profile;
	string_id named = wanted ? kind_named(profile, wanted) : 0;
	string_id kind = named ?: main_event_kind_for(profile, &request->attributes);
	bool adds_up =
		named && is_event_glob(wanted) && event_is_tracepoint(profile_text(profile, kind));

	run->is_compared = xcalloc(profile->events.count, sizeof(bool));
	VECTOR_EACH(event, &profile->events) {
		const char *name = profile_text(profile, event->name);

		if (event->kind != kind &&
		    !(adds_up && event_is_tracepoint(name) && event_is_named(name, wanted)))
			continue;
		run->is_compared[event - profile->events.items] = true;
		if (event->kind != kind)
			continue;
		run->unit = event->unit;
		run->decimals = event->decimals;
		run->has_only_weights |= event->counts_unknown;
	}
	VECTOR_EACH(row, &profile->rows) {
		run->cost += run->is_compared[row->event] ? (double)row->cost.period : 0;
		run->samples += run->is_compared[row->event] ? (double)row->cost.samples : 0;
	}
	/* Only its samples give a weighed event the name and unit of the field. */
	if (kind && !has_nameless_event(profile) &&
	    (run->samples > 0 || !request->selection->weight.kind))
		run->event = adds_up ? wanted : profile_text(profile, kind);
	run->scale = pow(10, -(double)run->decimals);
	run->has_only_weights &= run->cost > 0;
}

struct error *runs_load(struct runs *runs, const struct runs_request *request)
{
	const char *wanted = request->event;

	TRY(load_all(runs, request));
	TRY(check_selection(runs, request->load.selection));
	VECTOR_EACH(run, runs) {
		choose_events(run, wanted, &request->load);
		wanted = wanted ?: run->event;
		if (run->event && !runs->event &&
		    (run->event == wanted || event_is_named(run->event, wanted))) {
			runs->event = run->event;
			runs->unit = run->unit;
		}
		for (size_t i = 0; i < run->profile.events.count; i++)
			runs->has_other_events |=
				!run->is_compared[i] && run->profile.events.items[i].whole.samples;
	}
	VECTOR_EACH(run, runs)
		if (run->event && !runs->event)
			return error_new("no run has the event '%s'; %s has %s", wanted, run->path,
					 run->event);
	weigh_samples(runs, request->sample_weight);
	return NULL;
}

void runs_free(struct runs *runs)
{
	VECTOR_EACH(run, runs) {
		profile_free(&run->profile);
		free(run->is_compared);
		free(run->own_path);
	}
	free(runs->items);
	*runs = (struct runs){ 0 };
}

double side_mean(const struct runs *runs, const double *values, enum side side)
{
	return mean_of(values + (side == SIDE_NEW ? runs->of_side[SIDE_BASE] : 0),
		       runs->of_side[side]);
}

const struct run *run_with_other_event(const struct runs *runs)
{
	if (!runs->event)
		return NULL;

	AUTO_FREE char *first = event_quantity(runs->event);

	VECTOR_EACH(run, runs) {
		AUTO_FREE char *own = run->event ? event_quantity(run->event) : NULL;

		if (own && strcmp(own, first) != 0)
			return run;
	}
	return NULL;
}
