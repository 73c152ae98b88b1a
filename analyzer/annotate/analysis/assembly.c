#include "analyzer/annotate/analysis/assembly.h"

#include "analyzer/annotate/analysis/loops.h"
#include "analyzer/annotate/analysis/targets.h"
#include "base/parallel.h"
#include "base/sort.h"

enum {
	MOST_PARTS = 64
};

static bool is_cold(const struct code *code)
{
	return code->linkage_name[length_without_cold(code->linkage_name)];
}

static int compare_parts(const void *left, const void *right, UNUSED void *context)
{
	const struct code *a = &((const struct part *)left)->code;
	const struct code *b = &((const struct part *)right)->code;

	return COMPARE(is_cold(a), is_cold(b)) ?: COMPARE(a->address, b->address);
}

static struct error *add_part(struct assembly *assembly, struct binary *binary, uint64_t address,
			      const char *kcore)
{
	struct part part = { 0 };

	VECTOR_EACH(other, &assembly->parts)
		if (other->code.address == address)
			return NULL;
	TRY(code_locate(binary, address, assembly->version, &part.code));
	VECTOR_PUSH(&assembly->parts, part);
	return code_read(&VECTOR_LAST(&assembly->parts).code, kcore);
}

/* The symbol table also has parts without samples. The kernel and modules use the sampled ones. */
static struct error *find_parts(struct assembly *assembly, const struct function_list *symbols,
				uint32_t index, const char *kcore)
{
	const struct listed_function *entry = &symbols->entries.items[index];
	struct binary *binary = symbols->input->binaries[entry->binary];
	AUTO_VECTOR code_relatives relatives = { 0 };

	if (!binary)
		return error_new("only a perf.data recording leads to code; --source needs none");
	TRY(add_part(assembly, binary, entry->start, kcore));
	/* The kernel was at another address in each of several recordings. */
	if (strcmp(assembly->parts.items[0].code.name, function_list_text(symbols, entry->name)) !=
	    0)
		return error_new("the inputs disagree on its address; give one at a time");
	if (!code_find_relatives(&assembly->parts.items[0].code, &relatives))
		VECTOR_EACH(other, &symbols->entries)
			if (other->owner == index)
				VECTOR_PUSH(&relatives, other->start);
	if (relatives.count > MOST_PARTS)
		return error_new("it has more than the limit of %d parts", MOST_PARTS);
	VECTOR_EACH(relative, &relatives)
		TRY(add_part(assembly, binary, *relative, kcore));
	VECTOR_SORT(&assembly->parts, compare_parts, NULL);
	return NULL;
}

const struct part *assembly_part_of(const struct assembly *assembly,
				    const struct profile_frame *frame)
{
	if (frame->binary != assembly->binary || !frame->function ||
	    code_version_of(frame) != assembly->version)
		return NULL;
	VECTOR_EACH(part, &assembly->parts)
		if (part->code.address == frame->symbol_start)
			return part;
	return NULL;
}

uint32_t assembly_row_at(const struct assembly *assembly, const struct part *part, uint64_t address)
{
	size_t count =
		count_keys_up_to(assembly->rows.items + part->first_row,
				 part->end_row - part->first_row, sizeof(struct row), address);

	return part->first_row + (uint32_t)(count ? count - 1 : 0);
}

struct preparation {
	struct assembly *assembly;
	const struct assembly_options *options;
};

static void disassemble_parts(struct assembly *assembly, const struct assembly_options *options)
{
	VECTOR_EACH(part, &assembly->parts)
		if (!assembly->objdump_error)
			assembly->objdump_error = disassemble(&part->code, options->objdump,
							      options->jobs, &part->disassembly);
}

/* Debug information is opened and inflated while objdump runs. */
static void prepare(void *context, size_t index, UNUSED unsigned worker)
{
	const struct preparation *preparation = context;
	const struct assembly_options *options = preparation->options;
	const struct code *code = &preparation->assembly->parts.items[0].code;

	if (index)
		binary_resolve(code->binary, &(struct resolution){ code->position }, 1,
			       options->detail, options->jobs);
	else
		disassemble_parts(preparation->assembly, options);
}

