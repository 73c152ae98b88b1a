/*
 * The DWARF sections of one file, each inflated when it is first wanted. Left to itself libdw
 * inflates them all, for each handle, and before 0.189 skips those packed with zstd.
 */
#pragma once

#include "base/cursor.h"
#include "base/shared_cache.h"
#include "symbols/elf/elf_file.h"

/* The largest come first, so that they start to inflate first. */
enum debug_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_LINE,
	DEBUG_ABBREV,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_ARANGES,
	DEBUG_ADDR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_FRAME,
	DEBUG_SECTION_COUNT
};

enum {
	DEBUG_SECTION_NAME_SIZE = 20
};

extern const char debug_section_names[DEBUG_SECTION_COUNT][DEBUG_SECTION_NAME_SIZE];

/* Sets of sections, a bit for each. */
enum {
	SECTIONS_FOR_LINES = 1 << DEBUG_LINE,
	SECTIONS_FOR_FRAMES = 1 << DEBUG_FRAME,
	SECTIONS_FOR_ENTRIES =
		(1 << DEBUG_SECTION_COUNT) - 1 - SECTIONS_FOR_LINES - SECTIONS_FOR_FRAMES
};

struct debug_sections {
	GElf_Ehdr header;
	bool swapped;
	struct stat status; /* of the file */
	struct section_bytes {
		const uint8_t *bytes;
		size_t size;
		uint32_t compression; /* ELFCOMPRESS_*, or 0 once the bytes can be read */
		uint64_t inflated_size;
		uint8_t *owned;
		const struct section_bytes *shared; /* in the cache */
	} of[DEBUG_SECTION_COUNT];
	size_t indexes[DEBUG_SECTION_COUNT]; /* in the file */
	struct shared_cache
		*cache; /* may be set, so that inputs with one library inflate it once */
};

/* Reads only headers. */
void debug_sections_find(struct debug_sections *sections, const struct elf_file *file);
/* A section that will not inflate becomes empty. */
void debug_sections_inflate(struct debug_sections *sections, unsigned wanted, unsigned jobs);
void debug_sections_free(struct debug_sections *sections);

/* Over an inflated section from `offset` on; it has overrun if the section is shorter. */
struct cursor debug_section_at(const struct debug_sections *sections, enum debug_section section,
			       uint64_t offset);
