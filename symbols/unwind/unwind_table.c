#include "symbols/unwind/unwind_table.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/dwarf/sections.h"
#include "symbols/go/line_table.h"
#include "symbols/unwind/epilogue.h"
#include "symbols/unwind/stubs.h"

enum {
	/* The dynamic linker's _start has no table, and makes its calls within this many bytes. */
	ENTRY_CODE_SIZE = 64,
	/* How far code is followed in search of a return. */
	MOST_INSTRUCTIONS = 4096,
	FEW_INSTRUCTIONS = 128,
	LARGEST_MEAN_FUNCTION = 4096, /* bytes, in a binary whose functions all have entries */
	LARGEST_STACK_SWITCHER = 1024 /* bytes of code */
};

/* A range of the file that holds code. */
struct code_range {
	uint64_t offset, size, address;
	bool binds_lazily;
};

typedef VECTOR(struct code_range) code_ranges;

struct unwind_table {
	const struct elf_file *runtime;
	const struct architecture *architecture;
	code_ranges segments, plts;
	struct cfi eh_frame;

	/* Few binaries have a .debug_frame, and it is read only for code that .eh_frame lacks. */
	atomic_bool has_indexed_debug_frame;
	pthread_mutex_t indexing;
	struct debug_sections debug_sections;
	struct cfi debug_frame;
	struct go_table go; /* stands in for the .debug_frame that Go makes from it */
};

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
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(table->runtime->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;

		const char *name = elf_file_section_name(table->runtime, &header);

		if (name && (starts_with(name, ".plt") || !strcmp(name, ".iplt")))
			add_code(table, &table->plts,
				 (struct code_range){ header.sh_offset, header.sh_size,
						      header.sh_addr, !strcmp(name, ".plt") });
	}
	VECTOR_SORT_BY_KEY(&table->plts);
}

