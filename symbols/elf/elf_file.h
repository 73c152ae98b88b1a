/*
 * An open ELF file. It holds no descriptor. libelf has no locks, so a handle belongs to one thread
 * at a time.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

struct elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	struct build_id build_id;
	const uint8_t *image; /* the whole file, after any decompression */
	size_t image_size;
	struct stat status;	    /* all zeros if it was made from bytes */
	bool is_mapped;		    /* else the image is on the heap */
	bool swapped;		    /* its byte order is not the host's */
	VECTOR(GElf_Phdr) segments; /* the loadable ones */
};

/* Opens a regular file only, which may be compressed. The error does not repeat the path. */
MUST_USE struct error *elf_file_open(const char *path, struct elf_file **result);
/* The same for a file that is open already, and stays so. */
MUST_USE struct error *elf_file_read(const char *path, int descriptor, const struct stat *status,
				     struct elf_file **result);
/* The same for bytes in memory, which are copied. */
MUST_USE struct error *elf_file_from_bytes(const char *path, const void *bytes, size_t size,
					   struct elf_file **result);
/* Takes NULL too. */
void elf_file_close(struct elf_file *file);

DEFINE_GUARD(elf_file, elf_file_close)
#define AUTO_ELF_FILE AUTO(elf_file_guard)

/* Call it when libelf has failed: it ends the program if that was for want of memory. */
void elf_check_memory(void);

/* The section with that name, unless it is absent or has no bytes. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The same for the first section of a type. */
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header);
/* NULL if it has none. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
/* A part of the image; empty if it reaches past the end. */
struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);
/* A section's bytes as they are in the image; empty if it is absent. */
struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name);
/* The address that the byte at `offset` is loaded to, by the program headers. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* The GNU build id among `notes`, if there is one. */
struct build_id build_id_in_notes(struct cursor notes);
