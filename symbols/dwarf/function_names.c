#include "symbols/dwarf/function_names.h"

#include <dwarf.h>

#include "base/demangle/demangle.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/dwarf/parameters.h"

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

	if (known != SET_ABSENT)
		return names->families.items[known];

	struct entry_walker walker = entry_walker_at(&names->layouts, parent);

	for (bool goes_on = walker.has_children;
	     goes_on && entry_walker_next(&walker) && walker.tag; family.count++) {
		VECTOR_PUSH(&names->children, (uintptr_t)walker.address);
		entry_walker_skip_children(&walker);
	}
	SET_ADD_KEYED(&names->families, &family, first);
	return family;
}

/* The entry at `address`, which is in the same unit as `neighbour`. */
static Dwarf_Die entry_at(const Dwarf_Die *neighbour, uint64_t address)
{
	return (Dwarf_Die){ .addr = (char *)neighbour->addr +
				    (ptrdiff_t)(address - (uintptr_t)neighbour->addr),
			    .cu = neighbour->cu };
}

/* False for the unit itself, and for an entry that is nested too deeply. */
static bool find_parent(struct function_names *names, Dwarf_Die *entry, Dwarf_Die *parent)
{
	if (!dwarf_diecu(entry, parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < MOST_QUALIFIERS; depth++) {
		struct family family = family_of(names, parent);

		if (!family.count)
			return false;

		const uint64_t *children = &names->children.items[family.first];
		uintptr_t sought = (uintptr_t)entry->addr;
		size_t before = count_keys_up_to(children, family.count, sizeof(*children), sought);

		if (!before)
			return false;
		if (children[before - 1] == sought)
			return true;
		*parent = entry_at(entry, children[before - 1]);
	}
	return false;
}

static bool move_to_parent(struct function_names *names, Dwarf_Die *entry)
{
	Dwarf_Die child = *entry;

	return find_parent(names, &child, entry);
}

static bool is_unit(int tag)
{
	return tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit;
}

/* The entry's own name, or NULL if it only refers to another that has one. */
static const char *own_name(Dwarf_Die *entry)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr(entry, DW_AT_name, &value));
}

static bool is_unnamed_class(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && !own_name(entry);
}

/* The type of a lambda has no name, and a call operator. */
static bool is_closure(Dwarf_Die *entry)
{
	Dwarf_Die child;

	for (int status = is_unnamed_class(entry) ? dwarf_child(entry, &child) : -1; status == 0;
	     status = dwarf_siblingof(&child, &child))
		if (starts_with(own_name(&child) ?: "", "operator()"))
			return true;
	return false;
}

struct closure {
	uint64_t line_and_column; /* the sort key */
	const void *entry;
};
typedef VECTOR(struct closure) closure_vector;

static void list_closures(Dwarf_Die *scope, closure_vector *closures)
{
	AUTO_VECTOR VECTOR(Dwarf_Die) blocks = { 0 };

	for (VECTOR_PUSH(&blocks, *scope); blocks.count;) {
		Dwarf_Die block = blocks.items[--blocks.count], child;

		for (int status = dwarf_child(&block, &child); status == 0;
		     status = dwarf_siblingof(&child, &child)) {
			int line = 0, column = 0;

			if (dwarf_tag(&child) == DW_TAG_lexical_block)
				VECTOR_PUSH(&blocks, child);
			if (!is_closure(&child))
				continue;
			dwarf_decl_line(&child, &line);
			dwarf_decl_column(&child, &column);
			VECTOR_PUSH(closures,
				    { (uint64_t)line << 32 | (uint32_t)column, child.addr });
		}
	}
}

/* Counts from 1 in the order of the source, within a function. 0 for one that is alone there. */
static uint32_t closure_number(struct function_names *names, Dwarf_Die *closure)
{
	struct numbered_closure sought = { closure->addr };

	if (SET_FIND_KEYED(&names->closures, &sought, number) == SET_ABSENT) {
		AUTO_VECTOR closure_vector all = { 0 };
		Dwarf_Die scope = *closure;

		while (move_to_parent(names, &scope) && dwarf_tag(&scope) == DW_TAG_lexical_block)
			;
		list_closures(&scope, &all);
		VECTOR_SORT_BY_KEY(&all);
		for (size_t i = 0; i < all.count; i++)
			SET_ADD_KEYED(&names->closures,
				      &((struct numbered_closure){ all.items[i].entry,
								   all.count > 1 ? i + 1 : 0 }),
				      number);
	}
	return SET_ENTRY(&names->closures, &sought, number)->number;
}

