#include "symbols/symbolizer/aliases.h"

#include <ctype.h>

#include "base/demangle/demangle.h"
#include "base/text.h"

#define INTERNAL_PREFIX "__GI_"

enum {
	LONGEST_COMPARED_NAME = 4096,
	/* Each alias must be demangled, and a linker may fold a thousand into one function. */
	MOST_EXAMINED = 8
};

bool linker_can_fold(const struct elf_file *file)
{
	struct cursor comment = elf_file_section_bytes(file, ".comment");

	for (const char *line;
	     cursor_left(&comment) && (line = cursor_string(&comment)) && !comment.overrun;)
		if (strstr(line, "LLD") || starts_with(line, "mold") || strstr(line, "Wild"))
			return true;
	return elf_file_section(file, ".note.gnu.gold-version", NULL);
}

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

/* The "@@GLIBC_2.34" that ends a name, or NULL. The names of JIT code may hold at signs too. */
static const char *version_of(const char *name)
{
	const char *version = strchr(name, '@');

	if (!version || version == name || strpbrk(name, " /:"))
		return NULL;
	return version[1] == '@' || isupper((unsigned char)version[1]) ? version : NULL;
}

/* A single at sign marks an old version, which new programs cannot link to. */
static bool is_obsolete(const char *name)
{
	const char *version = version_of(name);

	return version && version[1] != '@';
}

/* The lowest is the name that a programmer would call the function by. */
static size_t obscurity(struct alias alias)
{
	return (size_t)starts_with(alias.name, INTERNAL_PREFIX) << 18 |
	       (size_t)is_obsolete(alias.name) << 17 | (size_t)(alias.binding == STB_LOCAL) << 16 |
	       MIN(strspn(alias.name, "_"), UINT16_MAX);
}

/* `chosen` is kept unless another is plainly better. */
static struct alias best_known_alias(const struct alias *aliases, size_t count, struct alias chosen)
{
	if (!starts_with(chosen.name, INTERNAL_PREFIX) && !is_obsolete(chosen.name))
		return chosen;
	for (size_t i = 0; i < count; i++)
		if (obscurity(aliases[i]) < obscurity(chosen))
			chosen = aliases[i];
	return chosen;
}

/* Appends the name without what follows any of the `endings`, and without glibc's prefix. */
static void write_plain(struct output *out, const char *name, const char *endings, bool demangles)
{
	if (starts_with(name, INTERNAL_PREFIX) && name[strlen(INTERNAL_PREFIX)])
		name += strlen(INTERNAL_PREFIX);

	AUTO_FREE char *bare = xstrndup(name, 1 + strcspn(name + !!*name, endings));

	if (!demangles || !demangle(out, bare))
		output_text(out, bare);
}

/* C++ has up to three symbols for each constructor and destructor, which differ in one digit. */
static bool are_constructor_variants(const char *one, const char *other)
{
	size_t same = 0;

	while (one[same] && one[same] == other[same])
		same++;
	return same && one[same] && other[same] && strchr("CD", one[same - 1]) &&
	       !strcmp(one + same + 1, other + same + 1);
}

/* C libraries give a function further names on purpose: weak, reserved or derived ones. */
static bool is_deliberate(struct alias one, struct alias other)
{
	return one.binding == STB_WEAK || other.binding == STB_WEAK ||
	       (one.name[0] == '_' && !is_mangled(one.name)) ||
	       (other.name[0] == '_' && !is_mangled(other.name));
}

/* gcc folds static C functions itself. A name made from another, as "IA__f" is, is no such one. */
static bool may_be_folded_by_compiler(struct alias one, struct alias other)
{
	return (one.binding == STB_LOCAL || other.binding == STB_LOCAL) &&
	       !strstr(one.name, other.name) && !strstr(other.name, one.name);
}

static bool is_other_function(struct alias one, struct alias other, bool linker_folds)
{
	bool are_mangled = is_mangled(one.name) && is_mangled(other.name);

	if (strchr(one.name, '@') || strchr(other.name, '@') ||
	    strnlen(other.name, LONGEST_COMPARED_NAME) == LONGEST_COMPARED_NAME)
		return false;
	/* Compilers fold any C++ and Rust functions themselves. */
	if (are_mangled ? are_constructor_variants(one.name, other.name)
			: is_deliberate(one, other) ||
				  !(linker_folds || may_be_folded_by_compiler(one, other)))
		return false;

	AUTO_OUTPUT struct output a = { 0 }, b = { 0 };

	/* Instances of a Rust generic differ only in a hash, and clones in a suffix after a dot. */
	write_plain(&a, one.name, are_mangled ? "" : ".", true);
	write_plain(&b, other.name, are_mangled ? "" : ".", true);

	const char *x = output_string(&a), *y = output_string(&b);
	size_t x_length = (size_t)((strstr(x, " [clone .") ?: x + a.size) - x);
	size_t y_length = (size_t)((strstr(y, " [clone .") ?: y + b.size) - y);

	return x_length != y_length || memcmp(x, y, x_length) != 0;
}

/* Finds up to two aliases that are functions other than `own` and each other. */
static size_t find_folded(const struct alias *aliases, size_t count, struct alias own,
			  bool linker_folds, struct alias found[2])
{
	size_t found_count = 0;

	for (size_t i = 0; i < MIN(count, MOST_EXAMINED) && found_count < 2; i++)
		if (aliases[i].name != own.name &&
		    is_other_function(own, aliases[i], linker_folds) &&
		    (!found_count || is_other_function(found[0], aliases[i], linker_folds)))
			found[found_count++] = aliases[i];
	return found_count;
}

bool write_shown_name(struct output *out, const struct symbol_table *table, struct symbol symbol,
		      struct alias_rules rules)
{
	struct alias aliases[MOST_ALIASES], own = { symbol.name, STB_LOCAL }, folded[2];
	size_t count = symbol_table_aliases(table, symbol.start, aliases);

	for (size_t i = 0; i < count; i++)
		if (aliases[i].name == symbol.name)
			own = aliases[i];

	size_t folded_count = find_folded(aliases, count, own, rules.linker_folds, folded);
	bool is_internal = starts_with(own.name, INTERNAL_PREFIX) || version_of(own.name);

	if (!folded_count && !(is_internal && rules.demangle))
		return false;
	if (rules.demangle)
		write_plain(out, best_known_alias(aliases, count, own).name, is_internal ? "@" : "",
			    true);
	else
		output_text(out, own.name);
	if (folded_count) {
		output_text(out, " [or ");
		write_plain(out, folded[0].name, "", rules.demangle);
		output_text(out, folded_count > 1 ? ", or others]" : "]");
	}
	return true;
}
