#include "symbols/dwarf/function_names.h"

#include <dwarf.h>

#include "base/sort.h"
#include "symbols/demangle.h"

enum {
	MOST_REFERENCES = 16, /* from a copy of a function to its declaration */
	MOST_QUALIFIERS = 32,
	LONGEST_QUALIFIER = 16 << 10
};

static const char *string_of(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute value;
	const char *text = dwarf_formstring(dwarf_attr_integrate(entry, attribute, &value));

	return text && *text ? text : NULL;
}

static const char *linkage_name_of(Dwarf_Die *function)
{
	const char *name = string_of(function, DW_AT_linkage_name);

	return name ? name : string_of(function, DW_AT_MIPS_linkage_name);
}

const char *function_symbol_name(Dwarf_Die *function)
{
	const char *name = linkage_name_of(function);

	return name ? name : string_of(function, DW_AT_name);
}

static bool follow(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute reference;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(entry, attribute, &reference), &target))
		return false;
	*entry = target;
	return true;
}

/* Only the declaration stands within the namespaces and classes that the name is in. */
static Dwarf_Die declaration_of(Dwarf_Die entry)
{
	for (int i = 0; i < MOST_REFERENCES; i++)
		if (!follow(&entry, DW_AT_abstract_origin) &&
		    !follow(&entry, DW_AT_specification) && !follow(&entry, DW_AT_signature))
			break;
	return entry;
}

static struct family family_of(struct function_names *names, Dwarf_Die *parent)
{
	struct family family = { parent->addr, names->children.count };
	uint32_t known = SET_FIND_KEYED(&names->families, &family, first);
	Dwarf_Die child;

	if (known != SET_ABSENT)
		return names->families.items[known];
	for (int status = dwarf_child(parent, &child); status == 0;
	     status = dwarf_siblingof(&child, &child), family.count++)
		VECTOR_PUSH(&names->children, (uintptr_t)child.addr);
	SET_ADD_KEYED(&names->families, &family, first);
	return family;
}

/* False at the top level of a unit. */
static bool move_to_parent(struct function_names *names, Dwarf_Die *entry)
{
	Dwarf_Die parent;

	if (!dwarf_diecu(entry, &parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < MOST_QUALIFIERS; depth++) {
		struct family family = family_of(names, &parent);

		if (!family.count)
			return false;

		const uint64_t *children = &names->children.items[family.first];
		uintptr_t sought = (uintptr_t)entry->addr;
		size_t before = count_keys_up_to(children, family.count, sizeof(*children), sought);

		if (!before)
			return false;
		if (children[before - 1] == sought) {
			*entry = parent;
			return depth > 0;
		}
		parent = (Dwarf_Die){ .addr = (char *)entry->addr - (sought - children[before - 1]),
				      .cu = entry->cu };
	}
	return false;
}

/* Collects the names around `entry`, innermost first. The last may be a whole mangled name. */
static size_t find_qualifiers(struct function_names *names, Dwarf_Die entry,
			      const char *parts[MOST_QUALIFIERS])
{
	size_t count = 1;

	for (int i = 1; i < MOST_QUALIFIERS; i++) {
		entry = declaration_of(entry);
		if (!move_to_parent(names, &entry))
			break;

		int tag = dwarf_tag(&entry);
		Dwarf_Die declaration = declaration_of(entry);
		const char *name = string_of(&declaration, DW_AT_name);
		const char *linkage = tag == DW_TAG_subprogram ? linkage_name_of(&entry) : NULL;

		if (linkage) {
			parts[count++] = linkage;
			break;
		}
		if (!name && tag == DW_TAG_namespace)
			name = "(anonymous namespace)";
		else if (!name && tag != DW_TAG_lexical_block)
			name = strncmp(parts[count - 1], "operator()", 10) ? "{unnamed type}"
									   : "{lambda}";
		if (name)
			parts[count++] = name;
	}
	return count;
}

static bool is_c(Dwarf_Die *entry)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static const char *keep_text(struct function_names *names)
{
	return arena_string(&names->strings, names->text.bytes, names->text.size);
}

/* gcc gives no linkage name to what is private to a file, such as lambdas and their users. */
static const char *qualified_name(struct function_names *names, Dwarf_Die *function,
				  const char *name)
{
	const char *parts[MOST_QUALIFIERS] = { name };
	Dwarf_Die declaration = declaration_of(*function);
	size_t count = is_c(&declaration) ? 1 : find_qualifiers(names, declaration, parts);

	if (count == 1)
		return name;
	while (count--) {
		if (!names->demangle || !demangle(&names->text, parts[count]))
			output_bytes(&names->text, parts[count],
				     strnlen(parts[count], LONGEST_QUALIFIER));
		if (count)
			output_text(&names->text, "::");
	}
	return keep_text(names);
}

static struct function_name work_out_name(struct function_names *names, Dwarf_Die *function)
{
	const char *linkage = linkage_name_of(function), *name = string_of(function, DW_AT_name);

	names->text.size = 0;
	if (linkage && !names->demangle)
		return (struct function_name){ linkage, linkage };
	if (linkage && demangle(&names->text, linkage))
		return (struct function_name){ keep_text(names), linkage };
	/* A linkage name that is not mangled is an alias, such as glibc's __GI_strlen. */
	return (struct function_name){ name ? qualified_name(names, function, name) : linkage,
				       linkage };
}

struct function_name function_name(struct function_names *names, Dwarf_Die *function)
{
	Dwarf_Die origin = *function;

	/* All the copies that were inlined share an origin. */
	if (dwarf_tag(&origin) == DW_TAG_inlined_subroutine)
		follow(&origin, DW_AT_abstract_origin);

	struct named_function named = { origin.addr };
	uint32_t known = SET_FIND_KEYED(&names->known, &named, name);

	if (known != SET_ABSENT)
		return names->known.items[known].name;
	named.name = work_out_name(names, &origin);
	SET_ADD_KEYED(&names->known, &named, name);
	return named.name;
}

void function_names_free(struct function_names *names)
{
	set_free(&names->known);
	set_free(&names->families);
	vector_free(&names->children);
	output_free(&names->text);
	arena_free(&names->strings);
}
