/*
 * One function's bytes as an ELF file of their own. From that any objdump knows the processor, and
 * has no large table of symbols to sort.
 */
#pragma once

#include "symbols/disassembly/code.h"

/* Its one symbol. objdump puts "<OBJECT_SYMBOL+0x10>" after each number that is an address. */
#define OBJECT_SYMBOL "_code_"

/* The file is in memory. The caller closes `descriptor` even after an error. */
MUST_USE struct error *object_file_write(const struct code *code, int *descriptor);
