/*
 * Readers take a function's total to be the sum of the calls to it. For that to be true, every
 * stack gets a caller above its root, and a call to a function that is already running is free.
 */
#include "formats/callgrind/write.h"

#include <ctype.h>

#include "base/escape.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/text.h"
#include "query/costs.h"
#include "query/functions.h"

#define NO_CALLEE UINT32_MAX

enum {
	MOST_COLUMNS_PER_COST = 256,
	/* The call tree is summed in parts. Each may have every line, so they are few. */
	LEAST_IN_PART = 1 << 12,
	MOST_PARTS = 8
};

/* A line's self cost, or that of its calls. Groups of threads are numbered after the functions. */
struct line_cost {
	uint32_t caller;
	string_id file;
	uint32_t line, callee, event;
	uint32_t padding; /* spelled out, because the set compares keys as bytes */
	uint64_t count, period;
};

struct callgrind {
	struct output *out;
	const struct profile *profile;
	struct function_table functions;
	struct string_pool group_names;
	string_id *homes; /* by caller: the source file that it is listed under */
	SET(struct event_and_group { uint32_t event, group; }) contexts; /* of the call tree */
	VECTOR(struct line_cost) costs;
	bool *binaries_named, *files_named, *callers_named;
};

static void callgrind_free(struct callgrind *writer)
{
	function_table_free(&writer->functions);
	string_pool_free(&writer->group_names);
	free(writer->homes);
	set_free(&writer->contexts);
	vector_free(&writer->costs);
	free(writer->binaries_named);
	free(writer->files_named);
	free(writer->callers_named);
}

static uint32_t function_at(const struct callgrind *writer, stack_id stack)
{
	return writer->functions.of_frame[writer->profile->stacks.items[stack].frame];
}

/* The file that declares the function if any of its lines are there, else that of its first. */
static void find_homes(struct callgrind *writer)
{
	const struct profile *profile = writer->profile;

	for (frame_id i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		string_id *home = &writer->homes[writer->functions.of_frame[i]];

		if (!*home ||
		    (frame->file && frame->file == profile->functions.items[frame->function].file))
			*home = frame->file;
	}
}

/* Some of the call tree's entries. A call's cost is the sum of its costs in all parts. */
struct part {
	_Alignas(64) const struct callgrind *writer;
	struct call_tree tree;
	SET(struct line_cost) costs;
};

static void add_amounts(struct line_cost *sum, const struct line_cost *more)
{
	sum->count = saturating_add(sum->count, more->count);
	sum->period = saturating_add(sum->period, more->period);
}

/* Without a stack, the cost has its caller already. */
static void add_cost_at(struct part *part, stack_id stack, struct line_cost cost)
{
	struct line_cost empty = { cost.caller, .callee = cost.callee, cost.event };

	if (stack) {
		const struct profile_frame *frame = profile_leaf(part->tree.profile, stack);

		empty.caller = function_at(part->writer, stack);
		empty.file = frame->file ?: part->writer->homes[empty.caller];
		empty.line = frame->line;
	}
	add_amounts(SET_ENTRY(&part->costs, &empty, count), &cost);
}

static void add_call(void *context, const struct call *call)
{
	struct part *part = context;
	const struct callgrind *writer = part->writer;
	struct event_and_group owner = writer->contexts.items[call->context];

	add_cost_at(
		part, writer->profile->stacks.items[call->stack].caller,
		(struct line_cost){ .caller = (uint32_t)writer->functions.list.count + owner.group,
				    .callee = call->group,
				    .event = owner.event,
				    .count = call->cost.samples,
				    .period = call->is_outermost ? call->cost.period : 0 });
}

static void sum_part(void *parts, size_t index, UNUSED unsigned worker)
{
	struct part *part = (struct part *)parts + index;
	const struct callgrind *writer = part->writer;

	for (size_t i = 0; i + 1 < part->tree.entries.count; i++) {
		const struct tree_entry *entry = &part->tree.entries.items[i];

		add_cost_at(part, self_stack(writer->profile, entry_stack(entry)),
			    (struct line_cost){
				    .callee = NO_CALLEE,
				    .event = writer->contexts.items[entry_context(entry)].event,
				    .period = entry_cost(entry).period });
	}
	call_tree_visit(&part->tree, function_groups(&writer->functions), add_call, part);
}

