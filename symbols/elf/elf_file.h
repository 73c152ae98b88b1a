/* An open ELF file. libelf has no locks, so a handle belongs to one thread at a time. */
#pragma once

#include <gelf.h>

#include "base/build_id.h"
#include "base/error.h"

struct elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	struct build_id build_id;
	/* The whole file, after any decompression. More handles can be made over it. */
	const uint8_t *image;
	size_t image_size;
};

/* Opens a regular file only. The error does not repeat the path. */
MUST_USE struct error *elf_file_open(const char *path, struct elf_file **result);
void elf_file_close(struct elf_file *file);

/* The section with that name, unless it is absent or has no bytes. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The address that the byte at `offset` is loaded to, by the program headers. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
