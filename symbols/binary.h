/*
 * A binary is one body of code that a recording names: a file, the kernel, a module, one process's
 * JIT code. Nothing is opened until something is asked of it. Any thread may call any function;
 * calls on one binary take turns.
 *
 * An instruction in a binary has a *position*, which is the same for every process that maps it.
 */
#pragma once

#include <time.h>

#include "base/build_id.h"
#include "base/named_range.h"
#include "symbols/sighting.h"

/* What the user said. Any path may be NULL. */
struct symbol_options {
	const char *symfs, *vmlinux, *kallsyms, *build_id_cache;
	VECTOR(const char *) symbol_dirs;
	const char *beside; /* for a recording out of an archive: the folder that holds that */
	const struct pack_manifest *pack; /* NULL unless the recording came in a pack */
	bool no_demangle;
	struct debuginfod *debuginfod; /* NULL unless files may be fetched */
	struct symbol_cache *cache;    /* if NULL, each recording has one of its own */
};

/* What the inputs of one run share: the index of --symbol-dir and the kernels' symbol lists. */
struct symbol_cache *symbol_cache_create(void);
void symbol_cache_destroy(struct symbol_cache *cache);

/* What the recording says of itself. Any string may be NULL, and any number 0. */
struct symbol_context {
	const char *recording_path; /* the file or directory; NULL for standard input */
	const char *host, *kernel_release, *architecture;
	bool is_packed;	   /* so no file of this machine counts, unless its build id proves it */
	bool is_from_perf; /* else its times may be on any clock, or made up */
	/* No sample is later: when the file was last written, or 0 for a pipe. */
	struct timespec written;
	/* Add to a time in the recording to get nanoseconds since 1970. */
	int64_t wall_clock_offset;
	bool has_wall_clock;
	bool has_clock_id; /* else times are on the kernel's own perf clock */
	int clock_id;
	uint64_t first_time, last_time; /* of the samples, where the header says */
	/* nanoseconds = time_zero + (cycles * time_multiplier >> time_shift) */
	uint64_t time_zero, time_multiplier, time_shift;
	struct prescan prescan; /* all zeros for a pipe */
	/* Whether binary_preload() does anything, and for which enum resolve_detail. */
	bool preloads;
	unsigned preloaded_detail;
};

enum binary_kind {
	BINARY_FILE,	    /* position: offset in the file */
	BINARY_VDSO,	    /* position: offset in the image */
	BINARY_KERNEL,	    /* position: run-time address */
	BINARY_MODULE,	    /* position: run-time address */
	BINARY_KERNEL_CODE, /* a BPF program or trampoline, named by `path`; run-time address */
	BINARY_JIT,	    /* position: run-time address, or from binary_jit_place() */
	BINARY_OPAQUE,	    /* has no symbols to find: a guest's code, [vsyscall]; as BINARY_FILE */
};

struct binary_identity {
	enum binary_kind kind;
	/* As recorded: "/usr/bin/find", "[kernel.kallsyms]_text", "[xfs]", "/tmp/perf-12.map". */
	const char *path;
	struct build_id build_id;
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
	/* Its first mapping. The kernel's `offset` is the address of the symbol in its path. */
	uint64_t start, length, offset;
	/* Of the earlier data mapping of the file's start, which `perf record -d` notes. */
	uint64_t header_length;
	uint64_t time; /* 0 if it was there before the recording began */
	int32_t pid;
	/* Symbols borrowed from the recording. An address is a position less the bias. */
	struct named_ranges recorded_symbols;
	uint64_t recorded_bias;
	/* For BINARY_JIT: when the process began, or 0 if before the recording. */
	uint64_t process_start;
};

/* Owns the binaries of one recording. It copies `context`, and borrows `options`. */
struct symbolizer;
struct binary;

struct symbolizer *symbolizer_create(const struct symbol_options *options,
				     const struct symbol_context *context);
void symbolizer_destroy(struct symbolizer *symbolizer);
/*
 * Closes all files and frees the tables, for a recording that is kept beside many others. Each
 * binary keeps its status, and opens its files again if it is asked for more. Call it on its own.
 */
void symbolizer_close_files(struct symbolizer *symbolizer);
/* The times of the first and last sample, in case the header lacks them. Call it on its own. */
void symbolizer_set_times(struct symbolizer *symbolizer, uint64_t first, uint64_t last);

/* Cheap: it only copies `identity`. The caller sees to it that each binary is added once. */
struct binary *symbolizer_add(struct symbolizer *symbolizer,
			      const struct binary_identity *identity);
const struct binary_identity *binary_identity(const struct binary *binary);
/* As reports show it: "find", "[kernel.kallsyms]", "[xfs]". */
const char *binary_name(const struct binary *binary);
/* For a pipe, where the id can follow the mapping. Ignored once the binary has been opened. */
void binary_set_build_id(struct binary *binary, const struct build_id *id);

