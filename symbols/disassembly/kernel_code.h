/* Kernel code that is not in a vmlinux: from a module's file, or from a copy of memory. */
#pragma once

#include "symbols/disassembly/code.h"

/* As code_read(), with the binary's lock held. */
MUST_USE struct error *kernel_code_read(struct code *code, const char *kcore);