static void add_costs(struct callgrind *writer, const string_id *group_of_thread)
{
	const struct profile *profile = writer->profile;
	AUTO_CALL_TREE struct call_tree tree = { profile };
	struct part parts[MOST_PARTS];

	VECTOR_EACH(row, &profile->rows) {
		struct event_and_group owner = { row->event, group_of_thread[row->thread] };

		/* Readers ignore a call that was made no times. */
		call_tree_add(&tree, SET_ADD(&writer->contexts, &owner), row->stack,
			      cost_of(MAX(row->cost.samples, 1), row->cost.period));
	}
	call_tree_seal(&tree);

	unsigned jobs = MIN(parallel_allowed_jobs(), MOST_PARTS);
	size_t count = MIN(tree.entries.count / LEAST_IN_PART + 1, jobs);

	for (size_t i = 0; i < count; i++)
		parts[i] = (struct part){ writer, call_tree_slice(&tree, i, count) };
	parallel_for(jobs, count, sum_part, parts);
	for (struct part *part = parts; part < parts + count; part++) {
		VECTOR_EACH(cost, &part->costs)
			VECTOR_PUSH(&writer->costs, *cost);
		set_free(&part->costs);
	}
}

static int compare_costs(const void *left, const void *right, UNUSED void *context)
{
	const struct line_cost *a = left, *b = right;
	int by_line = COMPARE(a->caller, b->caller) ?: COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);

	return by_line ?: COMPARE(a->callee, b->callee) ?: COMPARE(a->event, b->event);
}

static void sort_and_merge_costs(struct callgrind *writer)
{
	struct line_cost *costs = writer->costs.items;
	size_t kept = 0;

	VECTOR_SORT_ON_THREADS(&writer->costs, compare_costs, NULL);
	VECTOR_EACH(cost, &writer->costs) {
		if (kept && !compare_costs(&costs[kept - 1], cost, NULL))
			add_amounts(&costs[kept - 1], cost);
		else
			costs[kept++] = *cost;
	}
	writer->costs.count = kept;
}

/* The format names each event by a distinct word of letters and digits. */
static void write_event_word(struct output *out, const char *name, size_t index,
			     struct string_pool *taken)
{
	AUTO_OUTPUT struct output word = { 0 };
	size_t count = string_pool_count(taken);

	if (!isalpha(*name))
		output_char(&word, 'e');
	for (; *name; name++)
		output_char(&word, isalnum(*name) ? *name : '_');
	while (string_pool_add_bytes(taken, word.bytes, word.size) < count)
		output_format(&word, "_%zu", index + 1);
	output_bytes(out, word.bytes, word.size);
}

static void write_header(struct output *out, const struct profile *profile, const char *title)
{
	AUTO(string_pool_free) struct string_pool words = { 0 };
	AUTO_FREE uint64_t *totals = xcalloc(profile->events.count, sizeof(*totals));

	output_text(out, "# callgrind format\nversion: 1\ncreator: perfmill " PERFMILL_VERSION);
	output_text(out, "\ncmd: ");
	escape_plain(out, title);
	output_text(out, "\npositions: line");
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		output_text(out, "\nevent: ");
		write_event_word(out, profile_text(profile, event->name), i, &words);
		output_text(out, " : ");
		escape_plain(out, profile_text(profile, event->name));
		if (event->decimals)
			output_format(out, " (1e-%u)", event->decimals);
		if (event->unit != UNIT_COUNT)
			output_format(out, " (%s)", unit_names[event->unit]);
	}
	output_text(out, "\nevents:");
	for (string_id i = 1; i < string_pool_count(&words); i++)
		output_format(out, " %s", string_pool_text(&words, i));
	VECTOR_EACH(row, &profile->rows)
		totals[row->event] += row->cost.period;
	output_text(out, "\nsummary:");
	for (size_t i = 0; i < profile->events.count; i++)
		output_format(out, " %ju", (uintmax_t)totals[i]);
	output_char(out, '\n');
}

/* A name is written once, and from then on its number stands for it. */
static void write_name(struct output *out, const char *key, uint32_t id, bool *named,
		       const char *name)
{
	output_text(out, key);
	output_text(out, "=(");
	output_unsigned(out, (uint64_t)id + 1);
	output_char(out, ')');
	if (!named[id]) {
		output_char(out, ' ');
		escape_plain(out, name[strspn(name, " ")] ? name : "???");
	}
	output_char(out, '\n');
	named[id] = true;
}

/* Viewers do not expand "~", but they search folders of the user's choice for a relative path. */
static void write_file(struct callgrind *writer, const char *key, string_id file)
{
	const char *path = profile_text(writer->profile, file);

	write_name(writer->out, key, file, writer->files_named,
		   starts_with(path, "~/") ? path + 2 : path);
}

