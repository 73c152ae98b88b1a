/* The encodings are those of Intel's Software Developer's Manual, volume 2, appendix A. */
#include "symbols/unwind/instruction.h"

/*
 * What follows each opcode, 16 to a line:
 *   .  nothing           m  ModRM                      p  it is a prefix
 *   b  1 byte            B  ModRM and 1 byte           x  it is invalid
 *   z  2 or 4 bytes      Z  ModRM and 2 or 4 bytes     t  ModRM, and a constant if it is `test`
 *   w  2 bytes           e  3 bytes                    j  4 bytes
 *   v  an operand's size in bytes                      o  an address's size in bytes
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzx."
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "................"
				     "................"
				     "xx.mppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "oooo....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw...BZe.w..bx."
				     "mmmmxxx.mmmmmmmm"
				     "bbbbbbbbjjxb...."
				     "p.pp..tt......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm"
				     "......x..x.xxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "jjjjjjjjjjjjjjjj"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

enum {
	LONGEST = 15,
	/* Registers as instructions number them. */
	SP = 4,
	FP = 5,
	RIP = 16,
	OTHER = 17,
	/* Added to an opcode that follows 0x0f, and to one of a vector extension. */
	TWO_BYTE = 0x100,
	VECTOR_OPCODE = 0x200,
};

struct fields {
	unsigned opcode, rex;
	bool has_short_operand, has_short_address;
	/* From ModRM: a register or a part of the opcode, and the other operand. */
	unsigned reg, extension;
	unsigned rm, base; /* one is OTHER: the operand is a register, or in memory at a base */
	int32_t displacement, constant;
};

/* Returns the opcode's form. */
static char read_opcode(struct cursor *bytes, bool is_64_bit, struct fields *fields)
{
	unsigned byte, map;

	while (byte = cursor_u8(bytes),
	       one_byte_forms[byte] == 'p' || (is_64_bit && byte >> 4 == 4)) {
		fields->has_short_operand |= byte == 0x66;
		fields->has_short_address |= byte == 0x67;
		fields->rex = byte >> 4 == 4 ? byte : 0;
	}
	fields->opcode = byte;
	if (byte == 0x0f) {
		byte = cursor_u8(bytes);
		fields->opcode = TWO_BYTE + byte;
		if (byte != 0x38 && byte != 0x3a)
			return two_byte_forms[byte];
		map = byte == 0x38 ? 2 : 3;
	} else if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) { /* VEX and EVEX */
		map = cursor_u8(bytes) & 7;
		map = byte == 0xc5 ? 1 : map;
		cursor_skip(bytes, (byte != 0xc5) + (byte == 0x62));
	} else {
		return one_byte_forms[byte];
	}
	fields->opcode = VECTOR_OPCODE;
	byte = cursor_u8(bytes);
	return (char)(map == 1 ? two_byte_forms[byte] : map == 3 ? 'B' : 'm');
}

ALWAYS_INLINE int32_t read_number(struct cursor *bytes, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(bytes);
	if (size == 4)
		return (int32_t)cursor_u32(bytes);
	cursor_skip(bytes, size);
	return 0;
}

