#include "analyzer/info/summary.h"

#include <stdio.h>

#include "analyzer/info/info.h"
#include "analyzer/ingest/health/recording.h"
#include "formats/table/amounts.h"
#include "profile/labels.h"
#include "query/costs.h"
#include "query/events.h"

static void add_event(struct table *table, const struct profile *profile,
		      const struct profile_event *event)
{
	AUTO_OUTPUT struct output text = { 0 };

	table_add_text(table, profile_text(profile, event->name));
	if (event->counts_unknown)
		table_add_empty(table);
	else
		table_add_unsigned(table, event->whole.samples);
	table_add_decimal(table, event->whole.period, event->decimals);
	table_add_text(table, unit_names[event->unit]);
	table_add_if_known(table, event->frequency);
	table_add_if_known(table, event->fixed_period);
	write_amount(&text, event->whole.period, event->unit, event->decimals);
	table_add_text(table, output_string(&text));
	text.size = 0;
	if (event->frequency) {
		write_grouped(&text, event->frequency);
		output_text(&text, " times a second");
	} else if (event->fixed_period) {
		output_text(&text, "every ");
		write_amount(&text, event->fixed_period, event->unit, 0);
	}
	table_add_text(table, output_string(&text));
}

static bool has_samples(const struct profile_event *event)
{
	return event->whole.samples || event->whole.period;
}

size_t tabulate_events(struct table *table, const struct profile *profile, bool folds)
{
	enum {
		MOST_EMPTY_EVENTS = 3
	}; /* so few were probably asked for by name */
	static const struct table_column columns[] = {
		{ "name", "Event" },
		{ "samples", "Samples", COLUMN_RIGHT },
		{ "period", NULL, COLUMN_FOR_PROGRAMS },
		{ "unit", NULL, COLUMN_FOR_PROGRAMS },
		{ "frequency", NULL, COLUMN_FOR_PROGRAMS },
		{ "fixed_period", NULL, COLUMN_FOR_PROGRAMS },
		{ "Total", NULL, COLUMN_FOR_PEOPLE | COLUMN_RIGHT },
		{ "Sampled", NULL, COLUMN_FOR_PEOPLE },
	};
	size_t empty = 0;

	VECTOR_EACH(event, &profile->events)
		empty += !has_samples(event);
	folds &= empty > MOST_EMPTY_EVENTS;
	table_add_columns(table, columns, COUNT_OF(columns), 0);
	VECTOR_EACH(event, &profile->events)
		if (!folds || has_samples(event))
			add_event(table, profile, event);
	return folds ? empty : 0;
}

/* A process or a binary. Its period is that of the main events alone. */
struct ranked {
	uint32_t id;
	struct cost cost;
	struct cost unnamed; /* of a binary */
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return COMPARE(b->cost.period, a->cost.period) ?: COMPARE(a->id, b->id);
}

/* `items` are by id. Puts those with a cost first, the heaviest on top, and returns how many. */
static size_t rank(struct ranked *items, size_t count)
{
	size_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		items[i].id = i;
		if (items[i].cost.samples || items[i].cost.period)
			items[kept++] = items[i];
	}
	qsort(items, kept, sizeof(*items), compare_ranked);
	return kept;
}

/* By event: whether it is of the main kind. Adds their periods to `*whole`. */
static bool *choose_events(const struct profile *profile, uint64_t *whole)
{
	string_id kind = main_event_kind(profile);
	bool *chosen = xcalloc(profile->events.count, sizeof(*chosen));

	for (size_t i = 0; i < profile->events.count; i++) {
		chosen[i] = profile->events.items[i].kind == kind;
		if (chosen[i])
			*whole = saturating_add(*whole, profile->events.items[i].whole.period);
	}
	return chosen;
}