/* The way that a running program finds its tables, which needs no section headers. */
static bool find_indexed_eh_frame(struct cfi *cfi, const struct elf_file *file)
{
	uint64_t entries = 0;
	GElf_Phdr header;

	for (int i = 0; !entries && gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_GNU_EH_FRAME)
			entries = cfi_use_index(
				cfi, elf_file_bytes(file, header.p_offset, header.p_filesz),
				header.p_vaddr);
	VECTOR_EACH(segment, &file->segments) {
		if (entries && entries - segment->p_vaddr < segment->p_filesz) {
			cfi->bytes = elf_file_bytes(file, segment->p_offset, segment->p_filesz);
			cfi->address = segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static void find_eh_frame(struct cfi *cfi, const struct elf_file *file)
{
	GElf_Shdr header;

	if (find_indexed_eh_frame(cfi, file) || !elf_file_section(file, ".eh_frame", &header))
		return;
	cfi->bytes = elf_file_bytes(file, header.sh_offset, header.sh_size);
	cfi->address = header.sh_addr;
	cfi_build_index(cfi);
}

struct unwind_table *unwind_table_open(const struct elf_file *runtime, const struct elf_file *debug)
{
	struct unwind_table *table = xmalloc(sizeof(*table));
	const struct architecture *architecture = architecture_of_elf(
		runtime->header.e_machine, runtime->header.e_ident[EI_CLASS] == ELFCLASS32);

	*table = (struct unwind_table){
		.runtime = runtime,
		.architecture = architecture,
		.eh_frame = { architecture },
		.indexing = PTHREAD_MUTEX_INITIALIZER,
		.debug_frame = { architecture, .is_debug_frame = true },
	};
	if (architecture) {
		find_segments(table);
		find_plts(table);
		find_eh_frame(&table->eh_frame, runtime);
		debug_sections_find(&table->debug_sections, runtime);
		if (debug && !table->debug_sections.of[DEBUG_FRAME].size)
			debug_sections_find(&table->debug_sections, debug);
		if (architecture->machine == EM_X86_64 &&
		    !table->debug_sections.of[DEBUG_FRAME].size)
			table->go = go_table_of(runtime);
	}
	return table;
}

void unwind_table_close(struct unwind_table *table)
{
	if (!table)
		return;
	cfi_free(&table->eh_frame);
	cfi_free(&table->debug_frame);
	debug_sections_free(&table->debug_sections);
	vector_free(&table->segments);
	vector_free(&table->plts);
	free(table);
}

static void index_debug_frame(struct unwind_table *table)
{
	struct debug_sections *sections = &table->debug_sections;

	debug_sections_inflate(sections, SECTIONS_FOR_FRAMES, 1);
	table->debug_frame.bytes = debug_section_at(sections, DEBUG_FRAME, 0);
	cfi_build_index(&table->debug_frame);
}

static const struct cfi *debug_frame(struct unwind_table *table)
{
	if (!table->has_indexed_debug_frame) {
		LOCK_SCOPE(&table->indexing);

		if (!table->has_indexed_debug_frame)
			index_debug_frame(table);
		table->has_indexed_debug_frame = true;
	}
	return &table->debug_frame;
}

static struct code_view view_of(const struct unwind_table *table, const struct code_range *range,
				uint64_t position)
{
	return (struct code_view){ table->runtime->image + range->offset, range->size,
				   position - range->offset };
}

static const struct code_range *range_with(const code_ranges *ranges, uint64_t position)
{
	const struct code_range *range = VECTOR_FLOOR(ranges, position);

	return range && position - range->offset < range->size ? range : NULL;
}

void unwind_table_release_code(const struct unwind_table *table)
{
	const size_t page = (size_t)getpagesize();
	struct cursor code = elf_file_section_bytes(table->runtime, ".text");
	size_t lead = -(uintptr_t)code.pos % page;

	/* The mapping is private, so this would undo any change, but nothing changes code. */
	if (table->runtime->is_mapped && cursor_left(&code) > lead)
		madvise((void *)(code.pos + lead), (cursor_left(&code) - lead) / page * page,
			MADV_DONTNEED);
}

bool unwind_table_code(const struct unwind_table *table, uint64_t position,
		       struct located_code *code)
{
	const struct code_range *segment = range_with(&table->segments, position);

	if (segment)
		*code = (struct located_code){ view_of(table, segment, position), segment->offset,
					       segment->address,
					       range_with(&table->plts, position) };
	return segment;
}

static bool find_go_entry(const struct unwind_table *table, uint64_t address,
			  struct cfi_entry *entry)
{
	if (table->go.instruction_size != 1)
		return false;

	struct cursor program;
	struct symbol function = go_table_frame_sizes(&table->go, address, &program);

	*entry =
		(struct cfi_entry){ &table->debug_frame, function.start,
				    function.size,	 .return_register = table->architecture->pc,
				    .is_from_go = true,	 .instructions = program };
	return function.size;
}

bool unwind_table_entry(struct unwind_table *table, uint64_t address, struct cfi_entry *entry)
{
	return cfi_find_entry(&table->eh_frame, address, entry) ||
	       cfi_find_entry(debug_frame(table), address, entry) ||
	       find_go_entry(table, address, entry);
}

bool unwind_table_covers_most(const struct unwind_table *table)
{
	uint64_t size = 0;

	VECTOR_EACH(segment, &table->segments)
		size += segment->size;
	return cfi_entry_count(&table->eh_frame) > size / LARGEST_MEAN_FUNCTION;
}

const struct elf_file *unwind_table_file(const struct unwind_table *table)
{
	return table->runtime;
}

const struct architecture *unwind_table_architecture(const struct unwind_table *table)
{
	return table->architecture;
}

/* Only short functions in assembly do, which lack the check that opens a compiled Go function. */
static bool switches_stacks(const struct architecture *architecture, struct code_view code,
			    uint64_t size)
{
	struct instruction instruction;

	if (size > LARGEST_STACK_SWITCHER ||
	    !decode_instruction(architecture, code, &instruction) || !instruction.sp_change)
		return false;
	for (size_t end = code.at + size;
	     code.at < end && decode_instruction(architecture, code, &instruction);
	     code.at += instruction.size)
		if (instruction.sp_effect == SP_IS_LOST)
			return true;
	return false;
}

/*
 * Go's tables give only the size of each frame. They leave out that it saves the frame pointer, and
 * that systemstack and its like move to another stack, where only the frame pointer leads back.
 */
static void complete_go_rule(const struct architecture *architecture, const struct cfi_entry *entry,
			     struct code_view code, size_t start, union rule_draft *draft)
{
	struct unwind_rule *rule = &draft->rule;
	bool lacks_frame_pointer = architecture->machine == EM_X86_64 &&
				   entry->cfi->is_debug_frame && rule->kind == RULE_CALL &&
				   rule->cfa_register == architecture->sp &&
				   rule->cfa_offset >= 16 && rule->saved_count == 1;
	size_t offset = code.at - start;

	code.at = start;
	if (!lacks_frame_pointer || frame_pointer_set_after(architecture, code, offset) > offset)
		return;
	if (switches_stacks(architecture, code, entry->size)) {
		memset(draft, 0, sizeof(*draft));
		rule->may_be_root = rule->switches_stacks = true;
	} else {
		rule_add_saved(rule, architecture->fp, -16);
	}
}

static void find_rule(struct unwind_table *table, uint64_t position, unsigned query,
		      union rule_draft *draft, struct arena *arena)
{
	struct unwind_rule *rule = &draft->rule;
	bool is_return = query & FOR_RETURN;
	/* A call that never returns can be the last instruction of its function. */
	uint64_t within = position - is_return;
	const struct code_range *segment = range_with(&table->segments, within);
	const struct code_range *plt = is_return ? NULL : range_with(&table->plts, within);

	if (!segment)
		return;

	const struct architecture *architecture = table->architecture;
	struct code_view code = view_of(table, segment, position);
	uint64_t address = segment->address + (within - segment->offset);
	uint64_t first_instruction = table->runtime->header.e_entry;

	/* Linkers' own tables for stubs are missing or, for lazy binding, often wrong. */
	if (plt)
		return rule_for_plt(architecture, view_of(table, plt, position), plt->binds_lazily,
				    rule);

	struct cfi_entry entry;
	struct instruction call;
	bool has_entry = !(query & FROM_CODE) && unwind_table_entry(table, address, &entry);
	/* Looking at the code costs a page fault, which ordinary functions are spared. */
	bool is_ordinary =
		has_entry && !entry.is_signal && address + is_return - entry.start < entry.size;

	if (!is_ordinary && rule_for_signal_trampoline(architecture, code, rule))
		return;
	rule->follows_no_call = !is_ordinary && is_return && !(has_entry && entry.is_signal) &&
				can_decode(architecture) &&
				!decode_call_before(architecture, code, &call);
	if (has_entry && !rule->follows_no_call && cfi_read_rule(&entry, address, rule, arena))
		return complete_go_rule(architecture, &entry, code, entry.start - segment->address,
					draft);
	rule->may_be_root = first_instruction && address - first_instruction < ENTRY_CODE_SIZE;
	if (!is_return && rule_for_frame_edge(architecture, code, rule))
		rule->is_inferred = true;
	else if (can_decode(architecture) && !rule->may_be_root && !rule->follows_no_call)
		rule_from_epilogue(architecture, code, is_return,
				   query & BRIEFLY ? FEW_INSTRUCTIONS : MOST_INSTRUCTIONS, rule);
}

static void note_if_plain(const struct architecture *architecture, struct unwind_rule *rule)
{
	const struct saved_register *fp = rule_find_saved(rule, architecture->fp);
	const struct saved_register *caller = rule_find_saved(rule, rule->return_register);
	bool has_usual_base =
		rule->cfa_register == architecture->sp || rule->cfa_register == architecture->fp;

	if (rule->kind != RULE_CALL || rule->is_inferred || rule->computed_count ||
	    !has_usual_base || !caller || caller == fp || (fp && !fp->offset) ||
	    rule_find_saved(rule, architecture->sp))
		return;
	rule->is_plain = true;
	rule->return_offset = caller->offset;
	rule->fp_offset = fp ? fp->offset : 0;
}

const struct unwind_rule *rule_store_add(struct rule_store *store,
					 const struct architecture *architecture,
					 union rule_draft *draft)
{
	size_t size = sizeof(draft->rule) + draft->rule.saved_count * sizeof(struct saved_register);

	note_if_plain(architecture, &draft->rule);
	return (const void *)string_pool_text(
		&store->rules, string_pool_add_bytes(&store->rules, draft->room, size));
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table,
					    const struct architecture *architecture,
					    uint64_t position, unsigned query,
					    struct rule_store *store)
{
	union rule_draft draft = { .room = { 0 } };

	if (architecture == table->architecture)
		find_rule(table, position, query, &draft, &store->computed);
	return rule_store_add(store, architecture, &draft);
}
