#include "symbols/elf/plt.h"

#include "base/sort.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/relocations.h"

struct plt_stub {
	uint64_t start, size;
	uint64_t slot; /* its address while decoding, then its index */
};

struct plt_slot {
	uint64_t address;
	const char *name;
};

/* An address at which a stub may begin. */
struct site {
	struct cursor code;
	uint64_t address;
	uint64_t table_base; /* what position-independent i386 code keeps in %ebx */
};

struct decoded {
	uint64_t slot; /* 0 if this is no stub */
	uint64_t longest;
};

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && !memcmp(code->pos, bytes, size) &&
	       cursor_bytes(code, size);
}

static struct decoded decode_x86(struct site site, bool is_64_bit)
{
	struct cursor *code = &site.code;
	const uint8_t *start = code->pos;

	skip_bytes(code, is_64_bit ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); /* endbr */
	if (skip_bytes(code, is_64_bit ? "\x41\xbb" : "\xb9")) /* mold: mov $index */
		cursor_u32(code);
	skip_bytes(code, "\xf2"); /* bnd */

	uint64_t base;

	if (skip_bytes(code, "\xff\x25"))
		base = is_64_bit ? site.address + (uint64_t)(code->pos - start) + 4 : 0;
	else if (!is_64_bit && skip_bytes(code, "\xff\xa3"))
		base = site.table_base;
	else
		return (struct decoded){ 0 };

	uint64_t slot = base + (uint64_t)(int32_t)cursor_u32(code);

	return (struct decoded){ is_64_bit ? slot : (uint32_t)slot, 16 };
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static struct decoded decode_arm64(struct site site)
{
	if (skip_bytes(&site.code, "\x5f\x24\x03\xd5"))
		site.address += 4;

	uint32_t adrp = cursor_u32(&site.code), load = cursor_u32(&site.code);

	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return (struct decoded){ 0 };

	int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

	return (struct decoded){ (site.address & ~(uint64_t)0xfff) + (uint64_t)pages * 4096 +
					 (load >> 10 & 0xfff) * 8,
				 24 };
}

/* add ip, pc, HIGH; add ip, ip, MIDDLE; ldr pc, [ip, LOW]! */
static struct decoded decode_arm(struct site site)
{
	uint32_t high = cursor_u32(&site.code), middle = cursor_u32(&site.code);
	uint32_t low = cursor_u32(&site.code);

	if (high >> 8 != 0xe28fc6 || middle >> 8 != 0xe28cca || low >> 12 != 0xe5bcf)
		return (struct decoded){ 0 };
	return (struct decoded){ site.address + 8 + ((high & 0xff) << 20) +
					 ((middle & 0xff) << 12) + (low & 0xfff),
				 12 };
}

/* auipc t3, HIGH; l[wd] t3, LOW(t3) */
static struct decoded decode_riscv(struct site site)
{
	uint32_t high = cursor_u32(&site.code), low = cursor_u32(&site.code);

