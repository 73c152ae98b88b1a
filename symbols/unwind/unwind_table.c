#include "symbols/unwind/unwind_table.h"

#include <dwarf.h>

#include "base/arena.h"
#include "base/parallel.h"
#include "base/set.h"
#include "base/sort.h"
#include "symbols/dwarf/sections.h"
#include "symbols/unwind/stubs.h"

enum {
	/* The dynamic linker's _start has no table, and makes its calls within this many bytes. */
	ENTRY_CODE_SIZE = 64
};

/* A stretch of the file that holds code. */
struct code_range {
	uint64_t offset, size, address;
	bool binds_lazily;
};

typedef VECTOR(struct code_range) code_ranges;

struct known_rule {
	uint64_t position, is_return;
	const struct unwind_rule *rule;
};

struct unwind_table {
	const struct elf_file *runtime;
	const struct architecture *architecture;
	code_ranges segments, plts;

	pthread_mutex_t lock; /* guards all below */
	Elf *elf;
	Dwarf_CFI *eh_frame, *debug_frame;
	const struct elf_file *(*find_debug_file)(void *context); /* NULL once it has been tried */
	void *context;
	struct debug_sections debug_sections;
	Dwarf *debug_handle;
	SET(struct known_rule) known;
	struct arena rules;
};

const struct unwind_rule unwind_no_rule = { .kind = RULE_NONE };

static void add_code(struct unwind_table *table, code_ranges *ranges, struct code_range range)
{
	if (!elf_file_bytes(table->runtime, range.offset, range.size).overrun)
		VECTOR_PUSH(ranges, range);
}

static void find_segments(struct unwind_table *table)
{
	VECTOR_EACH(segment, &table->runtime->segments)
		if (segment->p_flags & PF_X)
			add_code(table, &table->segments,
				 (struct code_range){ segment->p_offset, segment->p_filesz,
						      segment->p_vaddr });
	VECTOR_SORT_BY_KEY(&table->segments);
}

static void find_plts(struct unwind_table *table)
{
	size_t strings;
	GElf_Shdr header;

	if (elf_getshdrstrndx(table->elf, &strings) != 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(table->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;

		const char *name = elf_strptr(table->elf, strings, header.sh_name);

		if (name && (!strncmp(name, ".plt", 4) || !strcmp(name, ".iplt")))
			add_code(table, &table->plts,
				 (struct code_range){ header.sh_offset, header.sh_size,
						      header.sh_addr, !strcmp(name, ".plt") });
	}
	VECTOR_SORT_BY_KEY(&table->plts);
}

static Elf *private_handle(const struct elf_file *file)
{
	return elf_memory((char *)file->image, file->image_size);
}

struct unwind_table *unwind_table_open(const struct elf_file *runtime,
				       const struct elf_file *(*find_debug_file)(void *context),
				       void *context)
{
	struct unwind_table *table = xmalloc(sizeof(*table));

	*table = (struct unwind_table){
		.runtime = runtime,
		.architecture = architecture_of_elf(
			runtime->header.e_machine, runtime->header.e_ident[EI_CLASS] == ELFCLASS32),
		/* It is held for a microsecond, which is less than it takes to sleep. */
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.elf = private_handle(runtime),
		.find_debug_file = find_debug_file,
		.context = context,
	};
	if (table->elf && table->architecture) {
		find_segments(table);
		find_plts(table);
		table->eh_frame = dwarf_getcfi_elf(table->elf);
		debug_sections_find(&table->debug_sections, runtime, table->elf);
	}
	return table;
}

void unwind_table_close(struct unwind_table *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->eh_frame);
	debug_handle_close(table->debug_handle);
	debug_sections_free(&table->debug_sections);
	elf_end(table->elf);
	vector_free(&table->segments);
	vector_free(&table->plts);
	set_free(&table->known);
	arena_free(&table->rules);
	free(table);
}

static Dwarf_CFI *debug_frame(struct unwind_table *table)
{
	struct debug_sections *sections = &table->debug_sections;

	if (!sections->of[DEBUG_FRAME].size && table->find_debug_file) {
		const struct elf_file *file = TAKE(table->find_debug_file)(table->context);
		Elf *elf = file ? private_handle(file) : NULL;

		if (elf) {
			debug_sections_free(sections);
			debug_sections_find(sections, file, elf);
		}
		elf_end(elf);
	}
	if (sections->of[DEBUG_FRAME].size && !table->debug_handle) {
		debug_sections_inflate(sections, SECTIONS_FOR_FRAMES, 1);
		table->debug_handle = debug_handle_open(sections, SECTIONS_FOR_FRAMES, NULL);
		table->debug_frame = dwarf_getcfi(table->debug_handle);
	}
	return table->debug_frame;
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

/* libdw keeps an expression as long as the table, but spells simple rules in the caller's array. */
static struct expression keep_expression(struct unwind_table *table, const Dwarf_Op *operations,
					 size_t count)
{
	if (count <= 3)
		operations = arena_copy(&table->rules, operations, count * sizeof(*operations));
	return (struct expression){ operations, count };
}

static bool read_cfa(struct unwind_table *table, Dwarf_Frame *frame, struct unwind_rule *rule)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx && operations->number < REGISTER_COUNT &&
	    fits_offset(operations->number2)) {
		rule->cfa_register = (uint8_t)operations->number;
		rule->cfa_offset = (int32_t)operations->number2;
	} else {
		rule->cfa_register = NO_REGISTER;
		rule->cfa_expression = keep_expression(table, operations, count);
	}
	return true;
}