void tabulate_processes(struct table *table, const struct profile *profile, size_t most)
{
	bool has_pids =
		profile->detail & DETAIL_THREADS && !profile_recorded(profile, RECORDED_NO_PIDS);
	uint64_t whole = 0;
	AUTO_FREE bool *chosen = choose_events(profile, &whole);
	AUTO(string_pool_free) struct string_pool names = { 0 };
	AUTO_FREE string_id *labels =
		group_labels(profile, has_pids ? GROUP_BY_PID : GROUP_BY_COMM, &names);
	AUTO_FREE struct ranked *processes = xcalloc(string_pool_count(&names), sizeof(*processes));
	AUTO_FREE int32_t *pids = xcalloc(string_pool_count(&names), sizeof(*pids));

	table_add_column(table, "percent", "Share", 0);
	table_add_column(table, "samples", "Samples", 0);
	table_add_column(table, "pid", "PID", has_pids ? 0 : COLUMN_FOR_PROGRAMS);
	table_add_column(table, "comm", "Process", 0);
	VECTOR_EACH(row, &profile->rows) {
		string_id label = labels[row->thread];

		if (!chosen[row->event] || !label)
			continue;
		cost_add(&processes[label].cost, row->cost);
		pids[label] = profile->threads.items[row->thread].pid;
	}

	size_t count = rank(processes, string_pool_count(&names));

	for (const struct ranked *process = processes; process < processes + MIN(count, most);
	     process++) {
		/* The label is "comm-PID". */
		int suffix = has_pids ? snprintf(NULL, 0, "-%d", pids[process->id]) : 0;

		table_add_percent(table, percent_of(process->cost.period, whole));
		table_add_unsigned(table, process->cost.samples);
		if (has_pids)
			table_add_signed(table, pids[process->id]);
		else
			table_add_empty(table);
		table_add_format(table, "%.*s",
				 (int)string_pool_length(&names, process->id) - suffix,
				 string_pool_text(&names, process->id));
	}
}

static const struct table_column binary_columns[] = {
	{ "percent", "Share" },
	{ "samples", NULL, COLUMN_FOR_PROGRAMS },
	{ "unnamed_samples", NULL, COLUMN_FOR_PROGRAMS },
	{ "Unnamed", NULL, COLUMN_FOR_PEOPLE },
	{ "name", "Binary" },
	{ "path", NULL, COLUMN_FOR_PROGRAMS },
	{ "build_id", NULL, COLUMN_FOR_PROGRAMS },
};

static const struct table_column columns_of_recorded_binary[] = {
	{ "symbols", "Symbols", COLUMN_WHOLE },
	{ "lines", "Lines", COLUMN_WHOLE },
	{ "unwind_tables", "Unwind tables", COLUMN_WHOLE },
	{ "match", NULL, COLUMN_FOR_PROGRAMS },
	{ "file", NULL, COLUMN_FOR_PROGRAMS },
	{ "debug_file", NULL, COLUMN_FOR_PROGRAMS },
	{ "problem", NULL, COLUMN_FOR_PROGRAMS },
	{ "remedy", NULL, COLUMN_FOR_PROGRAMS },
};

static void add_binary(struct table *table, const struct profile *profile, struct binary *code,
		       const struct ranked *hit, uint64_t whole)
{
	static const char *const matches[] = {
		[EVIDENCE_NOT_CONTRADICTED] = "not contradicted",
		[EVIDENCE_BUILD_ID] = "proven by build id",
		[EVIDENCE_IN_RECORDING] = "named by the recording",
	};
	const struct profile_binary *binary = &profile->binaries.items[hit->id];

	table_add_percent(table, percent_of(hit->cost.period, whole));
	table_add_unsigned(table, hit->cost.samples);
	table_add_unsigned(table, hit->unnamed.samples);
	table_add_percent(table, percent_of(hit->unnamed.period, whole));
	table_add_text(table, binary_label(profile, hit->id));
	table_add_text(table, binary->path ? profile_text(profile, binary->path) : NULL);
	table_add_text(table, binary->build_id ? profile_text(profile, binary->build_id) : NULL);
	if (!code) {
		for (size_t i = 0; i < COUNT_OF(columns_of_recorded_binary); i++)
			table_add_empty(table);
		return;
	}

	struct binary_status status = binary_status(code);

	table_add_bool(table, status.has_symbols);
	table_add_bool(table, status.has_lines);
	table_add_bool(table, status.has_unwind_tables);
	table_add_text(table, matches[status.evidence]);
	table_add_text(table, status.file);
	table_add_text(table, status.debug_file);
	table_add_text(table, status.problem);
	table_add_text(table, status.remedy);
}

/* Each binary is two groups of frames: the named ones, and then the unnamed. */
static uint32_t group_of(const struct profile_frame *frame)
{
	return 2 * frame->binary + !frame->symbol;
}

