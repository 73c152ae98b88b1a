/* The names of what code refers to. */
#include "base/parallel.h"
#include "base/sort.h"
#include "symbols/disassembly/code.h"
#include "symbols/elf/relocations.h"
#include "symbols/symbolizer/binary_state.h"

struct naming {
	struct binary *binary;
	struct reference *references;
	size_t count;
	/* For each reference, the address to look for a function at. */
	uint64_t *destinations;
};

static size_t first_reference_from(const struct naming *naming, uint64_t address)
{
	return address ? count_keys_up_to(naming->references, naming->count,
					  sizeof(*naming->references), address - 1)
		       : 0;
}

static void name_variables(struct naming *naming)
{
	struct elf_symbols symbols = binary_linked_symbols(naming->binary);
	/* Symbols can all cover every reference. */
	size_t steps_left = 16 * naming->count;

	for (size_t i = 0; i < symbols.count; i++) {
		GElf_Sym symbol;
		const char *name = elf_symbols_get(&symbols, i, &symbol, NULL);

		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_shndx)
			continue;
		for (size_t at = first_reference_from(naming, symbol.st_value), first = at;
		     at < naming->count && steps_left &&
		     naming->references[at].address - symbol.st_value < symbol.st_size;
		     at++, steps_left--) {
			if (at == first)
				name = readable_name(&naming->binary->readable_names, name);
			naming->references[at].name = name;
			naming->references[at].offset =
				naming->references[at].address - symbol.st_value;
		}
	}
}

static void name_slot(void *context, const GElf_Rela *entry, const char *name)
{
	struct naming *naming = context;
	size_t at = first_reference_from(naming, entry->r_offset);

	if (at == naming->count || naming->references[at].address != entry->r_offset)
		return;
	if (name)
		naming->references[at].name = readable_name(&naming->binary->readable_names, name);
	else if (entry->r_addend)
		naming->destinations[at] = (uint64_t)entry->r_addend;
}

static void name_data(struct naming *naming)
{
	LOCK_SCOPE(&naming->binary->lock);
	const struct elf_file *file = naming->binary->files.code;
	static const char *const tables[] = { ".got", ".got.plt" };

	name_variables(naming);
	for (size_t i = 0; file && i < COUNT_OF(tables); i++) {
		GElf_Shdr table;

		if (elf_file_section(file, tables[i], &table) &&
		    first_reference_from(naming, table.sh_addr) !=
			    first_reference_from(naming, table.sh_addr + table.sh_size))
			relocations_visit(
				file, RELOCATIONS_AT_LOAD_TIME,
				(struct relocated_range){ table.sh_addr,
							  table.sh_addr + table.sh_size - 1 },
				name_slot, naming);
	}
}

/* A loaded module also calls the kernel and other modules, which the same list names. */
static void name_in_kernel(struct binary *binary, struct reference *reference)
{
	LOCK_SCOPE(&binary->lock);
	const struct kernel_list *list = binary->kernel_list;

	if (!list || reference->name)
		return;

	struct symbol symbol = kernel_list_find(list, NULL, reference->address,
						&(struct kallsyms_finder){ &binary->log.text });

	reference->name = symbol.name;
	reference->offset = reference->address - symbol.start;
}

void code_name_references(const struct code *code, struct reference *references, size_t count)
{
	AUTO_FREE uint64_t *destinations = xcalloc(count + 1, sizeof(*destinations));
	AUTO_VECTOR VECTOR(struct resolution) lookups = { 0 };
	uint64_t position;

	for (size_t i = 0; i < count; i++)
		destinations[i] = references[i].address;
	name_data(&(struct naming){ code->binary, references, count, destinations });
	for (size_t i = 0; i < count; i++)
		if (!references[i].name && code_position_of(code, destinations[i], &position))
			VECTOR_PUSH(&lookups, { .position = position, .tag = (uint32_t)i });
	VECTOR_SORT_BY_KEY(&lookups);
	binary_resolve(code->binary, lookups.items, lookups.count, 0, 1);
	VECTOR_EACH(lookup, &lookups) {
		struct reference *reference = &references[lookup->tag];

		if (lookup->address == destinations[lookup->tag]) {
			reference->name = lookup->symbol ?: lookup->label;
			reference->offset = lookup->address - lookup->symbol_start;
		}
		name_in_kernel(code->binary, reference);
	}
}