static void list_sampled_addresses(const struct assembly *assembly, struct part *part)
{
	struct disassembly *disassembly = &part->disassembly;
	size_t kept = 0;

	disassembly->instructions.count = 0;
	VECTOR_EACH(frame, &assembly->input->profile->frames)
		if (assembly_part_of(assembly, frame) == part)
			VECTOR_PUSH(&disassembly->instructions, { frame->address, .text = "" });
	VECTOR_SORT_BY_KEY(&disassembly->instructions);
	VECTOR_EACH(instruction, &disassembly->instructions)
		if (!kept ||
		    instruction->address != disassembly->instructions.items[kept - 1].address)
			disassembly->instructions.items[kept++] = *instruction;
	disassembly->instructions.count = kept;
}

static void add_rows(struct assembly *assembly, struct part *part)
{
	part->first_row = (uint32_t)assembly->rows.count;
	VECTOR_RESERVE(&assembly->rows, part->disassembly.instructions.count);
	VECTOR_EACH(instruction, &part->disassembly.instructions)
		VECTOR_PUSH(&assembly->rows,
			    { instruction->address, instruction, .target_row = NO_ROW });
	part->end_row = (uint32_t)assembly->rows.count;
}

static void find_source(struct assembly *assembly, const struct part *part,
			const struct assembly_options *options)
{
	const struct code *code = &part->code;
	size_t count = part->end_row - part->first_row;
	AUTO_FREE struct resolution *resolved = xcalloc(count + 1, sizeof(*resolved));

	for (size_t i = 0; i < count; i++)
		resolved[i].position =
			code->position +
			(assembly->rows.items[part->first_row + i].address - code->address);
	binary_resolve(code->binary, resolved, count, options->detail, options->jobs);
	for (size_t i = 0; i < count; i++) {
		struct row *row = &assembly->rows.items[part->first_row + i];

		row->frame_count = resolved[i].frame_count;
		row->frames = resolved[i].frames;
	}
}

static struct cost *costs_at(struct assembly *assembly, struct cost **costs)
{
	if (!*costs)
		*costs = new_costs(assembly->input, &assembly->numbers);
	return *costs;
}

static int compare_calls(const void *left, const void *right, UNUSED void *context)
{
	const struct call_site *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(b->cost->period, a->cost->period) ?:
	       COMPARE(a->callee, b->callee) ?: COMPARE(a->binary, b->binary);
}

/* The self cost of each address and each row. Frames outside the function have NO_ROW. */
static void sum_hits(struct assembly *assembly, const struct call_tree *tree,
		     const uint32_t *row_of_frame)
{
	for (size_t i = 0; i + 1 < tree->entries.count; i++) {
		const struct tree_entry *entry = &tree->entries.items[i];
		frame_id frame = self_frame(tree->profile, entry_stack(entry));
		struct hit key = { tree->profile->frames.items[frame].address,
				   .row = row_of_frame[frame] };

		if (key.row == NO_ROW)
			continue;

		struct cost *sums[] = {
			costs_at(assembly, &SET_ENTRY(&assembly->hits, &key, cost)->cost),
			costs_at(assembly, &assembly->rows.items[key.row].self), assembly->self
		};

		for (size_t k = 0; k < COUNT_OF(sums); k++)
			cost_add(&sums[k][entry_context(entry)], entry_cost(entry));
	}
	VECTOR_SORT_BY_KEY(&assembly->hits);
}