static void write_function(struct callgrind *writer, uint32_t caller, bool is_called)
{
	const struct profile *profile = writer->profile;
	size_t functions = writer->functions.list.count;
	binary_id binary = caller < functions ? writer->functions.list.items[caller].binary : 0;
	AUTO_FREE char *group = NULL;

	/* The brackets keep a thread apart from a function of the same name. */
	if (caller >= functions)
		group = xasprintf(
			"<%s>", caller > functions
					? string_pool_text(&writer->group_names, caller - functions)
					: "all");
	write_name(writer->out, is_called ? "cob" : "ob", binary, writer->binaries_named,
		   profile_text(profile, profile->binaries.items[binary].path));
	write_file(writer, is_called ? "cfi" : "fl", writer->homes[caller]);
	write_name(writer->out, is_called ? "cfn" : "fn", caller, writer->callers_named,
		   group ?: function_table_label(&writer->functions, caller));
}

/* One line of the file has the costs of all events. Returns the first cost of the next line. */
static const struct line_cost *end_of_line(const struct callgrind *writer,
					   const struct line_cost *first)
{
	const struct line_cost *end = first + 1;

	while (end <= &VECTOR_LAST(&writer->costs) &&
	       !memcmp(end, first, offsetof(struct line_cost, event)))
		end++;
	return end;
}

/* A line needs a zero for each earlier event that it lacks, so the file can grow quadratically. */
static struct error *check_size(const struct callgrind *writer)
{
	uint64_t columns = 0;

	for (size_t i = 0; i < writer->costs.count;) {
		const struct line_cost *end = end_of_line(writer, &writer->costs.items[i]);

		columns += end[-1].event + 1;
		i = (size_t)(end - writer->costs.items);
	}
	if (columns > (uint64_t)MOST_COLUMNS_PER_COST * writer->costs.count)
		return error_new("the callgrind format has a column for each of the %zu events on "
				 "every line; choose at most %d with --event",
				 writer->profile->events.count, MOST_COLUMNS_PER_COST);
	return NULL;
}

static void write_line(struct callgrind *writer, const struct line_cost *cost,
		       const struct line_cost *end)
{
	struct output *out = writer->out;

	if (cost->callee != NO_CALLEE) {
		function_id callee = writer->functions.list.items[cost->callee].function;
		uint64_t calls = 0;

		for (const struct line_cost *each = cost; each < end; each++)
			calls = saturating_add(calls, each->count);
		write_function(writer, cost->callee, true);
		output_text(out, "calls=");
		output_unsigned(out, calls);
		output_char(out, ' ');
		output_unsigned(out, writer->profile->functions.items[callee].line);
		output_char(out, '\n');
	}
	output_unsigned(out, cost->line);
	for (uint32_t event = 0; cost < end; event++) {
		output_char(out, ' ');
		output_unsigned(out, cost->event == event ? cost++->period : 0);
	}
	output_char(out, '\n');
}

struct error *callgrind_write(struct output *out, const struct profile *profile, const char *title,
			      enum grouping grouping)
{
	AUTO(callgrind_free) struct callgrind writer = { .out = out, .profile = profile };

	function_table_init(&writer.functions, profile);

	AUTO_FREE string_id *groups = group_labels(profile, grouping, &writer.group_names);
	size_t callers = writer.functions.list.count + string_pool_count(&writer.group_names);
	string_id file = 0;

	writer.homes = xcalloc(callers, sizeof(*writer.homes));
	writer.binaries_named = xcalloc(profile->binaries.count, sizeof(bool));
	writer.files_named = xcalloc(string_pool_count(&profile->strings), sizeof(bool));
	writer.callers_named = xcalloc(callers, sizeof(bool));
	find_homes(&writer);
	add_costs(&writer, groups);
	sort_and_merge_costs(&writer);
	TRY(check_size(&writer));
	write_header(out, profile, title);
	for (size_t i = 0; i < writer.costs.count;) {
		const struct line_cost *cost = &writer.costs.items[i],
				       *end = end_of_line(&writer, cost);

		if (i == 0 || cost[-1].caller != cost->caller) {
			output_char(out, '\n');
			write_function(&writer, cost->caller, false);
			file = writer.homes[cost->caller];
		}
		if (cost->file != file)
			write_file(&writer, "fi", file = cost->file);
		write_line(&writer, cost, end);
		i += (size_t)(end - cost);
	}
	return NULL;
}
