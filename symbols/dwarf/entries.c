#include "symbols/dwarf/entries.h"

#include <dwarf.h>

#include "base/memory.h"
#include "symbols/dwarf/units.h"

enum {
	CACHED_LAYOUTS = 1024,
	MOST_ATTRIBUTES = 44 /* compilers write about 20 at most */
};

/* A number up to LONGEST_SKIP is a step too: past that many bytes. */
enum step {
	STEP_END,
	LONGEST_SKIP = 127,
	STEP_VARINT,
	STEP_STRING,
	STEP_BLOCK,
	STEP_BLOCK_1,
	STEP_BLOCK_2,
	STEP_BLOCK_4,
	STEP_INDIRECT,
	STEP_SIBLING_4,
	STEP_START_8,
	STEP_SIZE_4,
	STEP_SIZE_8,
	STEP_NOTHING,
	STEP_UNKNOWN
};

struct layout {
	const Dwarf_CU *unit;
	uint32_t code;
	uint16_t tag;
	bool has_children, has_code;
	uint8_t steps[MOST_ATTRIBUTES + 1];
};

void layout_cache_free(struct layout_cache *cache)
{
	free(TAKE(cache->layouts));
}

struct unit_sizes {
	uint8_t address, offset;
	Dwarf_Half version;
};

static struct unit_sizes sizes_of(Dwarf_CU *unit)
{
	struct unit_sizes sizes = { 0 };

	dwarf_cu_die(unit, &(Dwarf_Die){ 0 }, &sizes.version, NULL, &sizes.address, &sizes.offset,
		     NULL, NULL);
	return sizes;
}

static enum step step_over(uint64_t form, struct unit_sizes sizes)
{
	enum {
		OFFSET = STEP_UNKNOWN + 1,
		ADDRESS
	};
	/* clang-format off */
	static const uint8_t steps[] = {
		[DW_FORM_flag_present] = STEP_NOTHING, [DW_FORM_implicit_const] = STEP_NOTHING,
		[DW_FORM_data1] = 1, [DW_FORM_ref1] = 1, [DW_FORM_strx1] = 1, [DW_FORM_addrx1] = 1,
		[DW_FORM_data2] = 2, [DW_FORM_ref2] = 2, [DW_FORM_strx2] = 2, [DW_FORM_addrx2] = 2,
		[DW_FORM_flag] = 1, [DW_FORM_strx3] = 3, [DW_FORM_addrx3] = 3,
		[DW_FORM_data4] = 4, [DW_FORM_ref4] = 4, [DW_FORM_strx4] = 4, [DW_FORM_addrx4] = 4,
		[DW_FORM_data8] = 8, [DW_FORM_ref8] = 8, [DW_FORM_ref_sig8] = 8,
		[DW_FORM_ref_sup4] = 4, [DW_FORM_ref_sup8] = 8, [DW_FORM_data16] = 16,
		[DW_FORM_addr] = ADDRESS, [DW_FORM_ref_addr] = OFFSET, [DW_FORM_strp] = OFFSET,
		[DW_FORM_line_strp] = OFFSET, [DW_FORM_strp_sup] = OFFSET,
		[DW_FORM_sec_offset] = OFFSET,
		[DW_FORM_udata] = STEP_VARINT, [DW_FORM_sdata] = STEP_VARINT,
		[DW_FORM_strx] = STEP_VARINT, [DW_FORM_addrx] = STEP_VARINT,
		[DW_FORM_loclistx] = STEP_VARINT, [DW_FORM_rnglistx] = STEP_VARINT,
		[DW_FORM_ref_udata] = STEP_VARINT, [DW_FORM_string] = STEP_STRING,
		[DW_FORM_block] = STEP_BLOCK, [DW_FORM_exprloc] = STEP_BLOCK,
		[DW_FORM_block1] = STEP_BLOCK_1, [DW_FORM_block2] = STEP_BLOCK_2,
		[DW_FORM_block4] = STEP_BLOCK_4, [DW_FORM_indirect] = STEP_INDIRECT,
	};
	/* clang-format on */
	unsigned step = form < COUNT_OF(steps) ? steps[form] : STEP_END;

	if (form == DW_FORM_GNU_addr_index || form == DW_FORM_GNU_str_index)
		return STEP_VARINT;
	if (step == ADDRESS || (form == DW_FORM_ref_addr && sizes.version == 2))
		step = sizes.address;
	else if (step == OFFSET || form == DW_FORM_GNU_ref_alt || form == DW_FORM_GNU_strp_alt)
		step = sizes.offset;
	return step ?: STEP_UNKNOWN;
}

/* Only the usual forms of the attributes that a walker reports are read. */
static enum step step_for(unsigned attribute, unsigned form, struct unit_sizes sizes,
			  bool has_start)
{
	if (attribute == DW_AT_sibling && form == DW_FORM_ref4)
		return STEP_SIBLING_4;
	if (attribute == DW_AT_low_pc && form == DW_FORM_addr && sizes.address == 8)
		return STEP_START_8;
	if (attribute == DW_AT_high_pc && has_start && form == DW_FORM_data4)
		return STEP_SIZE_4;
	if (attribute == DW_AT_high_pc && has_start && form == DW_FORM_data8)
		return STEP_SIZE_8;
	return step_over(form, sizes);
}

