/* ELF files that are compressed as a whole: kernel modules and MiniDebugInfo. */
#pragma once

#include "base/output.h"

enum {
	EXPAND_MAGIC_SIZE = 6
};

/* Whether these bytes begin an xz, zstd or gzip stream. */
bool is_compressed(const uint8_t start[EXPAND_MAGIC_SIZE]);
/* `image` collects in memory. Gives up early on what is not ELF, or grows as no real file does. */
MUST_USE struct error *expand_elf(const uint8_t *bytes, size_t size, struct output *image);
