/* Inlined functions and source lines from one binary's DWARF. */
#pragma once

#include "base/output.h"
#include "base/shared_cache.h"
#include "symbols/binary.h"
#include "symbols/dwarf/split.h"

/* How to find the files that DWARF refers to: dwz's shared file, .dwo and .dwp. */
struct debug_companions {
	/* Searches for `path`, which must have `id` if that is not NULL. The caller closes it. */
	struct elf_file *(*open)(void *context, const char *path, const struct build_id *id);
	void *context;
	const char *binary_path;	    /* of the run-time file, beside which a .dwp lies */
	split_file_finder *find_split_file; /* may be NULL */
	struct shared_cache *cache;	    /* for inflated sections; may be NULL */
};

struct debug_info;

/* NULL if `file` has no usable DWARF. It borrows `file`, and copies `companions`. */
struct debug_info *debug_info_open(const struct elf_file *file,
				   const struct debug_companions *companions, bool demangle);
void debug_info_close(struct debug_info *info);

/* Inflates the sections that `detail` needs. Returns whether it holds any in the cache. */
bool debug_info_inflate(struct debug_info *info, unsigned detail, unsigned jobs);

/*
 * Sets `frames` and `frame_count` of `lookups`, whose `address` and symbol are already set. Takes
 * `detail` and `jobs` as binary_resolve() does.
 */
void debug_info_resolve(struct debug_info *info, struct resolution *lookups, size_t count,
			unsigned detail, unsigned jobs);

/* As write_member_path() in members.h, for the variable at that address. */
uint64_t debug_info_write_member(struct debug_info *info, struct output *out, uint64_t variable,
				 uint64_t offset);

/* The path of the dwz file that `file` refers to. `id` is empty if there is none. */
const char *debug_common_file_link(const struct elf_file *file, struct build_id *id);

/* A .dwo or dwz file without which some of the lookups so far lack inlined functions, or NULL. */
const char *debug_info_missing_split_file(const struct debug_info *info);

/* Gives the path of each dwz, .dwo or .dwp file that the lookups so far have used. */
void debug_info_list_companions(const struct debug_info *info,
				void (*take)(void *context, const char *path), void *context);

/* The 16-byte MD5 of a source file that a frame has named, or NULL. */
const uint8_t *debug_info_checksum(const struct debug_info *info, const char *path);