static bool read_registers(struct unwind_table *table, Dwarf_Frame *frame, struct unwind_rule *rule)
{
	struct computed_register computed[REGISTER_COUNT];

	for (uint8_t number = 0; number < table->architecture->table_registers; number++) {
		Dwarf_Op room[3], *operations;
		size_t count;

		if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
			return false;
		if (!count) {
			/*
			 * libdw calls many registers undefined that a table merely leaves out, so
			 * that only counts for the return address.
			 */
			if (operations && number == rule->return_register &&
			    (number == table->architecture->link ||
			     number == table->architecture->pc))
				rule->kind = RULE_ROOT;
			continue;
		}

		bool at_cfa = operations[0].atom == DW_OP_call_frame_cfa;

		if (at_cfa && count == 1)
			rule_add_saved(rule, number, 0);
		else if (at_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst &&
			 fits_offset(operations[1].number))
			rule_add_saved(rule, number, (int32_t)operations[1].number);
		else if (number != table->architecture->sp || !at_cfa || count != 2 ||
			 operations[1].atom != DW_OP_stack_value) /* sp = CFA goes without saying */
			computed[rule->computed_count++] = (struct computed_register){
				number, keep_expression(table, operations, count)
			};
	}
	if (rule->computed_count)
		rule->computed = arena_copy(&table->rules, computed,
					    rule->computed_count * sizeof(*computed));
	return true;
}

static bool read_rule(struct unwind_table *table, Dwarf_CFI *cfi, uint64_t address,
		      struct unwind_rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Addr start;
	bool is_signal;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
		return false;

	int return_register = dwarf_frame_info(frame, &start, NULL, &is_signal);

	if (return_register < 0 || return_register >= table->architecture->table_registers)
		return false;
	rule->kind = is_signal ? RULE_SIGNAL : RULE_CALL;
	rule->return_register = (uint8_t)return_register;
	if (read_registers(table, frame, rule) &&
	    (rule->kind == RULE_ROOT || read_cfa(table, frame, rule)))
		return true;
	*rule = unwind_no_rule;
	return false;
}

static struct code_place place_in(const struct unwind_table *table, const struct code_range *range,
				  uint64_t position)
{
	return (struct code_place){ table->runtime->image + range->offset, range->size,
				    position - range->offset };
}

static void find_rule(struct unwind_table *table, uint64_t position, bool is_return,
		      struct unwind_rule *rule)
{
	/* A call that never returns can be the last instruction of its function. */
	uint64_t within = position - is_return;
	const struct code_range *segment = VECTOR_FLOOR(&table->segments, within);
	const struct code_range *plt = VECTOR_FLOOR(&table->plts, within);

	if (!segment || within - segment->offset >= segment->size)
		return;

	const struct architecture *architecture = table->architecture;
	struct code_place code = place_in(table, segment, position);
	uint64_t address = segment->address + (within - segment->offset);
	uint64_t entry = table->runtime->header.e_entry;

	if (rule_for_signal_trampoline(architecture, code, rule))
		return;
	/* Linkers' own tables for stubs are missing or, for lazy binding, often wrong. */
	if (!is_return && plt && position - plt->offset < plt->size) {
		rule_for_plt(architecture, place_in(table, plt, position), plt->binds_lazily, rule);
		return;
	}
	if (read_rule(table, table->eh_frame, address, rule) ||
	    read_rule(table, debug_frame(table), address, rule))
		return;
	if (entry && address - entry < ENTRY_CODE_SIZE)
		rule->kind = RULE_ROOT;
	else if (!is_return)
		rule_for_frame_edge(architecture, code, rule);
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table,
					    const struct architecture *architecture,
					    uint64_t position, bool is_return)
{
	if (architecture != table->architecture)
		return &unwind_no_rule;

	LOCK_SCOPE(&table->lock);
	struct known_rule *known =
		SET_ENTRY(&table->known, (&(struct known_rule){ position, is_return }), rule);

	if (!known->rule) {
		union rule_draft draft = { 0 };

		find_rule(table, position, is_return, &draft.rule);
		known->rule =
			arena_copy(&table->rules, &draft,
				   sizeof(draft.rule) +
					   draft.rule.saved_count * sizeof(struct saved_register));
	}
	return known->rule;
}