	if ((high & 0xfff) != 0xe17 || (low & 0xfefff) != 0xe2e03)
		return (struct decoded){ 0 };
	return (struct decoded){ site.address + (uint64_t)(int32_t)(high & ~0xfffu) +
					 (uint64_t)((int32_t)low >> 20),
				 16 };
}

static struct decoded decode(unsigned machine, struct site site)
{
	switch (machine) {
	case EM_X86_64:
	case EM_386:
		return site.address % 8 ? (struct decoded){ 0 }
					: decode_x86(site, machine == EM_X86_64);
	case EM_AARCH64:
		return decode_arm64(site);
	case EM_ARM:
		return decode_arm(site);
	case EM_RISCV:
		return decode_riscv(site);
	default:
		return (struct decoded){ 0 };
	}
}

static void decode_section(struct plt *plt, const GElf_Shdr *section, uint64_t table_base)
{
	struct site site = { elf_file_bytes(plt->file, section->sh_offset, section->sh_size),
			     section->sh_addr, table_base };
	size_t first = plt->stubs.count;

	while (cursor_left(&site.code)) {
		struct decoded found = decode(plt->file->header.e_machine, site);
		size_t step = found.slot ? 8 : 4;

		if (found.slot && plt->stubs.count > first) {
			struct plt_stub *previous = &VECTOR_LAST(&plt->stubs);

			previous->size = MIN(previous->size, site.address - previous->start);
		}
		if (found.slot)
			VECTOR_PUSH(&plt->stubs,
				    (struct plt_stub){ site.address,
						       MIN(found.longest, cursor_left(&site.code)),
						       found.slot });
		cursor_skip(&site.code, step);
		site.address += step;
	}
}

static const char *relocation_target(const struct elf_symbols *imports,
				     const struct symbol_table *symbols,
				     const GElf_Rela *relocation)
{
	GElf_Sym symbol;

	if (GELF_R_SYM(relocation->r_info))
		return elf_symbols_get(imports, GELF_R_SYM(relocation->r_info), &symbol, NULL);
	return symbol_table_indirect_name(symbols, (uint64_t)relocation->r_addend);
}

/* The last two can be huge, and few stubs need them. */
static const char *const relocation_tables[] = { ".rela.plt", ".rel.plt", ".rela.iplt", ".rela.dyn",
						 ".rel.dyn" };

static void name_slots(struct plt *plt, const struct symbol_table *symbols, const char *table)
{
	const struct elf_file *file = plt->file;
	struct elf_symbols imports = elf_symbols_of_type(file, SHT_DYNSYM);
	Elf_Data *data = elf_getdata(elf_file_section(file, table, NULL), NULL);
	GElf_Rela relocation;
	struct relocated_range slots = { plt->lowest_slot, plt->highest_slot };

	for (int index = 0; relocation_next(file, data, slots, &index, &relocation);) {
		uint32_t slot = SET_FIND_KEYED(&plt->slots,
					       &(struct plt_slot){ relocation.r_offset }, name);

		if (slot != SET_ABSENT)
			plt->slots.items[slot].name =
				relocation_target(&imports, symbols, &relocation);
	}
}

static void decode_all(struct plt *plt)
{
	GElf_Shdr table;
	bool has_table = elf_file_section(plt->file, ".got.plt", &table) ||
			 elf_file_section(plt->file, ".got", &table);

	for (size_t i = 0; i < plt->section_count; i++)
		decode_section(plt, &plt->sections[i], has_table ? table.sh_addr : 0);
	VECTOR_SORT_BY_KEY(&plt->stubs);
	plt->lowest_slot = UINT64_MAX;
	VECTOR_EACH(stub, &plt->stubs) {
		plt->lowest_slot = MIN(plt->lowest_slot, stub->slot);
		plt->highest_slot = MAX(plt->highest_slot, stub->slot);
		stub->slot = SET_ADD_KEYED(&plt->slots, &(struct plt_slot){ stub->slot }, name);
	}
	plt->is_decoded = true;
}

struct plt plt_of(const struct elf_file *file)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { .file = file };

	static_assert(COUNT_OF(names) == COUNT_OF(plt.sections), "room for each");
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (elf_file_section(file, names[i], &plt.sections[plt.section_count]))
			plt.section_count++;
	return plt;
}

struct symbol plt_find(struct plt *plt, const struct symbol_table *symbols, uint64_t address)
{
	bool is_inside = false;

	for (size_t i = 0; i < plt->section_count; i++)
		is_inside |= address - plt->sections[i].sh_addr < plt->sections[i].sh_size;
	if (!is_inside)
		return (struct symbol){ 0 };
	if (!plt->is_decoded)
		decode_all(plt);

	const struct plt_stub *stub = VECTOR_FLOOR(&plt->stubs, address);

	if (!stub || address - stub->start >= stub->size)
		return (struct symbol){ 0 };
	while (!plt->slots.items[stub->slot].name && plt->tables_read < COUNT_OF(relocation_tables))
		name_slots(plt, symbols, relocation_tables[plt->tables_read++]);
	return (struct symbol){ plt->slots.items[stub->slot].name, stub->start, stub->size };
}

void plt_free(struct plt *plt)
{
	vector_free(&plt->stubs);
	set_free(&plt->slots);
}
