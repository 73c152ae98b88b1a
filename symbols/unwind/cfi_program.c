/* Runs an entry's instructions up to an address, and makes a rule of the row that holds there. */
#include <dwarf.h>

#include "symbols/unwind/cfi.h"

enum {
	MOST_REMEMBERED_ROWS = 8
};

struct row {
	uint64_t cfa_register, cfa_offset;
	struct expression cfa_expression;
	/* The last takes the rules of all registers that we do not follow. */
	struct register_rule registers[REGISTER_COUNT + 1];
};

struct program {
	struct cfi_entry entry;
	uint64_t location;
	struct row row, initial, remembered[MOST_REMEMBERED_ROWS];
	size_t remembered_count;
};

static size_t slot_of(const struct program *program, uint64_t number)
{
	return number < program->entry.cfi->architecture->table_registers ? number : REGISTER_COUNT;
}

static struct expression read_expression(struct cursor *code)
{
	struct cursor bytes = cursor_slice(code, cursor_varint(code));

	return (struct expression){ bytes.pos, cursor_left(&bytes) };
}

/* The instructions whose first operand is the register that they describe. */
static void describe_register(struct program *program, uint8_t opcode, uint64_t number,
			      struct cursor *code)
{
	size_t slot = slot_of(program, number);
	struct register_rule rule = { .number = (uint8_t)slot };
	uint64_t factor = program->entry.data_factor;

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_val_offset:
		rule.how = opcode == DW_CFA_val_offset ? IS_CFA_PLUS : AT_CFA_PLUS;
		rule.operand = cursor_varint(code) * factor;
		break;
	case DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset_sf:
		rule.how = opcode == DW_CFA_val_offset_sf ? IS_CFA_PLUS : AT_CFA_PLUS;
		rule.operand = cursor_signed_varint(code) * factor;
		break;
	case DW_CFA_GNU_negative_offset_extended:
		rule.how = AT_CFA_PLUS;
		rule.operand = -cursor_varint(code) * factor;
		break;
	case DW_CFA_register:
		rule.how = IS_REGISTER;
		rule.operand = cursor_varint(code);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		rule.how = opcode == DW_CFA_expression ? AT_EXPRESSION : IS_EXPRESSION;
		rule.expression = read_expression(code);
		break;
	case DW_CFA_restore_extended:
		rule = program->initial.registers[slot];
		break;
	case DW_CFA_undefined:
		rule.how = IS_UNDEFINED;
		break;
	case DW_CFA_same_value:
		break;
	default:
		code->overrun = true;
	}
	program->row.registers[slot] = rule;
}

static void describe_cfa(struct program *program, uint8_t opcode, struct cursor *code)
{
	struct row *row = &program->row;

	row->cfa_expression = (struct expression){ 0 };
	if (opcode == DW_CFA_def_cfa_expression)
		row->cfa_expression = read_expression(code);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register)
		row->cfa_register = cursor_varint(code);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		row->cfa_offset = cursor_varint(code);
	if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
		row->cfa_offset = cursor_signed_varint(code) * program->entry.data_factor;
}

static void execute_opcode(struct program *program, struct cursor *code)
{
	uint8_t opcode = cursor_u8(code), operand = opcode & 0x3f;
	uint64_t factor = program->entry.code_factor;

	switch (opcode & 0xc0 ?: opcode) {
	case DW_CFA_advance_loc:
		program->location += operand * factor;
		break;
	case DW_CFA_advance_loc1:
		program->location += cursor_u8(code) * factor;
		break;
	case DW_CFA_advance_loc2:
		program->location += cursor_u16(code) * factor;
		break;
	case DW_CFA_advance_loc4:
		program->location += cursor_u32(code) * factor;
		break;
	case DW_CFA_set_loc:
		program->location =
			cfi_read_pointer(program->entry.cfi, code, program->entry.pointer_encoding);
		break;
	case DW_CFA_offset:
		describe_register(program, DW_CFA_offset_extended, operand, code);
		break;
	case DW_CFA_restore:
		describe_register(program, DW_CFA_restore_extended, operand, code);
		break;
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		describe_cfa(program, opcode, code);
		break;
	case DW_CFA_remember_state:
		if (program->remembered_count == MOST_REMEMBERED_ROWS)
			code->overrun = true;
		else
			program->remembered[program->remembered_count++] = program->row;
		break;
	case DW_CFA_restore_state:
		if (!program->remembered_count)
			code->overrun = true;
		else
			program->row = program->remembered[--program->remembered_count];
		break;
	case DW_CFA_GNU_args_size:
		cursor_varint(code);
		break;
	/* The next two say that arm64 has signed the return address. We strip each one anyway. */
	case DW_CFA_GNU_window_save:
	case DW_CFA_GNU_window_save - 1:
	case DW_CFA_nop:
		break;
	default:
		describe_register(program, opcode, cursor_varint(code), code);
	}
}

