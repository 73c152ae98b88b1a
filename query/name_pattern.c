#include "query/name_pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "profile/labels.h"
#include "query/name_forms.h"
#include "query/short_names.h"
#include "query/source_names.h"

enum {
	LONGEST_EXPRESSION = 1000
};

static bool ends_with_component(const char *name, const char *typed)
{
	size_t length = strlen(name), tail = strlen(typed);

	return length > tail && !strcmp(name + length - tail, typed) &&
	       strchr(":.", name[length - tail - 1]);
}

/* The spellings that a name has beside its own: the source name, and then its stem. */
static void spell(struct output *source, struct output *stem, const char *name)
{
	write_source_name(source, name);

	struct name_part part = name_stem(output_string(source));

	output_bytes(stem, source->bytes + part.start, part.length);
}

static enum name_match match_spellings(const char *typed, const char *name)
{
	AUTO_OUTPUT struct output source = { 0 }, stem = { 0 }, method = { 0 }, plain = { 0 };
	size_t length = strlen(typed);
	enum name_match match = MATCH_NONE;

	spell(&source, &stem, name);
	if (!strcmp(source.bytes, typed) || (!strncmp(name, typed, length) && name[length] == '('))
		return MATCH_WHOLE;
	if (is_short_name_of(typed, name))
		return MATCH_WHOLE;
	write_plain_name(&method, output_string(&stem), true);
	write_plain_name(&plain, stem.bytes, false);

	const char *spellings[] = { stem.bytes, output_string(&method), output_string(&plain) };

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		if (!strcmp(spellings[i], typed))
			return MATCH_WHOLE;
		if (ends_with_component(spellings[i], typed))
			match = strpbrk(typed, ":.") ? MATCH_WHOLE : MATCH_UNQUALIFIED;
	}
	return match;
}

/* Taking a name apart is slow, and every spelling of it keeps its words. */
static bool has_first_word(const char *typed, const char *name)
{
	size_t length = 0;

	typed += strspn(typed, "_");
	while (isalpha((unsigned char)typed[length]))
		length++;
	return memmem(name, strlen(name), typed, length);
}

enum name_match match_function_name(const char *typed, const char *name, const char *linkage_name)
{
	if (!strcmp(typed, name) || (*typed && !strcmp(typed, linkage_name)))
		return MATCH_EXACT;

	enum name_match match =
		has_first_word(typed, name) ? match_spellings(typed, name) : MATCH_NONE;
	struct name_part other = split_folded_names(name).second;

	if (match == MATCH_NONE && other.length) {
		AUTO_FREE char *folded = xstrndup(name + other.start, other.length);

		match = match_spellings(typed, folded);
	}
	if (match != MATCH_NONE)
		return match;
	if (strstr(name, typed) || (typed[0] == '_' && strstr(linkage_name, typed)))
		return MATCH_PART;
	return strcasestr(name, typed) ? MATCH_PART_IN_ANY_CASE : MATCH_NONE;
}

bool function_name_has(const char *name, const char *typed)
{
	return strstr(name, typed) || match_function_name(typed, name, "") <= MATCH_PART;
}

bool function_is_named(const struct profile *profile, function_id function, const char *typed)
{
	string_id linkage_name = profile->functions.items[function].linkage_name;

	return match_function_name(typed, function_label(profile, function),
				   profile_text(profile, linkage_name)) <= MATCH_WHOLE;
}

char *nearest_function_name(const struct profile *profile, const char *typed)
{
	enum name_match best = MATCH_NONE;
	const char *nearest = NULL;

	for (function_id function = 1; function < profile->functions.count; function++) {
		const char *name = function_label(profile, function);
		enum name_match match = match_function_name(typed, name, "");

		/* The profile need not be finished, so its order must not decide. */
		if (match < best || (nearest && match == best && strcmp(name, nearest) < 0)) {
			best = match;
			nearest = name;
		}
	}
	return nearest && best > MATCH_WHOLE ? xstrdup(nearest) : NULL;
}

bool binary_is_named(const struct profile *profile, binary_id binary, const char *typed)
{
	return !strcmp(typed, binary_label(profile, binary)) ||
	       !strcmp(typed, profile_text(profile, profile->binaries.items[binary].path));
}

/*
 * glibc copies what is repeated and follows empty matches in exponential time, so a short
 * expression can take gigabytes. Names need none of these forms.
 */
static struct error *check_expression(const char *text)
{
	double size = (double)strlen(text);

	for (const char *at = text; *at && size <= LONGEST_EXPRESSION; at++) {
		if (*at == '\\' && isdigit((unsigned char)at[1]))
			return error_new("back-references are not supported");
		if (*at == '\\' && at[1]) {
			at++;
		} else if (*at == '{') {
			const char *comma = at + 1 + strspn(at + 1, "0123456789");
			double most = strtod(*comma == ',' ? comma + 1 : comma, NULL);
			double copies = MAX(strtod(at + 1, NULL), most) + 1;

			size = at > text && strchr(")*+?}", at[-1]) ? size * copies : size + copies;
		} else if (strchr(")*+?}", *at) && at[1] && strchr("*+?", at[1])) {
			size *= 2;
		}
	}
	if (size > LONGEST_EXPRESSION)
		return error_new("the regular expression is too long, or repeats too much");
	return NULL;
}

static struct error *compile(const char *text, size_t length, regex_t **result)
{
	AUTO_FREE char *source = xstrndup(text, length);
	AUTO_FREE regex_t *expression = xmalloc(sizeof(*expression));

	TRY(check_expression(source));

	int failure = regcomp(expression, source, REG_EXTENDED | REG_NOSUB);

	if (failure) {
		char cause[128];

		regerror(failure, expression, cause, sizeof(cause));
		return error_new("bad regular expression '%s': %s", source, cause);
	}
	*result = TAKE(expression);
	return NULL;
}

struct error *name_patterns_add(name_patterns *patterns, const char *text, size_t line)
{
	struct name_pattern pattern = { text, line, .is_glob = strpbrk(text, "*?[\\") };
	size_t length = strlen(text);

	if (length > 2 && text[0] == '/' && text[length - 1] == '/')
		TRY(compile(text + 1, length - 2, &pattern.expression));
	VECTOR_PUSH(patterns, pattern);
	return NULL;
}

void name_patterns_free(name_patterns *patterns)
{
	VECTOR_EACH(pattern, patterns) {
		if (pattern->expression)
			regfree(pattern->expression);
		free(pattern->expression);
	}
	vector_free(patterns);
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
	if (pattern->expression)
		return !regexec(pattern->expression, name, 0, NULL, 0);
	if (!strcmp(pattern->text, name))
		return true;
	/* As a glob, "[vdso]" would match functions of one letter. */
	if (pattern->text[0] == '[' && !strpbrk(pattern->text, "*?"))
		return false;
	return pattern->is_glob && !fnmatch(pattern->text, name, 0);
}

bool pattern_matches_function(const struct name_pattern *pattern, const char *name,
			      const char *linkage_name)
{
	AUTO_OUTPUT struct output source = { 0 }, stem = { 0 };

	if (!pattern->expression &&
	    match_function_name(pattern->text, name, linkage_name) <= MATCH_WHOLE)
		return true;
	if (!pattern->expression && !pattern->is_glob)
		return false;
	spell(&source, &stem, name);
	/* Policies that were written for OCaml's mangled names still hold. */
	if (starts_with(linkage_name, "caml") && name_pattern_matches(pattern, linkage_name))
		return true;
	return name_pattern_matches(pattern, source.bytes) ||
	       name_pattern_matches(pattern, output_string(&stem));
}
