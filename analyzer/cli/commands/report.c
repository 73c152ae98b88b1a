#include "analyzer/report/report.h"

#include <strings.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/info/origin.h"

#define USUAL_PARENTS "^sys_|^do_page_fault"
#define USUAL_THRESHOLD 0.5

enum percentage {
	PERCENTAGE_ABSOLUTE,
	PERCENTAGE_RELATIVE
};
static const char *const percentage_names[] = { "absolute", "relative", NULL };

struct settings {
	struct report_options report;
	struct sort_keys fields; /* the keys among --fields */
	pattern_list parents;
	enum percentage percentage;
	bool inverted, header, header_only;
	const char *output;
};

static void free_settings(void *parsed)
{
	pattern_list_free(&((struct settings *)parsed)->parents);
}

static OPTION_SETTER(set_graph)
{
	return graph_options_parse(target, value ?: "");
}

/* perf takes the names of cost columns among keys. A leading '+' stands for the default keys. */
static struct error *add_columns(struct report_options *report, struct sort_keys *keys,
				 const char *list)
{
	AUTO_FREE char *copy = xstrdup(list + (*list == '+'));
	char *rest, *word = strtok_r(copy, ", ", &rest);

	if (!word)
		return error_new("no sort key is given");
	if (*list == '+')
		sort_keys_add_defaults(keys);
	for (; word; word = strtok_r(NULL, ", ", &rest)) {
		if (!strcasecmp(word, "sample") || !strcasecmp(word, "samples"))
			report->with_samples = true;
		else if (!strcasecmp(word, "period"))
			report->with_period = true;
		else if (!strcasecmp(word, "overhead_children"))
			report->histogram.totals = true;
		else
			TRY(sort_keys_parse(keys, word));
	}
	return NULL;
}

static OPTION_SETTER(set_keys)
{
	struct report_options *report = target;

	report->histogram.keys = (struct sort_keys){ 0 };
	return add_columns(report, &report->histogram.keys, value);
}

static OPTION_SETTER(set_fields)
{
	struct settings *settings = target;

	return add_columns(&settings->report, &settings->fields, value);
}

static OPTION_SETTER(set_no_graph)
{
	return graph_options_parse(target, "none");
}

static OPTION_SETTER(point_to_dump)
{
	return error_new("use 'perfmill dump'");
}

static OPTION_SETTER(point_to_info)
{
	return error_new("use 'perfmill info'");
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "sort", 's', "KEYS", "a row for each value of these (default comm,dso,symbol)", set_keys,
	  AT(report) },
	{ "children", 0, NULL, "add each row's total cost, with all that it calls", set_true,
	  AT(report.histogram.totals) },
	{ "no-children", 0, NULL, "show self cost only (the default)", set_false,
	  AT(report.histogram.totals) },
	{ "call-graph", 'g', "[STYLE]", "add call graphs, such as graph,0.5,caller", set_graph,
	  AT(report.graph), NULL, looks_like_graph_options },
	{ "inverted", 'G', NULL, "add call graphs with callers first", set_true, AT(inverted) },
	{ "parent", 'p', "REGEX", "group by the innermost function that matches", add_pattern,
	  AT(parents) },
	{ "exclude-other", 'x', NULL, "leave out samples without such a parent", set_true,
	  AT(report.histogram.only_with_parent) },
	{ "percent-limit", 0, "PERCENT", "leave out rows below this", set_percent,
	  AT(report.percent_limit) },
	{ "top", 0, "COUNT", "show at most this many rows of each event", set_unsigned,
	  AT(report.most_rows) },
	{ "hide-unresolved", 'U', NULL, "leave out rows without a name", set_true,
	  AT(report.hide_unresolved) },
	{ "percentage", 0, "BASE", "of all samples (the default), or of the selected ones",
	  set_choice, AT(percentage), percentage_names },
	{ "show-nr-samples", 'n', NULL, "add the number of samples", set_true,
	  AT(report.with_samples) },
	{ "show-total-period", 0, NULL, "add the summed period", set_true, AT(report.with_period) },
	{ "fields", 'F', "FIELDS", "add these columns: sample, period, overhead_children or keys",
	  set_fields },
	{ "full-source-path", 0, NULL, "show source files by their whole paths", set_true,
	  AT(report.full_paths) },
	{ "format", 0, "FORMAT", "how to write the table", set_choice, AT(report.format),
	  plain_table_format_names },
	{ "field-separator", 't', "TEXT", "put TEXT between columns, and do not align them",
	  set_text, AT(report.style.separator) },
	{ "header", 0, NULL, "first say where and how it was recorded", set_true, AT(header) },
	{ "header-only", 0, NULL, "say only that", set_true, AT(header_only) },
	{ "output", 'o', "FILE", "write to FILE, not to standard output", set_text, AT(output) },
	{ "stdio", 0, NULL, "does nothing; for perf's command lines", set_nothing },
	{ "stdio2", 0, NULL, NULL, set_nothing },
	{ "tui", 0, NULL, NULL, set_nothing },
	{ "group", 0, NULL, NULL, set_nothing },
	{ "no-group", 0, NULL, NULL, set_nothing },
	{ "skip-empty", 0, NULL, NULL, set_nothing },
	{ "modules", 'm', NULL, NULL, set_nothing },
	{ "demangle-kernel", 0, NULL, NULL, set_nothing },
	{ "no-branch-stack", 0, NULL, NULL, set_nothing },
	{ "show-info", 'I', NULL, NULL, set_nothing },
	{ "column-widths", 'w', "WIDTHS", NULL, set_nothing },
	{ "no-call-graph", 0, NULL, NULL, set_no_graph, AT(report.graph) },
	{ "dump-raw-trace", 'D', NULL, NULL, point_to_dump },
	{ "stats", 0, NULL, NULL, point_to_info },
	{ "tasks", 0, NULL, NULL, point_to_info },
	{ "no-header", 0, NULL, NULL, set_false, AT(header) },
	{ 0 },
};

