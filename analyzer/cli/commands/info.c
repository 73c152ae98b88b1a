#include "analyzer/info/info.h"

#include "analyzer/cli/command.h"
#include "analyzer/cli/terminal.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON
};
static const char *const format_names[] = { "text", "json", NULL };

struct settings {
	enum format format;
	bool everything;
};

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT", "how to write it", set_choice, offsetof(struct settings, format),
	  format_names },
	{ "all", 0, NULL, "list every process and binary, as JSON always does", set_true,
	  offsetof(struct settings, everything) },
	{ 0 },
};

static struct error *run(struct invocation *invocation, void *parsed)
{
	const struct settings *settings = parsed;
	struct load_request request = load_request_for(invocation, INFO_DETAIL);
	AUTO_LOADED struct loaded loaded = { 0 };
	AUTO_OUTPUT struct output out = { 0 };

	request.keep_recordings = request.keeps_labels = true;
	request.condense = info_condense;
	invocation->lists_problems = settings->format == FORMAT_TEXT;
	TRY(load_and_warn(invocation, &request, input_files(invocation), &loaded));

	struct terminal terminal =
		terminal_open(&out, !invocation->no_pager && settings->format == FORMAT_TEXT);

	if (settings->format == FORMAT_JSON)
		info_write_json(&out, &loaded);
	else
		info_write_text(&out, &loaded, style_for(invocation, terminal, TABLE_TEXT),
				settings->everything);
	return output_finish(&out);
}

const struct command info_command = {
	.name = "info",
	.summary = "say what was recorded, and how far it can be trusted",
	.operands = "[FILE...]",
	.description = "Shows the machine, the events, the busiest processes, which binaries have\n"
		       "symbols, how many stacks are whole, and each problem with its remedy.\n"
		       "\n"
		       "  perfmill info\n"
		       "  perfmill info --strict --format json\n",
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
