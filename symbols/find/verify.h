/* Whether a file is the one that ran, where no build id can tell. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/find/origin.h"

/* Why the file at the recorded path is not the one that was mapped, or NULL. */
const char *objection_to_file(const struct origin *origin, const struct binary_identity *identity,
			      int descriptor, const struct stat *status,
			      const struct elf_file *file);

/*
 * perf reads build ids from the recorded paths as it finishes. Why the file there, which has the
 * recorded id, is still not the one that was mapped; or NULL.
 */
const char *objection_to_recorded_id(const struct origin *origin,
				     const struct binary_identity *identity, int descriptor,
				     const struct stat *status, const struct elf_file *file);

/* The address that the recorded mapping begins with, if its size is that of a code segment. */
bool address_of_mapping(const struct binary_identity *identity, const struct elf_file *file,
			uint64_t *address);
