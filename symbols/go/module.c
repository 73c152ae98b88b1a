#include "symbols/go/module.h"

#include "symbols/elf/relocations.h"

enum {
	LONGEST_TABLE_HEADER = 256 /* with its padding; the names follow it */
};

struct cursor go_bytes_at(const struct elf_file *file, uint64_t address)
{
	VECTOR_EACH(segment, &file->segments) {
		uint64_t within = address - segment->p_vaddr;

		if (within < segment->p_filesz)
			return elf_file_bytes(file, segment->p_offset + within,
					      segment->p_filesz - within);
	}
	return cursor_over(NULL, 0, false);
}

/* A section's words, as they are once the program is loaded at its own addresses. */
struct loaded_words {
	uint64_t address, word_size;
	VECTOR(uint64_t) words;
};

static void apply_relocation(void *context, const GElf_Rela *entry, UNUSED const char *name)
{
	struct loaded_words *data = context;
	uint64_t index = (entry->r_offset - data->address) / data->word_size;

	if (index < data->words.count && entry->r_addend && !GELF_R_SYM(entry->r_info))
		data->words.items[index] = (uint64_t)entry->r_addend;
}

static bool search(const struct elf_file *file, const struct loaded_words *data,
		   struct go_module *module)
{
	for (size_t i = 0; i + GO_MODULE_WORDS <= data->words.count; i++) {
		const uint64_t *words = &data->words.items[i];

		if (words[GO_MODULE_NAMES] - words[GO_MODULE_TABLE] - 1 >= LONGEST_TABLE_HEADER)
			continue;

		struct cursor table = go_bytes_at(file, words[GO_MODULE_TABLE]);
		uint32_t magic = cursor_u32(&table);

		if (magic == GO_1_18_MAGIC || magic == GO_1_20_MAGIC) {
			memcpy(module->words, words, sizeof(module->words));
			return true;
		}
	}
	return false;
}

bool go_module_find(const struct elf_file *file, struct go_module *module)
{
	GElf_Shdr section;

	/* It has had a section to itself since Go 1.26. */
	if (!elf_file_section(file, ".go.module", &section) &&
	    !elf_file_section(file, ".noptrdata", &section))
		return false;

	struct cursor bytes = elf_file_bytes(file, section.sh_offset, section.sh_size);
	struct loaded_words data = { section.sh_addr,
				     file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4 };

	while (cursor_left(&bytes))
		VECTOR_PUSH(&data.words, go_word(file, &bytes));

	bool found = search(file, &data, module);

	/* In a position-independent program, lld leaves the pointers to the relocations alone. */
	if (!found) {
		relocations_visit(file, RELOCATIONS_AT_LOAD_TIME,
				  (struct relocated_range){ 0, UINT64_MAX }, apply_relocation,
				  &data);
		found = search(file, &data, module);
	}
	vector_free(&data.words);
	return found;
}