/* Makes its first mapping end at `end`, where that was recorded in several pieces. */
void binary_extend_mapping(struct binary *binary, uint64_t end);
/* The recorded id, unless it proved to be another file's; else that of the file used, if any. */
struct build_id binary_build_id(struct binary *binary);

/* Tells a JIT binary that its process mapped this jit-PID.dump, or this region for code. */
void binary_add_jitdump(struct binary *binary, const char *path);
void binary_add_jit_region(struct binary *binary, uint64_t start, uint64_t end);

/* What a process had when it forked. */
struct jit_fork {
	uint32_t parent_index; /* the caller's number for the parent's binary; not 0 */
	bool parent_has_dump;
	bool shares_memory; /* the child has no copy, and sees the parent's later code too */
};

/* Call it before anything is asked of `child`. */
void binary_inherit_jit(struct binary *child, struct binary *parent, struct jit_fork fork);

struct jit_query {
	uint64_t address, time;
	bool has_dump;	   /* the process had mapped its jitdump by then */
	bool is_inherited; /* the address was in generated code before the fork */
	bool is_in_file;   /* so the caller needs `is_unlisted` */
	bool is_injected;  /* that file is from `perf inject --jit` */
};

struct jit_place {
	uint64_t position;
	uint64_t from, until; /* the same answer holds for times in [from, until) */
	uint32_t owner;	  /* the `parent_index` of an ancestor, if the position is in its binary */
	bool is_unlisted; /* no file has code there */
	/* The same holds for so many bytes below and above, whose positions follow this one's. */
	uint16_t below, above;
};

/* Which code was at an address at some time. Takes no lock once the files are loaded. */
struct jit_place binary_jit_place(struct binary *binary, struct jit_query query);
/* Whether its perf map lists several functions at any address from `start` up to `end`. */
bool binary_jit_is_reused(struct binary *binary, uint64_t start, uint64_t end);
/* An address from here up cannot be its own position. */
#define LOWEST_JIT_TAG (UINT64_C(1) << 61)

/* One source function at an address. Unknown strings are NULL. */
struct source_frame {
	const char *function, *linkage_name;
	const char *file, *declared_file;
	uint32_t line, declared_line;
};

/* The caller sets `position` and zeros the rest. Strings and frames live as long as the binary. */
struct resolution {
	uint64_t position;
	uint64_t address; /* the binary's own; without a file, the position; JIT: at run time */
	const char *symbol, *linkage_name; /* NULL if no symbol holds the address */
	const char *label; /* else "[xz+0x4a30]", if the unwind tables give the function's bounds */
	uint64_t symbol_start, symbol_size;
	/* Innermost first; all but the last are inlined. None without debug information. */
	const struct source_frame *frames;
	uint32_t frame_count;
	uint32_t tag; /* the caller's */
};

enum resolve_detail {
	RESOLVE_INLINES = 1 << 0,
	RESOLVE_LINES = 1 << 1
};

/*
 * Names `lookups`, which are sorted by position, on up to `jobs` threads. Opens no DWARF unless
 * `detail` asks for some. May be called again with more lookups.
 */
void binary_resolve(struct binary *binary, struct resolution *lookups, size_t count,
		    unsigned detail, unsigned jobs);

/* Tells it all the positions that several calls will ask for. Each item begins with one. */
void binary_expect(struct binary *binary, const void *items, size_t count, size_t item_size);

/* A cheap hint that binary_resolve() will follow, so that idle threads can prepare for it. */
void binary_preload(struct binary *binary);

/* NULL without a usable file. Lives as long as the binary, and is safe to share among threads. */
struct unwind_table *binary_unwind_table(struct binary *binary);

struct file_attempt {
	const char *path;
	const char *outcome; /* "used for symbols", "build id differs", ... */
};

/* How far the source of a binary's names is known to be the code that ran. */
enum binary_evidence {
	EVIDENCE_NO_FILE,
	EVIDENCE_NOT_CONTRADICTED, /* it fits all that the recording says */
	EVIDENCE_BUILD_ID,
	EVIDENCE_IN_RECORDING, /* the recording itself holds the names */
};

/* Strings live as long as the binary. */
struct binary_status {
	enum binary_evidence evidence;
	const char *file, *debug_file; /* those used, or NULL */
	struct build_id build_id;      /* as recorded, else that of the file used */
	bool has_symbols;	       /* a full table, not only the exported names */
	bool has_lines, has_unwind_tables;
	bool refused;		      /* a file was there, but is not the one that ran */
	const char *problem, *remedy; /* why names are missing, and a command that would help */
	const char *damage;	      /* to a file that was used all the same, or NULL */
	const struct file_attempt *attempts;
	size_t attempt_count;
};

/* Looks for the files if that has not been done, but parses no DWARF. */
struct binary_status binary_status(struct binary *binary);

/*
 * Asks the options' debuginfod client for the files that it lacks. Returns whether it waits for
 * any. They serve the binaries that are opened after they have been fetched.
 */
bool binary_want_missing_files(struct binary *binary, bool needs_more_than_names);