static void execute(struct program *program, struct cursor *code)
{
	if (!program->entry.is_from_go)
		return execute_opcode(program, code);

	uint64_t change = cursor_varint(code);

	program->row.cfa_offset += change >> 1 ^ -(change & 1);
	program->location += (uint32_t)cursor_varint(code);
}

static bool run(struct program *program, struct cursor code, uint64_t address)
{
	while (cursor_left(&code) && !code.overrun && program->location <= address)
		execute(program, &code);
	return !code.overrun;
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

static void add_registers(const struct program *program, struct unwind_rule *rule,
			  struct arena *arena)
{
	const struct architecture *architecture = program->entry.cfi->architecture;
	struct register_rule computed[REGISTER_COUNT];

	for (size_t number = 0; number < architecture->table_registers; number++) {
		const struct register_rule *given = &program->row.registers[number];

		if (given->how == AT_CFA_PLUS && fits_offset(given->operand))
			rule_add_saved(rule, given->number, (int32_t)given->operand);
		else if (given->how != IS_UNCHANGED &&
			 (given->how != IS_UNDEFINED || number != architecture->sp))
			computed[rule->computed_count++] = *given;
	}
	if (rule->computed_count)
		rule->computed =
			arena_copy(arena, computed, rule->computed_count * sizeof(*computed));
}

static bool make_rule(const struct program *program, struct unwind_rule *rule, struct arena *arena)
{
	const struct row *row = &program->row;
	size_t return_register = slot_of(program, program->entry.return_register);
	enum register_how return_how = row->registers[return_register].how;

	if (return_how == IS_UNDEFINED) {
		rule->kind = RULE_ROOT;
		return true;
	}
	if (return_register == REGISTER_COUNT ||
	    (return_register == program->entry.cfi->architecture->pc && return_how == IS_UNCHANGED))
		return false;
	if (!row->cfa_expression.bytes && (slot_of(program, row->cfa_register) == REGISTER_COUNT ||
					   !fits_offset(row->cfa_offset)))
		return false;
	rule->kind = program->entry.is_signal ? RULE_SIGNAL : RULE_CALL;
	rule->cfa_register = row->cfa_expression.bytes ? NO_REGISTER : (uint8_t)row->cfa_register;
	rule->return_register = (uint8_t)return_register;
	rule->cfa_offset = (int32_t)row->cfa_offset;
	rule->cfa_expression = row->cfa_expression;
	add_registers(program, rule, arena);
	return true;
}

/* Most of a program is never used, and is not worth clearing. */
static bool start(struct program *program, const struct cfi_entry *entry, uint64_t address)
{
	program->entry = *entry;
	program->location = entry->start;
	program->remembered_count = 0;
	program->initial = program->row = (struct row){ .cfa_register = NO_REGISTER };
	/* On x86-64, a frame's size does not count the return address. */
	if (entry->is_from_go) {
		program->row.cfa_register = entry->cfi->architecture->sp;
		program->row.cfa_offset = 8 - 1;
		program->row.registers[entry->return_register] =
			(struct register_rule){ (uint8_t)entry->return_register, AT_CFA_PLUS,
						.operand = -UINT64_C(8) };
	}
	if (!run(program, entry->initial_instructions, address))
		return false;
	program->initial = program->row;
	return true;
}

bool cfi_read_rule(const struct cfi_entry *entry, uint64_t address, struct unwind_rule *rule,
		   struct arena *arena)
{
	struct program program;

	return start(&program, entry, address) && run(&program, entry->instructions, address) &&
	       make_rule(&program, rule, arena);
}

void cfi_each_span(const struct cfi_entry *entry,
		   void (*visit)(void *context, struct cfi_span span), void *context)
{
	struct program program;
	struct cursor code = entry->instructions;
	const struct row *row = &program.row;

	if (!start(&program, entry, entry->start))
		return;
	for (uint64_t done = 0; done < entry->size;) {
		while (cursor_left(&code) && program.location - entry->start <= done)
			execute(&program, &code);
		if (code.overrun)
			return;

		uint64_t next = program.location - entry->start;
		bool is_root = row->registers[slot_of(&program, entry->return_register)].how ==
			       IS_UNDEFINED;
		struct cfi_span span = { done, next > done ? MIN(next, entry->size) : entry->size,
					 row->cfa_expression.bytes || is_root ? NO_REGISTER
									      : row->cfa_register,
					 row->cfa_offset };

		visit(context, span);
		done = span.end;
	}
}
