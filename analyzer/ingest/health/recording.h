/* What reading a perf.data recording leaves beside its profile: the facts that health rests on. */
#pragma once

#include "analyzer/ingest/health/stack_health.h"
#include "formats/perf/reader.h"
#include "profile/profile.h"
#include "symbols/binary.h"

struct recorded_binary {
	struct binary *binary;
	binary_id id;	  /* in the profile until that is finished; 0 if no frame lies in it */
	bool resolved;	  /* a frame lies in it, so its files were looked for */
	uint64_t samples; /* that were taken in it, of all events */
	uint64_t unnamed_samples;
};

/* Why a stack ends where it does. */
enum stack_end {
	STACK_NOT_WALKED,    /* no chain was recorded, or none was asked for */
	STACK_CHAIN_ENDED,   /* a walk stopped, and only the frames can tell why */
	STACK_DEPTH_LIMIT,   /* the kernel's limit on a chain, or the size of the LBR */
	STACK_ROOT,	     /* unwound to a proven root */
	STACK_TRUNCATED,     /* the copy of the stack ran out */
	STACK_TRUNCATED_FAR, /* and the next larger copy would too */
	STACK_OUT_OF_REACH,  /* and any copy would, as when the callers are on another stack */
	STACK_BROKEN,	     /* unwinding found no way on */
};

static inline bool is_truncation(enum stack_end end)
{
	return end >= STACK_TRUNCATED && end <= STACK_OUT_OF_REACH;
}

enum {
	LARGEST_STACK_COPY = 65528
};

/* A copy four times the size is the next step worth its cost in file size. */
static inline uint32_t next_stack_copy(uint32_t size)
{
	return (uint32_t)MIN(4 * (uint64_t)size, LARGEST_STACK_COPY);
}

/* Samples that were skipped because they are malformed. */
struct bad_samples {
	uint64_t count;
	uint64_t first_offset;
};

struct binary_cost {
	uint64_t all, unnamed;
};

/* The self costs of the selected samples, by whether their functions have names. */
struct name_costs {
	VECTOR(struct binary_cost) binaries; /* by id in the profile */
	uint64_t unmapped[LEVEL_COUNT];
	uint64_t streamed_samples;
};

typedef VECTOR(stack_id) stack_list;

struct recording {
	const char *name;      /* as the user gave it */
	struct source *source; /* it keeps the files that came in an archive */
	struct perf_facts facts;
	bool is_streamed; /* its samples were handed on as they came, so the profile lacks most */
	struct symbolizer *symbolizer;
	VECTOR(struct recorded_binary) binaries;
	struct binary *kernel; /* or NULL */
	/* These three are freed once health is assessed. The first two hold enum stack_end. */
	VECTOR(uint8_t) row_ends;   /* by the profile's row, until a pass makes other rows */
	VECTOR(uint8_t) stack_ends; /* by stack, for after that */
	stack_list forests;	    /* each stack from which on none has a caller further back */
	struct name_costs name_costs;
	struct bad_samples bad_chains, short_samples;
	struct stack_health stacks; /* with DETAIL_STACKS, once health is assessed */
};

/* Adds the ends of the profile's rows to `stack_ends`, and empties `row_ends`. */
void recording_note_ends_by_stack(struct recording *recording, const struct profile *profile);

/* What a profile knows a binary by. Ask for the build id only once it has been resolved. */
const char *recorded_path(const struct binary *binary);
struct build_id_text recorded_build_id(struct binary *binary);

/* The kernel's symbol at an address and its start, or NULL. It has the form of a kernel_namer. */
const char *recording_name_kernel_address(void *recording, uint64_t address, uint64_t *start);

/* NULL is fine. */
void recording_free(struct recording *recording);
