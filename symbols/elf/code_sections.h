/* Where a file's code is. A kernel module's is placed by its distance from the load address. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Empty for a section that holds no code. */
struct code_section {
	uint64_t start, end;
};

typedef VECTOR(struct code_section) code_sections;

/* One for each section, by its index. */
void code_sections_list(const struct elf_file *file, code_sections *sections);
