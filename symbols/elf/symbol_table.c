#include "symbols/elf/symbol_table.h"

#include "base/sort.h"
#include "symbols/elf/code_sections.h"
#include "symbols/elf/elf_symbols.h"

enum {
	NO_OUTER = UINT32_MAX,
	DEEPEST_NESTING = 16,
	BLOCK = 512,
	WANTED_BITS = 1 << 18,
	LARGEST_LEFT_OUT = 48 * BLOCK, /* its bits fit in one word */
	LONGEST_COMPARED_NAME = 4096
};

struct table_symbol {
	uint64_t start, end; /* without a size, `end` is at first that of its section */
	const char *name;
	uint32_t outer; /* the symbol within which this one starts */
	uint8_t rank;	/* of the name, among those for one address */
	uint8_t binding;
	bool has_size;
	bool is_indirect : 1, is_sized_function : 1;
};

static void mark(uint8_t *bits, uint64_t bit)
{
	bits[bit / 8] |= 1 << bit % 8;
}

void symbol_table_want(struct symbol_table *table, uint64_t address)
{
	uint64_t bit = address / BLOCK % WANTED_BITS;

	if (!table->wanted)
		table->wanted = xcalloc((WANTED_BITS + 64) / 8, 1);
	mark(table->wanted, bit);
	/* The first word is repeated at the end, so that a word can be read from any bit on. */
	if (bit < 64)
		mark(table->wanted, bit + WANTED_BITS);
}

/* This runs for every symbol, in no order that a branch predictor could learn. */
ALWAYS_INLINE bool is_wanted(const struct symbol_table *table, uint64_t start, uint64_t size)
{
	if (!table->wanted || !size || size > LARGEST_LEFT_OUT)
		return true;

	uint64_t bit = start / BLOCK % WANTED_BITS, count = howmany(start % BLOCK + size, BLOCK);
	uint64_t bits = load_u64(table->wanted + bit / 8, against_host_order(false)) >> bit % 8;

	return bits << (64 - count);
}

/* Addresses are asked for in order, and many share a symbol. */
static const struct table_symbol *last_up_to(struct symbol_table *table, uint64_t address)
{
	const struct table_symbol *recent = table->recent;

	if (!recent || recent == &VECTOR_LAST(&table->symbols) || address < recent->start ||
	    address >= recent[1].start)
		table->recent = VECTOR_FLOOR(&table->symbols, address);
	return table->recent;
}

/* A symbol without a size ends at the next, which may be one that was left out. */
bool symbol_table_covers(struct symbol_table *table, uint64_t address)
{
	const struct table_symbol *found = table->wanted ? last_up_to(table, address) : NULL;

	if (found && !found->has_size && address < found->end)
		for (uint64_t at = found->start / BLOCK; at <= (found->end - 1) / BLOCK; at++)
			if (at - found->start / BLOCK > LARGEST_LEFT_OUT / BLOCK ||
			    !is_wanted(table, at * BLOCK, 1))
				return false;
	return is_wanted(table, address, 1);
}

static bool names_code(const GElf_Sym *symbol, const char *name)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return symbol->st_name;
	case STT_NOTYPE:
		/* Not the marks that assemblers and annobin leave: $x, $d, .L1, .annobin_start. */
		return name[0] && name[0] != '$' && name[0] != '.';
	default:
		return false;
	}
}

/* As perf ranks them, so that reports can be compared. */
static uint8_t rank_of(const GElf_Sym *symbol)
{
	unsigned binding = GELF_ST_BIND(symbol->st_info);

	return (symbol->st_size != 0) << 2 | (binding != STB_WEAK) << 1 | (binding == STB_GLOBAL);
}

