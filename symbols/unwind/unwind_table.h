/* One binary's call frame information. */
#pragma once

#include "symbols/elf/elf_file.h"

struct unwind_table;

/*
 * `runtime` is the file that ran. `find_debug_file` is called, once at most, when .debug_frame is
 * worth looking for. The table makes its own handles over the images, which it borrows.
 */
struct unwind_table *unwind_table_open(const struct elf_file *runtime,
				       const struct elf_file *(*find_debug_file)(void *context),
				       void *context);
void unwind_table_close(struct unwind_table *table);