/* Appends one component of a qualified name. A block has none. */
static void write_component(struct function_names *names, Dwarf_Die *entry)
{
	const char *name = string_of(entry, DW_AT_name);
	int tag = dwarf_tag(entry);

	if (name)
		output_bytes(&names->text, name, strnlen(name, LONGEST_QUALIFIER));
	else if (tag == DW_TAG_namespace)
		output_text(&names->text, "(anonymous namespace)");
	else if (!is_closure(entry))
		output_text(&names->text, "{unnamed type}");
	else if (closure_number(names, entry))
		output_format(&names->text, "{lambda#%u}", closure_number(names, entry));
	else
		output_text(&names->text, "{lambda}");
}

/* Appends the name of `entry`, behind those of the namespaces, classes and functions around it. */
static void write_qualified(struct function_names *names, Dwarf_Die entry)
{
	Dwarf_Die parts[MOST_QUALIFIERS];
	size_t count = 0;

	entry = parts[count++] = declaration_of(entry);
	for (int i = 1; i < MOST_QUALIFIERS && move_to_parent(names, &entry); i++) {
		int tag = dwarf_tag(&entry);
		const char *linkage = tag == DW_TAG_subprogram ? linkage_name_of(&entry) : NULL;

		if (is_unit(tag))
			break;
		/* A linkage name is qualified already. */
		if (linkage) {
			if (!names->demangle || !demangle(&names->text, linkage))
				output_bytes(&names->text, linkage,
					     strnlen(linkage, LONGEST_QUALIFIER));
			output_text(&names->text, "::");
			break;
		}
		entry = declaration_of(entry);
		if (tag != DW_TAG_lexical_block)
			parts[count++] = entry;
	}
	while (count--) {
		write_component(names, &parts[count]);
		if (count)
			output_text(&names->text, "::");
	}
}

static struct overload overload_key(const Dwarf_Die *scope, const char *name)
{
	return (struct overload){ scope->addr, hash_bytes(name, strnlen(name, LONGEST_QUALIFIER)) };
}

/* Whether the scope of a declaration has another function of the same name. */
static bool is_overloaded(struct function_names *names, Dwarf_Die *declaration, const char *name)
{
	Dwarf_Die scope;

	if (!find_parent(names, declaration, &scope))
		return false;
	/* A global function without a linkage name is extern "C". */
	if (is_unit(dwarf_tag(&scope)) && dwarf_hasattr(declaration, DW_AT_external))
		return false;

	/* The entry without a name says that the scope has been counted. */
	struct overload scope_key = { scope.addr }, sought = overload_key(&scope, name);
	bool is_counted = SET_ENTRY(&names->overloads, &scope_key, count)->count++;

	struct family family = family_of(names, &scope);

	for (size_t i = 0; i < family.count && !is_counted; i++) {
		Dwarf_Die child = entry_at(declaration, names->children.items[family.first + i]);
		const char *other =
			dwarf_tag(&child) == DW_TAG_subprogram ? own_name(&child) : NULL;

		if (other && !dwarf_hasattr(&child, DW_AT_specification)) {
			struct overload key = overload_key(&scope, other);

			SET_ENTRY(&names->overloads, &key, count)->count++;
		}
	}
	return SET_ENTRY(&names->overloads, &sought, count)->count > 1;
}

static void write_type_name(void *names, Dwarf_Die *type)
{
	write_qualified(names, *type);
}

static int language_of(Dwarf_Die *entry)
{
	Dwarf_Die unit;

	return dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static const char *keep_text(struct function_names *names)
{
	return arena_string(&names->strings, names->text.bytes, names->text.size);
}

/*
 * gcc gives no linkage name to what is private to a file, such as lambdas and their users. These
 * get a parameter list only where the name alone would merge several functions.
 */
static const char *qualified_name(struct function_names *names, Dwarf_Die *function,
				  const char *name)
{
	Dwarf_Die declaration = declaration_of(*function);
	int language = language_of(&declaration);

	if (is_c(language) || !own_name(&declaration))
		return name;
	write_qualified(names, declaration);
	if (is_cxx(language) && is_overloaded(names, &declaration, name))
		write_parameters(&(struct type_writer){ &names->text, write_type_name, names },
				 &declaration);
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
	layout_cache_free(&names->layouts);
	set_free(&names->known);
	set_free(&names->families);
	set_free(&names->closures);
	set_free(&names->overloads);
	vector_free(&names->children);
	output_free(&names->text);
	arena_free(&names->strings);
}
