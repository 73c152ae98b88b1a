/* The part of DWARF's stack machine that call frame information can use. */
#include <dwarf.h>

#include "symbols/unwind/state.h"

enum {
	MOST_VALUES = 64,
	MOST_STEPS = 1000 /* branches can loop */
};

struct machine {
	struct frame_state *state;
	uint64_t values[MOST_VALUES];
	size_t count;
	bool failed, is_value;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->count == MOST_VALUES)
		machine->failed = true;
	else
		machine->values[machine->count++] =
			machine->state->architecture->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct machine *machine, uint64_t depth)
{
	machine->failed |= depth >= machine->count;
	return machine->failed ? 0 : machine->values[machine->count - 1 - depth];
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->count -= !machine->failed;
	return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
	return machine->state->architecture->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	machine->failed |= !state_register(machine->state, number, &value);
	push(machine, value + offset);
}

static void dereference(struct machine *machine, uint64_t size)
{
	unsigned word_size = machine->state->architecture->word_size;
	uint64_t address = pop(machine), word = 0;

	if (machine->failed || !size || size > word_size ||
	    !state_load(machine->state, address, &word))
		machine->failed = true;
	else if (machine->state->swapped == (BYTE_ORDER == LITTLE_ENDIAN))
		push(machine, word >> 8 * (word_size - size));
	else
		push(machine, word & UINT64_MAX >> (64 - 8 * size));
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
	uint64_t right = pop(machine), left = pop(machine);
	int64_t signed_left = as_signed(machine, left), signed_right = as_signed(machine, right);

	switch (operation) {
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		if (!signed_right)
			break;
		return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
	case DW_OP_mod:
		if (!right)
			break;
		return left % right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_left >> MIN(right, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return signed_left < signed_right;
	case DW_OP_le:
		return signed_left <= signed_right;
	case DW_OP_gt:
		return signed_left > signed_right;
	case DW_OP_ge:
		return signed_left >= signed_right;
	default:
		break;
	}
	machine->failed = true;
	return 0;
}

/* Moves the top value under the `depth` below it. */
static void bury(struct machine *machine, size_t depth)
{
	uint64_t top = peek(machine, 0);

	peek(machine, depth);
	if (machine->failed)
		return;

	uint64_t *place = &machine->values[machine->count - 1 - depth];

	memmove(place + 1, place, depth * sizeof(*place));
	*place = top;
}

static void execute(struct machine *machine, const Dwarf_Op *operation, uint64_t cfa)
{
	uint8_t atom = operation->atom;

	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, operation->number);
	case DW_OP_call_frame_cfa:
		return push(machine, cfa);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_register(machine, operation->number, operation->number2);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		machine->is_value = true;
		return push_register(
			machine, atom == DW_OP_regx ? operation->number : atom - DW_OP_reg0 + 0u,
			0);
	case DW_OP_stack_value:
		machine->is_value = true;
		return;
	case DW_OP_deref:
		return dereference(machine, machine->state->architecture->word_size);
	case DW_OP_deref_size:
		return dereference(machine, operation->number);
	case DW_OP_dup:
		return push(machine, peek(machine, 0));
	case DW_OP_over:
		return push(machine, peek(machine, 1));
	case DW_OP_pick:
		return push(machine, peek(machine, operation->number));
	case DW_OP_drop:
		return (void)pop(machine);
	case DW_OP_swap:
		return bury(machine, 1);
	case DW_OP_rot:
		return bury(machine, 2);
	case DW_OP_plus_uconst:
		return push(machine, pop(machine) + operation->number);
	case DW_OP_neg:
		return push(machine, -pop(machine));
	case DW_OP_not:
		return push(machine, ~pop(machine));
	case DW_OP_abs: {
		uint64_t value = pop(machine);

		return push(machine, as_signed(machine, value) < 0 ? -value : value);
	}
	case DW_OP_nop:
		return;
	default:
		return push(machine, combine(machine, atom));
	}
}

/* The index of the operation that a branch leads to, or the count if it leads to the end. */
static size_t branch_target(struct expression expression, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + 3 + (uint64_t)(int16_t)branch->number;
	size_t index = 0;

	while (index < expression.count && expression.operations[index].offset != offset)
		index++;
	return index;
}

enum evaluation state_evaluate(struct frame_state *state, struct expression expression,
			       uint64_t cfa, uint64_t *result)
{
	struct machine machine = { .state = state };

	for (size_t at = 0, steps = 0; at < expression.count && !machine.failed; steps++) {
		const Dwarf_Op *operation = &expression.operations[at++];

		if (steps == MOST_STEPS || expression.count > MOST_STEPS)
			return EVALUATION_FAILED;
		if (operation->atom != DW_OP_skip && operation->atom != DW_OP_bra)
			execute(&machine, operation, cfa);
		else if (operation->atom == DW_OP_skip || pop(&machine))
			at = branch_target(expression, operation);
	}
	*result = pop(&machine);
	if (machine.failed)
		return EVALUATION_FAILED;
	return machine.is_value ? EVALUATION_VALUE : EVALUATION_ADDRESS;
}