/* The totals of what each row calls: of each callee, and of all of them together. */
static void sum_calls(struct assembly *assembly, const struct call_tree *tree,
		      const uint32_t *row_of_frame)
{
	const struct profile *profile = tree->profile;
	AUTO_SET SET(struct call_site) sites = { 0 };
	AUTO_FREE uint32_t *of_stack = xcalloc(profile->stacks.count, sizeof(*of_stack));
	/* By row: most rows have one callee, so this saves nearly all searches of `sites`. */
	AUTO_FREE struct last_call {
		uint32_t frame_plus_one, site;
	} *last = xcalloc(assembly->rows.count, sizeof(*last));

	for (stack_id i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		uint32_t row = stack.caller
				       ? row_of_frame[profile->stacks.items[stack.caller].frame]
				       : NO_ROW;

		if (row != NO_ROW && last[row].frame_plus_one != stack.frame + 1) {
			const struct profile_frame *callee = &profile->frames.items[stack.frame];
			struct call_site key = { row, callee->binary, callee->function };

			last[row] = (struct last_call){
				stack.frame + 1, callee->flags & (FRAME_INLINED | FRAME_MARKER)
							 ? NO_GROUP
							 : SET_ADD_KEYED(&sites, &key, padding)
			};
		}
		of_stack[i] = row == NO_ROW ? NO_GROUP : last[row].site;
	}
	if (!sites.count)
		return;

	AUTO_VECTOR group_costs by_site =
		call_tree_sum(tree, (struct frame_groups){ NULL, sites.count, of_stack }, true);

	VECTOR_EACH(sum, &by_site)
		costs_at(assembly, &sites.items[sum->group].cost)[sum->context] = sum->cost.total;
	VECTOR_EACH(site, &sites)
		if (site->cost)
			VECTOR_PUSH(&assembly->calls, *site);
	VECTOR_SORT(&assembly->calls, compare_calls, NULL);
	for (stack_id i = 0; i < profile->stacks.count; i++)
		if (of_stack[i] != NO_GROUP)
			of_stack[i] = sites.items[of_stack[i]].row;

	AUTO_VECTOR group_costs by_row = call_tree_sum(
		tree, (struct frame_groups){ NULL, assembly->rows.count, of_stack }, true);

	VECTOR_EACH(sum, &by_row)
		costs_at(assembly, &assembly->rows.items[sum->group].called)[sum->context] =
			sum->cost.total;
}

static void sum_costs(struct assembly *assembly, bool with_calls)
{
	const struct profile *profile = assembly->input->profile;
	AUTO_FREE uint32_t *row_of_frame =
		xcalloc(profile->frames.count + 1, sizeof(*row_of_frame));

	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		const struct part *part = assembly_part_of(assembly, frame);

		row_of_frame[i] = part ? assembly_row_at(assembly, part, frame->address) : NO_ROW;
	}

	struct frame_groups rows = { row_of_frame, assembly->rows.count };
	AUTO_CALL_TREE struct call_tree tree = call_tree_through(&assembly->input->tree, rows);
	AUTO_VECTOR group_costs by_row = call_tree_sum(&tree, rows, !with_calls);

	for (uint32_t column = 0; column < assembly->input->event_count; column++)
		assembly->total[column] = call_tree_cost_of(&tree, column);
	VECTOR_EACH(sum, &by_row)
		costs_at(assembly, &assembly->rows.items[sum->group].total)[sum->context] =
			sum->cost.total;
	sum_hits(assembly, &tree, row_of_frame);
	if (with_calls)
		sum_calls(assembly, &tree, row_of_frame);
}

/* What the profile says of the rows, and what the binary does, are in different fields. */
static void describe_rows(void *context, size_t index, UNUSED unsigned worker)
{
	const struct preparation *preparation = context;
	struct assembly *assembly = preparation->assembly;

	if (index) {
		sum_costs(assembly, preparation->options->with_calls);
		return;
	}
	VECTOR_EACH(part, &assembly->parts)
		find_source(assembly, part, preparation->options);
	name_targets(assembly);
}

struct error *assembly_build(struct assembly *assembly, const struct function_list *symbols,
			     uint32_t entry, const struct assembly_options *options)
{
	*assembly = (struct assembly){ symbols->input, symbols->entries.items[entry].binary,
				       symbols->entries.items[entry].version };
	assembly->self = new_costs(assembly->input, &assembly->numbers);
	assembly->total = new_costs(assembly->input, &assembly->numbers);
	TRY(find_parts(assembly, symbols, entry, options->kcore));
	parallel_for(options->jobs, 1 + (options->jobs > 1), prepare,
		     &(struct preparation){ assembly, options });
	VECTOR_EACH(part, &assembly->parts) {
		if (assembly->objdump_error)
			list_sampled_addresses(assembly, part);
		add_rows(assembly, part);
	}
	parallel_for(options->jobs, 2, describe_rows, &(struct preparation){ assembly, options });
	find_loops(assembly);
	return NULL;
}

void assembly_free(struct assembly *assembly)
{
	VECTOR_EACH(part, &assembly->parts) {
		code_free(&part->code);
		disassembly_free(&part->disassembly);
	}
	vector_free(&assembly->parts);
	vector_free(&assembly->rows);
	set_free(&assembly->hits);
	vector_free(&assembly->calls);
	vector_free(&assembly->loops);
	error_free(assembly->objdump_error);
	arena_free(&assembly->numbers);
}