static void read_modrm(struct cursor *bytes, bool is_64_bit, struct fields *fields)
{
	unsigned modrm = cursor_u8(bytes), mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == SP, has_index = false;

	fields->extension = modrm >> 3 & 7;
	fields->reg = fields->extension + (fields->rex & 4) * 2;
	if (has_sib) {
		unsigned sib = cursor_u8(bytes);

		base = sib & 7;
		has_index = (sib >> 3 & 7) != SP || fields->rex & 2;
	}

	bool lacks_base = !mode && base == FP;

	fields->displacement = read_number(bytes, mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
	base += (fields->rex & 1) * 8;
	if (mode == 3)
		fields->rm = base;
	else if (lacks_base)
		fields->base = is_64_bit && !has_sib ? RIP : OTHER;
	else
		fields->base = has_index ? OTHER : base;
}

/* Reads all that follows the opcode. */
static void read_operands(struct cursor *bytes, char form, unsigned word_size,
			  struct fields *fields)
{
	size_t usual = fields->has_short_operand && !(fields->rex & 8) ? 2 : 4, size = 0;

	if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
		read_modrm(bytes, word_size == 8, fields);
	switch (form) {
	case 'b':
	case 'B':
		size = 1;
		break;
	case 'z':
	case 'Z':
		size = usual;
		break;
	case 'w':
	case 'e':
	case 'j':
		size = form == 'w' ? 2 : form == 'e' ? 3 : 4;
		break;
	case 'v':
		size = fields->rex & 8 ? 8 : usual;
		break;
	case 'o':
		size = word_size >> fields->has_short_address;
		break;
	case 't':
		size = fields->extension > 1 ? 0 : fields->opcode & 1 ? usual : 1;
		break;
	default:
		break;
	}
	fields->constant = read_number(bytes, size);
}

static enum flow flow_of(const struct fields *fields)
{
	switch (fields->opcode) {
	case 0xe8:
		return FLOW_CALL;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case TWO_BYTE + 0x80 ... TWO_BYTE + 0x8f:
		return FLOW_BRANCH;
	case 0xc3:
		return FLOW_RETURN;
	case 0xff:
		return fields->extension == 2	? FLOW_CALL
		       : fields->extension == 4 ? FLOW_JUMP
						: FLOW_NEXT;
	case 0xc2: /* returns that also pop arguments, far returns, and traps */
	case 0xca ... 0xcc:
	case 0xcf:
	case 0xf4:
	case TWO_BYTE + 0x0b:
		return FLOW_STOP;
	default:
		return FLOW_NEXT;
	}
}

static void find_target(const struct fields *fields, size_t end, struct instruction *instruction)
{
	bool is_indirect = fields->opcode == 0xff,
	     transfers = instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_BRANCH;

	if (transfers && !is_indirect) {
		instruction->target_kind = TARGET_DIRECT;
		instruction->target = end + (uint64_t)fields->constant;
	} else if (fields->base == RIP && (transfers || fields->opcode == 0x8d)) {
		instruction->target_kind = transfers ? TARGET_IN_SLOT : TARGET_DIRECT;
		instruction->target = end + (uint64_t)fields->displacement;
	}
}

/* `mov` in either direction, and `lea`. */
static void describe_move(const struct fields *fields, uint8_t fp, struct instruction *instruction)
{
	bool to_rm = fields->opcode == 0x89, is_lea = fields->opcode == 0x8d;
	unsigned destination = to_rm ? fields->rm : fields->reg;
	unsigned source = to_rm ? fields->reg : is_lea ? fields->base : fields->rm;

	instruction->offset = fields->displacement;
	instruction->sets_fp = destination == FP && source == SP;
	if (destination == SP) {
		instruction->sp_effect = source == SP	? SP_MOVES
					 : source == FP ? SP_FROM_FP
							: SP_IS_LOST;
		instruction->sp_change = fields->displacement;
	} else if (!is_lea && fields->base == SP && fields->reg == FP) {
		instruction->registers[0] = fp;
		instruction->stores = to_rm;
		instruction->loads = !to_rm;
	}
}

static void describe_stack(const struct fields *fields, const struct architecture *architecture,
			   struct instruction *instruction)
{
	int32_t word = architecture->word_size;
	unsigned opcode = fields->opcode, own_register = opcode % 8 + (fields->rex & 1) * 8;
	bool loses_sp = false;

	switch (opcode) {
	case 0x50 ... 0x5f: /* push and pop of a register */
		instruction->stores = opcode < 0x58;
		instruction->loads = !instruction->stores;
		instruction->sp_change = instruction->stores ? -word : word;
		instruction->offset = MIN(instruction->sp_change, 0);
		instruction->registers[0] = own_register == FP ? architecture->fp : NO_REGISTER;
		loses_sp = instruction->loads && own_register == SP;
		break;
	case 0x68: /* push of a constant, or of the flags */
	case 0x6a:
	case 0x9c:
		instruction->sp_change = -word;
		break;
	case 0xff: /* push from memory */
		instruction->sp_change = fields->extension == 6 ? -word : 0;
		break;
	case 0x8f: /* pop to memory, or to the flags */
	case 0x9d:
		instruction->sp_change = word;
		break;
	case 0xc9: /* leave */
		instruction->sp_effect = SP_FROM_FP;
		instruction->sp_change = word;
		instruction->loads = true;
		instruction->registers[0] = architecture->fp;
		break;
	case 0x89:
	case 0x8b:
	case 0x8d:
		describe_move(fields, architecture->fp, instruction);
		break;
	case 0x81: /* arithmetic with a constant: 0 is add, 5 is sub, and 7 is cmp */
	case 0x83:
		if (fields->rm == SP && (fields->extension == 0 || fields->extension == 5))
			instruction->sp_change =
				(int32_t)(fields->extension ? -(uint32_t)fields->constant
							    : (uint32_t)fields->constant);
		else
			loses_sp = fields->rm == SP && fields->extension != 7;
		break;
	case 0x87: /* xchg */
		loses_sp = fields->rm == SP || fields->reg == SP;
		break;
	case 0xc8: /* enter */
		loses_sp = true;
		break;
	default: /* arithmetic on whole registers, except cmp, in either direction */
		loses_sp = opcode < 0x38 && (opcode & 5) == 1 &&
			   (opcode & 2 ? fields->reg : fields->rm) == SP;
	}
	if (loses_sp)
		instruction->sp_effect = SP_IS_LOST;
}

bool decode_x86(const struct architecture *architecture, struct code_view code,
		struct instruction *instruction)
{
	const uint8_t *start = code.bytes + code.at;
	struct cursor bytes =
		cursor_over(start, MIN(code.size - code.at, LONGEST), against_host_order(false));
	struct fields fields = { .reg = OTHER, .rm = OTHER, .base = OTHER };
	char form = read_opcode(&bytes, architecture->word_size == 8, &fields);

	read_operands(&bytes, form, architecture->word_size, &fields);
	if (form == 'x' || bytes.overrun)
		return false;
	instruction->size = (size_t)(bytes.pos - start);
	instruction->flow = flow_of(&fields);
	find_target(&fields, code.at + instruction->size, instruction);
	describe_stack(&fields, architecture, instruction);
	return true;
}
