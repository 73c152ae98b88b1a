#include "symbols/readable_names.h"

#include "base/parallel.h"

enum {
	NAMES_IN_PART = 64 /* a tenth of a millisecond's work */
};

struct readable_name {
	const char *raw;
	uint64_t start, use;
	const char *readable;
};

uint32_t readable_names_ask(struct readable_names *names, struct symbol symbol, enum name_use use)
{
	struct readable_name name = { symbol.name, use == NAME_IN_TABLE ? symbol.start : 0, use };

	return SET_ADD_KEYED(&names->names, &name, readable);
}

/* Nothing, for one that stays as it is. What follows an @ is a version, and is not mangled. */
static void write_name(struct output *out, const struct readable_names *names,
		       const struct readable_name *name)
{
	bool is_stub = name->use == NAME_OF_STUB;

	if ((name->use == NAME_IN_TABLE &&
	     names->write_alias(names->table, out, (struct symbol){ name->raw, name->start })) ||
	    (!is_stub && !may_be_mangled(name->raw)))
		return;

	const char *version = strchrnul(name->raw, '@');
	AUTO_FREE char *cut = *version ? xstrndup(name->raw, (size_t)(version - name->raw)) : NULL;
	const char *bare = cut ?: name->raw;

	if (names->no_demangle || !demangle(out, bare)) {
		if (!is_stub)
			return;
		output_text(out, bare);
	}
	output_text(out, is_stub ? "@plt" : version);
}

static void write_part(void *context, size_t index, UNUSED unsigned worker, struct output *part)
{
	const struct readable_names *names = context;
	size_t first = names->made + index * NAMES_IN_PART;

	for (size_t i = first, end = MIN(first + NAMES_IN_PART, names->names.count); i < end; i++) {
		__builtin_prefetch(names->names.items[MIN(i + 4, end - 1)].raw);
		write_name(part, names, &names->names.items[i]);
		output_char(part, '\0');
	}
}

void readable_names_make(struct readable_names *names, unsigned jobs)
{
	size_t count = names->names.count - names->made;
	AUTO_OUTPUT struct output all = { 0 };

	if (!count)
		return;
	parallel_output(&all, jobs, howmany(count, NAMES_IN_PART), write_part, names);

	const char *text = arena_copy(&names->text, all.bytes, all.size);

	for (; names->made < names->names.count; text += strlen(text) + 1) {
		struct readable_name *name = &names->names.items[names->made++];

		name->readable = *text ? text : name->raw;
	}
}

const char *readable_names_get(const struct readable_names *names, uint32_t id)
{
	return names->names.items[id].readable;
}

const char *readable_name(struct readable_names *names, const char *raw)
{
	uint32_t id = readable_names_ask(names, (struct symbol){ raw }, NAME_BY_ITSELF);

	readable_names_make(names, 1);
	return readable_names_get(names, id);
}

void readable_names_free(struct readable_names *names)
{
	set_free(&names->names);
	arena_free(&names->text);
}
