#include "analyzer/ingest/load/fetch.h"

#include <unistd.h>

#include "analyzer/ingest/health/assessment.h"
#include "analyzer/ingest/load/load.h"
#include "base/parallel.h"
#include "query/costs.h"
#include "symbols/find/debuginfod.h"

enum {
	/* What shares depend on. The rest would only slow the survey. */
	SURVEYED_DETAIL = DETAIL_STACKS | DETAIL_THREADS | DETAIL_CPUS | DETAIL_BRANCHES |
			  DETAIL_BLOCKS | DETAIL_LATENCIES,
	DETAIL_FROM_DEBUG_FILES = DETAIL_INLINES | DETAIL_LINES | DETAIL_ADDRESSES
};

struct survey {
	struct load_request request;
	bool needs_more_than_names;
	const char *const *paths;
	bool *is_complete; /* by input: it waits for no file */
};

/* A filter on functions would drop the very samples whose names are still to come. */
static struct selection without_functions(const struct selection *selection)
{
	return (struct selection){
		.cpus = selection->cpus,
		.times = selection->times,
		.events = selection->events,
		.comms = selection->comms,
		.pids = selection->pids,
		.tids = selection->tids,
		.dsos = selection->dsos,
		.levels = selection->levels,
		.weight = selection->weight,
		.allows_missing_keys = true,
	};
}

static bool is_notable(uint64_t part, uint64_t whole)
{
	return part && (double)part >= NOTABLE_SHARE * (double)whole;
}

/* Returns whether any binary waits for a file. */
static bool want_files(const struct survey *survey, const struct loaded *loaded)
{
	const struct profile *profile = &loaded->profile;
	AUTO_FREE struct binary **binaries = loaded_binaries(loaded);
	AUTO_FREE uint32_t *binary_of = xcalloc(profile->frames.count, sizeof(*binary_of));
	AUTO_CALL_TREE struct call_tree tree = call_tree_by_event(profile);
	bool waits = false;

	for (size_t i = 0; i < profile->frames.count; i++)
		binary_of[i] = profile->frames.items[i].binary ?: NO_GROUP;

	AUTO_VECTOR group_costs costs = call_tree_sum(
		&tree, (struct frame_groups){ binary_of, profile->binaries.count }, true);

	VECTOR_EACH(cost, &costs) {
		struct cost whole = call_tree_cost_of(&tree, cost->context);

		if (binaries[cost->group] && (is_notable(cost->cost.total.period, whole.period) ||
					      is_notable(cost->cost.total.samples, whole.samples)))
			waits |= binary_want_missing_files(binaries[cost->group],
							   survey->needs_more_than_names);
	}
	return waits;
}

static void survey_input(void *context, size_t index, UNUSED unsigned worker)
{
	const struct survey *survey = context;
	AUTO_LOADED struct loaded loaded = { 0 };

	if (survey->is_complete[index])
		return;

	bool is_standard = !strcmp(survey->paths[index], "-");
	off_t start = is_standard ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
	struct error *error = load_profile(&survey->request, &survey->paths[index], 1, &loaded);

	survey->is_complete[index] = error || !want_files(survey, &loaded);
	error_free(error);
	if (is_standard)
		lseek(STDIN_FILENO, start, SEEK_SET);
}

void fetch_missing_files(const struct load_request *request, const char *const *paths, size_t count)
{
	struct selection selection = without_functions(request->selection);
	AUTO_FREE bool *is_complete = xcalloc(count, sizeof(*is_complete));
	struct survey survey = { request_for_each(request, count),
				 request->detail & DETAIL_FROM_DEBUG_FILES, paths, is_complete };

	survey.request.detail &= SURVEYED_DETAIL;
	survey.request.selection = &selection;
	survey.request.keep_recordings = survey.request.keeps_recorded_chains = true;
	survey.request.anonymize = survey.request.takes_any_order = false;
	survey.request.take_record = NULL;
	do
		parallel_for(request->jobs, count, survey_input, &survey);
	while (debuginfod_fetch(request->symbols->debuginfod, request->progress));
}
