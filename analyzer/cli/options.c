#include "analyzer/cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <strings.h>

#include "analyzer/load/selection.h"
#include "base/output.h"
#include "base/suggest.h"

OPTION_SETTER(set_true)
{
	*(bool *)target = true;
	return NULL;
}

OPTION_SETTER(set_false)
{
	*(bool *)target = false;
	return NULL;
}

OPTION_SETTER(set_nothing)
{
	return NULL;
}

OPTION_SETTER(set_text)
{
	*(const char **)target = value;
	return NULL;
}

OPTION_SETTER(set_unsigned)
{
	char *end;
	unsigned long long number = strtoull(value, &end, 10);

	if (!isdigit((unsigned char)*value) || *end || number > UINT_MAX)
		return error_new("'%s' is not a whole number from 0 to %u", value, UINT_MAX);
	*(unsigned *)target = (unsigned)number;
	return NULL;
}

OPTION_SETTER(set_percent)
{
	char *end;
	double number = strtod(value, &end);

	if (end == value || end[strspn(end, " %")] || !(number >= 0 && number <= 100))
		return error_new("'%s' is not a percentage from 0 to 100", value);
	*(double *)target = number;
	return NULL;
}

struct error *find_choice(const char *const *choices, const char *word, unsigned *index)
{
	struct suggestion suggestion = { word };
	AUTO_OUTPUT struct output list = { 0 };

	for (unsigned i = 0; choices[i]; i++) {
		if (!strcasecmp(word, choices[i])) {
			*index = i;
			return NULL;
		}
		suggestion_offer(&suggestion, choices[i]);
		output_format(&list, "%s%s", i ? ", " : "", choices[i]);
	}
	if (suggestion.best)
		output_format(&list, "; did you mean '%s'?", suggestion.best);
	return error_new("'%s' is not one of %s", word, output_string(&list));
}

OPTION_SETTER(set_choice)
{
	return find_choice(option->choices, value, target);
}

OPTION_SETTER(add_word)
{
	VECTOR_PUSH((word_list *)target, value);
	return NULL;
}

OPTION_SETTER(add_files)
{
	return add_word(option, target, value);
}

OPTION_SETTER(add_pattern)
{
	return pattern_list_parse(target, value);
}

/* getopt_long returns a letter, or this plus the option's index. */
enum {
	A_FILE = 1,
	FIRST_LONG_OPTION = 256
};

struct bound_option {
	const struct option_spec *spec;
	void *target;
};

struct parser {
	VECTOR(struct bound_option) options;
	VECTOR(struct option) long_options;
	struct output letters;
};

static void parser_free(struct parser *parser)
{
	vector_free(&parser->options);
	vector_free(&parser->long_options);
	output_free(&parser->letters);
}

static void parser_add(struct parser *parser, const struct option_spec *spec, void *settings)
{
	static const char *const colons[] = { "", ":", "::" };
	int argument = !spec->value_name	  ? no_argument
		       : *spec->value_name == '[' ? optional_argument
						  : required_argument;

	VECTOR_PUSH(&parser->long_options,
		    { spec->name, argument, NULL, FIRST_LONG_OPTION + (int)parser->options.count });
	VECTOR_PUSH(&parser->options, { spec, settings ? (char *)settings + spec->offset : NULL });
	if (spec->letter)
		output_format(&parser->letters, "%c%s", spec->letter, colons[argument]);
}

static const struct bound_option *parser_find(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG_OPTION)
		return &parser->options.items[code - FIRST_LONG_OPTION];
	VECTOR_EACH(option, &parser->options)
		if (code && option->spec->letter == code)
			return option;
	return NULL;
}

/* Options of perf's report, script, annotate and diff. Those that a command has never get here. */
static bool is_option_of_perf(const char *name)
{
	static const char names[] =
		" branch-history branch-stack column-widths compute cycles-hist data-type deltatime"
		" demangle-kernel disassembler-style dlfilter dump-raw-trace fields full-source-path"
		" gen-script group group-sort-idx gtk guestkallsyms guestmount guestvmlinux header"
		" header-only hide-call-graph hide-unresolved hierarchy ignore-callees insn-trace"
		" inverted itrace list max-blocks mem-mode mmaps modules ns per-event-dump percent-type"
		" pretty print-line raw-trace reltime samples script show-cpu-utilization show-info"
		" show-lost-events show-mmap-events show-on-off-events show-ref-call-graph"
		" show-round-events show-switch-events show-task-events show-total-period skip-empty"
		" socket-filter stats stdio-color stdio2 stitch-lbr switch-off switch-on symbol-filter"
		" tasks threads time-quantum total-cycles tui xed ";
	AUTO_FREE char *word = xasprintf(" %s ", name);

	return strstr(names, word);
}

static struct error *explain_refusal(const struct parser *parser, int code, const char *word)
{
	const struct bound_option *known = parser_find(parser, optopt);

	if (known)
		return error_new("--%s %s value", known->spec->name,
				 code == ':' ? "needs a" : "takes no");
	if (optopt)
		return error_new("unknown option -%c; see --help", optopt);

	AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
	struct suggestion suggestion = { name };

	if (is_option_of_perf(name))
		return error_new("--%s is an option of perf that this command lacks; see --help",
				 name);
	VECTOR_EACH(option, &parser->options)
		suggestion_offer(&suggestion, option->spec->name);
	if (suggestion.best)
		return error_new("unknown option --%s; did you mean --%s?", name, suggestion.best);
	return error_new("unknown option --%s; see --help", name);
}

struct error *parse_options(const struct option_group *groups, size_t group_count, int argc,
			    char **argv, word_list *files)
{
	AUTO(parser_free) struct parser parser = { 0 };
	word_list *open_list = files;

	/* Files come back in their place, and a missing value differs from an unknown option. */
	output_text(&parser.letters, "-:");
	for (size_t i = 0; i < group_count; i++)
		for (const struct option_spec *spec = groups[i].options; spec && spec->name; spec++)
			parser_add(&parser, spec, groups[i].settings);
	VECTOR_PUSH(&parser.long_options, { 0 });

	const char *letters = output_string(&parser.letters);

	for (int code;
	     (code = getopt_long(argc, argv, letters, parser.long_options.items, NULL)) != -1;) {
		const struct bound_option *option = parser_find(&parser, code);
		const char *value = optarg;

		if (code == A_FILE) {
			VECTOR_PUSH(open_list, value);
			continue;
		}
		if (!option)
			return explain_refusal(&parser, code, argv[optind - 1]);

		const struct option_spec *spec = option->spec;

		if (!value && spec->takes_word && optind < argc && spec->takes_word(argv[optind]))
			value = argv[optind++];
		TRY(error_prefix(spec->set(spec, option->target, value), "--%s", spec->name));
		open_list = spec->set == add_files ? option->target : files;
	}
	while (optind < argc)
		VECTOR_PUSH(open_list, argv[optind++]);
	return NULL;
}
