#include "symbols/elf/relocations.h"

#include <limits.h>

#include "symbols/elf/elf_symbols.h"

enum {
	/* Real files have three at most, but sections can all claim the same bytes. */
	MOST_TABLES = 16
};

bool relocation_get(Elf_Data *table, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (table && table->d_type == ELF_T_RELA)
		return gelf_getrela(table, index, entry);
	if (!gelf_getrel(table, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

static bool is_in_range(struct relocated_range range, uint64_t offset)
{
	return offset >= range.first && offset <= range.last;
}

bool relocation_next(const struct elf_file *file, Elf_Data *table, struct relocated_range range,
		     int *index, GElf_Rela *entry)
{
	/* A large library has half a million, too many to ask libelf for each. */
	if (table && table->d_buf && table->d_type == ELF_T_RELA &&
	    file->header.e_ident[EI_CLASS] == ELFCLASS64) {
		const char *entries = table->d_buf;
		size_t at = (size_t)*index,
		       count = MIN(table->d_size / sizeof(*entry), INT_MAX - 1);

		while (at < count &&
		       !is_in_range(range, load_u64(entries + at * sizeof(*entry), false)))
			at++;
		*index = (int)at;
	}
	while (*index < INT_MAX && relocation_get(table, (*index)++, entry))
		if (is_in_range(range, entry->r_offset))
			return true;
	return false;
}

void relocations_visit(const struct elf_file *file, uint32_t section, struct relocated_range range,
		       void (*visit)(void *context, const GElf_Rela *entry, const char *name),
		       void *context)
{
	size_t tables = 0;

	for (Elf_Scn *list = NULL; tables < MOST_TABLES && (list = elf_nextscn(file->elf, list));) {
		GElf_Shdr header;
		GElf_Rela entry;
		GElf_Sym symbol;

		if (!gelf_getshdr(list, &header) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
		    (section ? header.sh_info != section : !(header.sh_flags & SHF_ALLOC)))
			continue;
		tables++;

		struct elf_symbols symbols =
			elf_symbols_in(file, elf_getscn(file->elf, header.sh_link));
		Elf_Data *entries = elf_getdata(list, NULL);

		for (int i = 0; relocation_next(file, entries, range, &i, &entry);) {
			size_t index = GELF_R_SYM(entry.r_info);
			const char *name =
				index ? elf_symbols_get(&symbols, index, &symbol, NULL) : NULL;

			visit(context, &entry, name && *name ? name : NULL);
		}
	}
}
