#include "symbols/unwind/linkage.h"

#include "symbols/elf/relocations.h"

struct bound_slot {
	uint64_t address;
	struct binding binding;
};

void linkage_free(struct linkage *linkage)
{
	set_free(&linkage->slots);
	vector_free(&linkage->needed);
}

/* 0 if it is not in the file. */
static uint64_t position_of(const struct elf_file *file, uint64_t address)
{
	VECTOR_EACH(segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment->p_offset + (address - segment->p_vaddr);
	return 0;
}

/* Any other slot is a variable, which the program may have changed. */
static bool is_in_offset_table(const struct linkage *linkage, uint64_t address)
{
	const GElf_Shdr *tables = linkage->offset_tables;

	return address - tables[0].sh_addr < tables[0].sh_size ||
	       address - tables[1].sh_addr < tables[1].sh_size;
}

static void add_slot(void *context, const GElf_Rela *entry, const char *name)
{
	struct linkage *linkage = context;

	if (!is_in_offset_table(linkage, entry->r_offset))
		return;

	struct bound_slot slot = {
		entry->r_offset,
		{ name, name ? 0 : position_of(linkage->file, (uint64_t)entry->r_addend),
		  GELF_R_TYPE(entry->r_info) == R_X86_64_IRELATIVE },
	};

	SET_ADD_KEYED(&linkage->slots, &slot, binding);
}

struct binding linkage_of_slot(struct linkage *linkage, uint64_t address)
{
	const struct elf_file *file = linkage->file;

	if (!linkage->has_slots) {
		static const char *const names[] = { ".got", ".got.plt" };
		struct relocated_range both = { UINT64_MAX, 0 };

		for (size_t i = 0; i < COUNT_OF(names); i++) {
			GElf_Shdr *table = &linkage->offset_tables[i];

			if (elf_file_section(file, names[i], table))
				both = (struct relocated_range){
					MIN(both.first, table->sh_addr),
					MAX(both.last, table->sh_addr + table->sh_size - 1)
				};
			else
				table->sh_size = 0;
		}
		relocations_visit(file, RELOCATIONS_AT_LOAD_TIME, both, add_slot, linkage);
		linkage->has_slots = true;
	}

	uint32_t index = SET_FIND_KEYED(&linkage->slots, &(struct bound_slot){ address }, binding);

	if (index != SET_ABSENT)
		return linkage->slots.items[index].binding;
	if (!is_in_offset_table(linkage, address))
		return (struct binding){ 0 };

	/* Without a relocation, or with a packed one, the slot itself holds the address. */
	struct cursor content = elf_file_bytes(file, position_of(file, address), 8);

	return (struct binding){ .position = position_of(file, cursor_u64(&content)) };
}

static void find_exports(struct linkage *linkage)
{
	linkage->exports = elf_symbols_of_type(linkage->file, SHT_DYNSYM);
	linkage->hash_table = elf_file_section_bytes(linkage->file, ".gnu.hash");
	linkage->versions = elf_file_section_bytes(linkage->file, ".gnu.version");
	linkage->has_exports = true;
}

static struct binding export_at(const struct linkage *linkage, size_t index, const char *name)
{
	enum {
		OLD_VERSION = 0x8000
	};
	struct cursor versions = linkage->versions;
	GElf_Sym symbol;
	const char *own = elf_symbols_get(&linkage->exports, index, &symbol, NULL);

	cursor_skip(&versions, index * sizeof(uint16_t));
	if (!own || strcmp(own, name) != 0 || symbol.st_shndx == SHN_UNDEF ||
	    cursor_u16(&versions) & OLD_VERSION)
		return (struct binding){ 0 };
	return (struct binding){ NULL, position_of(linkage->file, symbol.st_value),
				 GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC };
}

/*
 * The table has a header, a Bloom filter, the first symbol of each bucket, and each symbol's hash.
 * The lowest bit of a hash marks the last symbol of its bucket.
 */
struct binding linkage_find_export(struct linkage *linkage, const char *name)
{
	enum {
		LONGEST_BUCKET = 256
	};

	if (!linkage->has_exports)
		find_exports(linkage);

	struct cursor table = linkage->hash_table;
	uint32_t hash = (uint32_t)elf_gnu_hash(name), bucket_count = cursor_u32(&table);
	uint32_t first_symbol = cursor_u32(&table), filter_words = cursor_u32(&table);
	struct binding found = { 0 };

	cursor_u32(&table);
	cursor_array(&table, filter_words, sizeof(uint64_t));

	const uint8_t *buckets = cursor_array(&table, bucket_count, sizeof(uint32_t));

	if (table.overrun || !bucket_count)
		return found;

	uint32_t index = load_u32(buckets + hash % bucket_count * sizeof(uint32_t), table.swapped);

	cursor_array(&table, index - first_symbol, sizeof(uint32_t));
	for (uint32_t i = 0, own = 0;
	     i < LONGEST_BUCKET && !(own & 1) && !found.position && !table.overrun; i++)
		if (((own = cursor_u32(&table)) | 1) == (hash | 1))
			found = export_at(linkage, (size_t)index + i, name);
	return found;
}

void linkage_read_names(struct linkage *linkage)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Scn *section = linkage->has_names
				   ? NULL
				   : elf_file_section_of_type(linkage->file, SHT_DYNAMIC, &header);
	Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;

	linkage->has_names = true;
	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
		const char *name =
			entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME
				? elf_strptr(linkage->file->elf, header.sh_link, entry.d_un.d_val)
				: NULL;

		if (name && entry.d_tag == DT_NEEDED)
			VECTOR_PUSH(&linkage->needed, name);
		else if (name)
			linkage->own_name = name;
	}
}