static struct error *settle_keys(struct settings *settings)
{
	struct histogram_options *histogram = &settings->report.histogram;

	for (size_t i = 0; i < settings->fields.count; i++)
		sort_keys_add(&histogram->keys, settings->fields.items[i]);
	if (!histogram->keys.count)
		sort_keys_add_defaults(&histogram->keys);
	if (settings->parents.count || histogram->only_with_parent)
		sort_keys_add(&histogram->keys, KEY_PARENT);
	if (!settings->parents.count && sort_keys_have(&histogram->keys, KEY_PARENT))
		TRY(pattern_list_parse(&settings->parents, USUAL_PARENTS));
	histogram->parents = &settings->parents;
	return NULL;
}

/* Works out what the options mean together. */
static struct error *settle(const struct invocation *invocation, struct settings *settings)
{
	struct report_options *report = &settings->report;
	struct graph_options *graph = &report->graph;

	if (settings->inverted) {
		graph->style = graph->style ?: GRAPH_ABSOLUTE;
		graph->order = ORDER_CALLER;
	}
	if (!graph->has_threshold)
		graph->threshold = report->percent_limit ?: USUAL_THRESHOLD;
	if (graph->style && report->format == TABLE_CSV) {
		note(invocation, "CSV has no room for call graphs; --format json has");
		graph->style = GRAPH_NONE;
	}
	if (settings->header_only && report->format != TABLE_TEXT)
		return error_new(
			"--header-only is text; `perfmill info --format json` has the same");
	report->relative = settings->percentage == PERCENTAGE_RELATIVE;
	report->with_places = invocation->verbose;
	report->style.no_header = invocation->quiet;
	report->jobs = invocation->jobs;
	return settle_keys(settings);
}

static struct error *check_keys(const struct profile *profile, const struct sort_keys *keys)
{
	/* Without lines or inlines, the rows still tell the truth: "[unknown]", or the symbol. */
	const unsigned essential = DETAIL_THREADS | DETAIL_CPUS | DETAIL_ADDRESSES;

	for (size_t i = 0; i < keys->count && profile->samples.count; i++) {
		AUTO_FREE char *purpose = xasprintf("--sort %s", sort_key_names[keys->items[i]]);
		struct sort_keys one = { { keys->items[i] }, 1 };

		TRY(require_detail(profile, sort_keys_detail(&one) & essential, purpose));
	}
	return NULL;
}

static void note_lack_of_stacks(const struct invocation *invocation, const struct profile *profile)
{
	VECTOR_EACH(event, &profile->events)
		if (event->recorded & RECORDED_CHAIN)
			return;
	VECTOR_EACH(stack, &profile->stacks)
		if (stack->caller)
			return;
	if (profile->samples.count)
		note(invocation, "the samples have no callers; perf record -g records them");
}

static struct error *run(struct invocation *invocation, void *parsed)
{
	struct settings *settings = parsed;
	struct report_options *report = &settings->report;
	const word_list *files = input_files(invocation);
	bool to_file = settings->output && strcmp(settings->output, "-") != 0;
	struct terminal terminal = { 0 };
	AUTO_LOADED struct loaded loaded = { 0 };
	AUTO_OUTPUT struct output out = { 0 };

	TRY(settle(invocation, settings));
	if (to_file)
		TRY(open_output(&out, settings->output, files));

	struct load_request request = load_request_for(invocation, report_detail(report));

	TRY(load_and_warn(invocation, &request, files, &loaded));
	TRY(check_keys(&loaded.profile, &report->histogram.keys));
	if (request.detail & DETAIL_STACKS)
		note_lack_of_stacks(invocation, &loaded.profile);
	if (!to_file)
		terminal =
			terminal_open(&out, !invocation->no_pager && report->format == TABLE_TEXT);
	report->style.columns = terminal.columns;
	report->style.colour = wants_colour(invocation, terminal.colour);
	if ((settings->header || settings->header_only) && report->format == TABLE_TEXT) {
		origin_write_text(&out, &loaded.profile, "# ");
		output_text(&out, "#\n");
	}
	if (!settings->header_only)
		report_write(&out, &loaded.profile, report);
	return output_finish(&out);
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the cost is",
	.operands = "[FILE...]",
	.description =
		"Shows the self cost of each function, or of other keys, largest first.\n"
		"Sort keys: comm, pid, tid, cpu, dso, level, symbol, function, srcline, srcfile,\n"
		"addr, parent. Graphs: graph, fractal, flat or folded; caller or callee first.\n"
		"\n"
		"  perfmill report --top 20\n"
		"  perfmill report --children -g\n"
		"  perfmill report --sort dso,srcline --format csv\n",
	.options = options,
	.settings_size = sizeof(struct settings),
	.free_settings = free_settings,
	.run = run,
};
