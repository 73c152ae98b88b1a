/* The DWARF of an object file, such as a kernel module, means nothing until it is relocated. */
#pragma once

#include "symbols/dwarf/sections.h"

/* Whether the file needs no relocation, or is for a processor whose relocations we know. */
bool debug_can_relocate(const struct elf_file *file);
/* Inflates or copies the sections, and gives code the addresses of code_sections_list(). */
void debug_relocate(struct debug_sections *sections, const struct elf_file *file);