/* A thread's rows mostly come together, and profile_finish() merges those that do not. */
void info_condense(struct profile *profile)
{
	/* By group: its latest row, whose stack is one frame that stands for all of the group's. */
	AUTO_FREE struct profile_row **latest =
		xcalloc(2 * profile->binaries.count, sizeof(*latest));
	struct profile_row *kept = profile->rows.items;

	VECTOR_EACH(row, &profile->rows) {
		frame_id frame = self_frame(profile, row->stack);
		struct profile_row **sum = &latest[group_of(&profile->frames.items[frame])];

		row->stack = *sum ? (*sum)->stack : stack_table_append(&profile->stacks, 0, frame);
		if (*sum && !memcmp(*sum, row, offsetof(struct profile_row, cost)))
			cost_add(&(*sum)->cost, row->cost);
		else
			*(*sum = kept++) = *row;
	}
	profile->rows.count = (size_t)(kept - profile->rows.items);
}

static void sum_binaries(const struct profile *profile, const bool *chosen, struct ranked *binaries)
{
	AUTO_FREE uint32_t *groups = xcalloc(profile->frames.count, sizeof(*groups));
	AUTO_CALL_TREE struct call_tree tree = call_tree_by_event(profile);

	for (frame_id i = 0; i < profile->frames.count; i++)
		groups[i] = group_of(&profile->frames.items[i]);

	AUTO_VECTOR group_costs sums = call_tree_sum(
		&tree, (struct frame_groups){ groups, 2 * profile->binaries.count }, false);

	VECTOR_EACH(sum, &sums) {
		struct cost cost = cost_of(sum->cost.self.samples,
					   chosen[sum->context] ? sum->cost.self.period : 0);

		cost_add(&binaries[sum->group / 2].cost, cost);
		if (sum->group % 2)
			cost_add(&binaries[sum->group / 2].unnamed, cost);
	}
}

size_t tabulate_binaries(struct table *table, const struct loaded *loaded, size_t most)
{
	const struct profile *profile = &loaded->profile;
	AUTO_FREE struct ranked *binaries = xcalloc(profile->binaries.count, sizeof(*binaries));
	AUTO_FREE struct binary **code = loaded_binaries(loaded);
	uint64_t whole = 0;
	AUTO_FREE bool *chosen = choose_events(profile, &whole);

	table_add_columns(table, binary_columns, COUNT_OF(binary_columns), 0);
	table_add_columns(table, columns_of_recorded_binary, COUNT_OF(columns_of_recorded_binary),
			  loaded->recordings.count ? 0 : COLUMN_FOR_PROGRAMS);
	sum_binaries(profile, chosen, binaries);

	size_t count = profile->binaries.count > 1 ? rank(binaries, profile->binaries.count) : 0;

	for (size_t i = 0; i < MIN(count, most); i++)
		add_binary(table, profile, code[binaries[i].id], &binaries[i], whole);
	return count;
}

struct named_count {
	uint64_t name, samples;
	const char *text;
	double cost;
};

static int compare_counts(const void *left, const void *right, UNUSED void *context)
{
	const struct named_count *a = left, *b = right;

	return COMPARE(b->cost, a->cost) ?: strcmp(a->text, b->text);
}

void tabulate_breaks(struct table *table, const struct loaded *loaded, size_t most)
{
	AUTO(string_pool_free) struct string_pool names = { 0 };
	AUTO_SET SET(struct named_count) sums = { 0 };
	double whole = 0;

	VECTOR_EACH(recording, &loaded->recordings) {
		whole += (*recording)->stacks.whole_cost;
		VECTOR_RESERVE(&sums, (*recording)->stacks.breaks.count);
		VECTOR_EACH(broken, &(*recording)->stacks.breaks) {
			struct named_count key = { string_pool_add(&names, broken->binary), 0,
						   broken->binary };
			struct named_count *sum = SET_ENTRY(&sums, &key, samples);

			sum->samples += broken->samples;
			sum->cost += broken->cost;
		}
	}
	VECTOR_SORT(&sums, compare_counts, NULL);
	table_add_column(table, "percent", "Share", 0);
	table_add_column(table, "samples", NULL, COLUMN_FOR_PROGRAMS);
	table_add_column(table, "binary", NULL, 0);
	for (size_t i = 0; i < MIN(sums.count, most); i++) {
		table_add_percent(table, 100 * sums.items[i].cost / MAX(whole, 1));
		table_add_unsigned(table, sums.items[i].samples);
		table_add_text(table, sums.items[i].text);
	}
}