/* On big-endian ppc64 a function's symbol is that of a descriptor, which holds its address. */
static void follow_descriptor(const struct elf_file *file, const GElf_Shdr *descriptors,
			      GElf_Sym *symbol, struct code_section *section)
{
	uint64_t at = symbol->st_value - descriptors->sh_addr;

	if (at >= descriptors->sh_size)
		return;

	struct cursor descriptor = elf_file_bytes(file, descriptors->sh_offset + at, 8);

	symbol->st_value = cursor_u64(&descriptor);
	*section = (struct code_section){ symbol->st_value, symbol->st_value + symbol->st_size };
}

/* One symbol section that is being added. */
struct source {
	const struct elf_file *file;
	bool is_dynamic, has_descriptors;
	GElf_Shdr descriptors;
	code_sections sections;
};

static bool is_indirect(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static void add_symbol(struct symbol_table *table, const struct source *source, const char *name,
		       GElf_Sym symbol, uint32_t section_index)
{
	const GElf_Ehdr *header = &source->file->header;

	/* Among exported symbols alone, the next is no guide to where one ends. */
	if (section_index >= source->sections.count || (source->is_dynamic && !symbol.st_size))
		return;

	struct code_section section = source->sections.items[section_index];

	if (source->has_descriptors)
		follow_descriptor(source->file, &source->descriptors, &symbol, &section);

	uint64_t start = symbol.st_value + (header->e_type == ET_REL ? section.start : 0);

	if (header->e_machine == EM_ARM)
		start &= ~(uint64_t)1; /* marks Thumb code */
	if (start >= section.start && start < section.end && names_code(&symbol, name))
		VECTOR_PUSH(&table->symbols,
			    (struct table_symbol){
				    .start = start,
				    .end = symbol.st_size ? saturating_add(start, symbol.st_size)
							  : section.end,
				    .name = name,
				    .rank = rank_of(&symbol),
				    .binding = GELF_ST_BIND(symbol.st_info),
				    .has_size = symbol.st_size,
				    .is_sized_function = symbol.st_size &&
							 GELF_ST_TYPE(symbol.st_info) == STT_FUNC,
				    .is_indirect = is_indirect(&symbol),
			    });
}

void symbol_table_add(struct symbol_table *table, const struct elf_file *file, uint32_t type)
{
	const struct elf_symbols symbols = elf_symbols_of_type(file, type);
	struct source source = { file, type == SHT_DYNSYM };

	source.has_descriptors = file->header.e_machine == EM_PPC64 &&
				 elf_file_section(file, ".opd", &source.descriptors);
	code_sections_list(file, &source.sections);

	bool values_are_addresses = !source.has_descriptors && file->header.e_type != ET_REL &&
				    file->header.e_machine != EM_ARM;

	for (size_t i = 0; i < symbols.count; i++) {
		GElf_Sym symbol;
		uint32_t section;
		const char *name = elf_symbols_get(&symbols, i, &symbol, &section);

		/* PLT stubs are named after indirect functions, hit or not. */
		if (name && (is_wanted(table, symbol.st_value, symbol.st_size) ||
			     is_indirect(&symbol) || !values_are_addresses))
			add_symbol(table, &source, name, symbol, section);
	}
	vector_free(&source.sections);
}

static size_t leading_underscores(const char *name)
{
	size_t count = 0;

	while (name[count] == '_' && count < LONGEST_COMPARED_NAME)
		count++;
	return count == 1 && (name[1] == 'Z' || name[1] == 'R') ? 0 : count;
}

/* The rest of perf's order, which is left until a symbol is hit because it reads the names. */
static bool is_better_alias(const struct table_symbol *new, const struct table_symbol *old)
{
	int order =
		COMPARE(new->rank, old->rank)
			?: COMPARE(leading_underscores(old->name), leading_underscores(new->name));

	return order ? order > 0
		     : strnlen(new->name, LONGEST_COMPARED_NAME) >
			       strnlen(old->name, LONGEST_COMPARED_NAME);
}

/* Names of different sizes are no aliases: the shorter would be given to code beyond its end. */
static int compare_claims(const struct table_symbol *a, const struct table_symbol *b)
{
	return COMPARE(a->rank, b->rank) ?: COMPARE(a->end, b->end);
}

/* Moves the names of `best` from [first, end) to `kept`, and returns where they end there. */
static uint32_t keep_aliases(struct table_symbol *all, uint32_t kept, size_t first, size_t end,
			     const struct table_symbol *best)
{
	size_t limit = kept + MOST_ALIASES, lesser = 0;

	for (size_t i = first; i < end && kept < limit; i++) {
		bool is_lesser = all[i].is_sized_function && all[i].end == best->end;

		/* Names of a lower rank must leave room for those of the best. */
		if (!compare_claims(&all[i], best) || all[i].is_indirect ||
		    (is_lesser && lesser++ < MOST_ALIASES / 2))
			all[kept++] = all[i];
	}
	return kept;
}

/* The last of the names for one address stands for the symbol. */
void symbol_table_finish(struct symbol_table *table)
{
	VECTOR_SORT_BY_KEY(&table->symbols);

	struct table_symbol *all = table->symbols.items;
	uint32_t kept = 0, open = NO_OUTER;

	for (size_t first = 0, next = 0; first < table->symbols.count; first = next) {
		struct table_symbol best = all[first];

		for (; next < table->symbols.count && all[next].start == best.start; next++)
			if (compare_claims(&all[next], &best) > 0)
				best = all[next];
		if (kept && !all[kept - 1].has_size)
			all[kept - 1].end = MIN(all[kept - 1].end, best.start);
		while (open != NO_OUTER && all[open].end <= best.start)
			open = all[open].outer;
		/* A label inside a function does not split it. */
		if (open != NO_OUTER && !best.has_size)
			continue;
		kept = keep_aliases(all, kept, first, next, &best);
		all[kept - 1].has_size = best.has_size;
		all[kept - 1].end = best.end;
		all[kept - 1].outer = open;
		open = kept - 1;
	}
	table->symbols.count = kept;
}

static const char *best_name(const struct symbol_table *table, const struct table_symbol *last,
			     bool only_indirect)
{
	const struct table_symbol *all = table->symbols.items, *best = NULL;

	for (size_t i = (size_t)(last - all) + 1; i-- && all[i].start == last->start;)
		if ((all[i].is_indirect || !only_indirect) &&
		    (!best || !is_better_alias(best, &all[i])))
			best = &all[i];
	return best ? best->name : NULL;
}

size_t symbol_table_aliases(const struct symbol_table *table, uint64_t start,
			    struct alias aliases[MOST_ALIASES])
{
	const struct table_symbol *last = VECTOR_FLOOR(&table->symbols, start), *first = last;
	size_t count = 0;

	while (first && first > table->symbols.items && first[-1].start == start)
		first--;
	for (const struct table_symbol *each = first; each && each <= last; each++)
		if (each->start == start && each->is_sized_function)
			aliases[count++] = (struct alias){ each->name, each->binding };
	return count;
}

const char *symbol_table_indirect_name(const struct symbol_table *table, uint64_t resolver)
{
	const struct table_symbol *found = VECTOR_FLOOR(&table->symbols, resolver);

	return found && found->start == resolver ? best_name(table, found, true) : NULL;
}

struct symbol symbol_table_find(struct symbol_table *table, uint64_t address)
{
	const struct table_symbol *found = last_up_to(table, address);

	for (int depth = 0; found && depth < DEEPEST_NESTING; depth++) {
		if (address < found->end)
			return (struct symbol){ best_name(table, found, false), found->start,
						found->end - found->start };
		found = found->outer == NO_OUTER ? NULL : &table->symbols.items[found->outer];
	}
	return (struct symbol){ 0 };
}

void symbol_table_free(struct symbol_table *table)
{
	vector_free(&table->symbols);
	free(table->wanted);
	*table = (struct symbol_table){ 0 };
}