/* For the abbreviation of the entry that is being read. */
__attribute__((noinline)) static void compile(const struct entry_walker *walker, uint32_t code,
					      struct layout *layout)
{
	const struct unit_sizes sizes = sizes_of(walker->unit);
	Dwarf_Die entry = entry_walker_entry(walker);
	int tag = dwarf_tag(&entry);
	unsigned attribute, form;
	bool has_start = false;
	size_t count = 0;

	*layout = (struct layout){ walker->unit, code, (uint16_t)tag };
	if (tag <= 0 || tag > UINT16_MAX) {
		layout->steps[0] = STEP_UNKNOWN;
		return;
	}
	layout->has_children = dwarf_haschildren(&entry) > 0;
	for (size_t i = 0; !dwarf_getabbrevattr(entry.abbrev, i, &attribute, &form, NULL); i++) {
		enum step step = step_for(attribute, form, sizes, has_start);

		if (i == MOST_ATTRIBUTES) {
			layout->steps[0] = STEP_UNKNOWN;
			return;
		}
		has_start |= step == STEP_START_8;
		layout->has_code |= attribute == DW_AT_low_pc || attribute == DW_AT_ranges;
		if (count && layout->steps[count - 1] + step <= LONGEST_SKIP)
			layout->steps[count - 1] += step;
		else if (step != STEP_NOTHING)
			layout->steps[count++] = step;
	}
}

ALWAYS_INLINE void take_step(struct entry_walker *walker, struct cursor *rest, enum step step)
{
	while (UNLIKELY(step == STEP_INDIRECT))
		step = step_over(cursor_varint(rest), sizes_of(walker->unit));
	if (step <= LONGEST_SKIP) {
		cursor_skip(rest, step);
		return;
	}
	switch (step) {
	case STEP_VARINT:
		cursor_varint(rest);
		break;
	case STEP_STRING:
		cursor_string(rest);
		break;
	case STEP_BLOCK:
		cursor_skip(rest, cursor_varint(rest));
		break;
	case STEP_BLOCK_1:
		cursor_skip(rest, cursor_u8(rest));
		break;
	case STEP_BLOCK_2:
		cursor_skip(rest, cursor_u16(rest));
		break;
	case STEP_BLOCK_4:
		cursor_skip(rest, cursor_u32(rest));
		break;
	case STEP_SIBLING_4:
		walker->sibling = cursor_u32(rest);
		break;
	case STEP_START_8:
		walker->code_start = cursor_u64(rest);
		break;
	case STEP_SIZE_4:
		walker->code_size = cursor_u32(rest);
		break;
	case STEP_SIZE_8:
		walker->code_size = cursor_u64(rest);
		break;
	case STEP_NOTHING:
		break;
	default:
		cursor_skip(rest, UINT64_MAX);
	}
}

bool entry_walker_next(struct entry_walker *walker)
{
	struct cursor rest = walker->rest;

	walker->address = rest.pos;
	walker->tag = 0;
	walker->sibling = walker->code_size = 0;
	walker->has_children = walker->has_code = false;

	uint32_t code = (uint32_t)cursor_varint(&rest);

	if (code && !rest.overrun) {
		struct layout *layout = &walker->cache->layouts[code % CACHED_LAYOUTS];

		if (UNLIKELY(layout->code != code || layout->unit != walker->unit))
			compile(walker, code, layout);
		for (const uint8_t *step = layout->steps; *step != STEP_END; step++)
			take_step(walker, &rest, *step);
		walker->tag = layout->tag;
		walker->has_children = layout->has_children && !rest.overrun;
		walker->has_code = layout->has_code;
	}
	walker->rest = rest;
	return !rest.overrun;
}

void entry_walker_skip_children(struct entry_walker *walker)
{
	size_t depth = 0;

	do {
		uint64_t here = (uint64_t)(walker->rest.pos - walker->unit_header);

		if (walker->has_children && walker->sibling > here)
			cursor_skip(&walker->rest, walker->sibling - here);
		else if (walker->has_children)
			depth++;
		else if (!walker->tag && depth)
			depth--;
	} while (depth && entry_walker_next(walker));
}

struct entry_walker entry_walker_at(struct layout_cache *cache, Dwarf_Die *entry)
{
	const char *kind = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry->cu)), NULL);
	struct entry_walker walker = {
		cache, entry->cu, (const uint8_t *)entry->addr - dwarf_cuoffset(entry),
		cursor_over(entry->addr, bytes_left_in_unit(entry),
			    kind && against_host_order(kind[EI_DATA] == ELFDATA2MSB))
	};

	if (!cache->layouts)
		cache->layouts = xcalloc(CACHED_LAYOUTS, sizeof(*cache->layouts));
	entry_walker_next(&walker);
	return walker;
}
