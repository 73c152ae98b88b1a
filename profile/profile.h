/*
 * The model in the middle. Readers fill a profile and finish it; after that nothing changes it.
 *
 * A row is a stack, a set of attributes and a vector of values: the sum of all the samples that
 * agree in the first two. The event and the thread are attributes that every row has.
 *
 * Tables own everything and refer to each other by index. Index 0 of the strings, binaries,
 * functions and stacks means "none". A profile holds only the detail that its command asked for:
 * whatever was left out is zero, so that things which differ only there are one thing.
 */
#pragma once

#include "base/string_pool.h"
#include "profile/values.h"

ID_TYPE(binary_id);
ID_TYPE(function_id);
ID_TYPE(frame_id);
ID_TYPE(stack_id);
ID_TYPE(thread_id);
ID_TYPE(attributes_id);

enum profile_detail {
	DETAIL_STACKS = 1 << 0,	   /* callers; without it a stack is just the sampled frame */
	DETAIL_INLINES = 1 << 1,   /* a frame for each inlined function */
	DETAIL_LINES = 1 << 2,	   /* source files and lines */
	DETAIL_ADDRESSES = 1 << 3, /* addresses and offsets */
	DETAIL_THREADS = 1 << 4,   /* pids and tids; the comm is always there */
	DETAIL_CPUS = 1 << 5,
	DETAIL_TIMES = 1 << 6,	/* the table of single samples */
	DETAIL_FIELDS = 1 << 7, /* each sample's data address, weight and tracepoint payload */
	DETAIL_JIT_VERSIONS = 1 << 8, /* generated code's offset is its position in the jitdump */
	DETAIL_BRANCHES = 1 << 9,     /* rows count branches; see branches.h */
	/* With that: where blocks start. Events that cannot tell have their samples counted. */
	DETAIL_BLOCKS = 1 << 10,
	DETAIL_BRANCH_STACKS = 1 << 11, /* with DETAIL_FIELDS, each sample's branches */
	DETAIL_LATENCIES =
		1 << 12, /* a sample with a weight has that for its period, or 1 if it is 0 */
	/* With DETAIL_BRANCHES, a period estimates how often the branch was taken, or is 0. */
	DETAIL_BRANCH_ESTIMATES = 1 << 13,
};

enum level {
	LEVEL_USER,
	LEVEL_KERNEL,
	LEVEL_HYPERVISOR,
	LEVEL_GUEST_USER,
	LEVEL_GUEST_KERNEL,
	LEVEL_COUNT
};

enum unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

/* What an event's samples hold. */
enum recorded {
	RECORDED_TIME = 1 << 0,
	RECORDED_CPU = 1 << 1,
	RECORDED_PERIOD = 1 << 2, /* its own for each sample */
	RECORDED_DATA_ADDRESS = 1 << 3,
	RECORDED_WEIGHT = 1 << 4,
	RECORDED_CHAIN = 1 << 5,
	RECORDED_TRACEPOINT = 1 << 6,
	RECORDED_USER_STACK = 1 << 7, /* a copy to unwind */
	RECORDED_CGROUP = 1 << 8,
	RECORDED_BRANCHES = 1 << 9,
	RECORDED_MEMORY_ACCESS = 1 << 10, /* its source and latency */
	RECORDED_SWITCHES = 1 << 11,	  /* beside the samples */
	RECORDED_DATA_SOURCE = 1 << 12,
	RECORDED_BRANCH_STACK = 1 << 13, /* of any kind, a stack of calls too */
	RECORDED_AS_TEXT = 1 << 20,	 /* they were read from the text of `perf script` */
	RECORDED_NO_PIDS = 1 << 21,	 /* that text has only tids, and -1 stands for each pid */
};

struct profile_event {
	string_id name;
	enum unit unit;
	string_id kind; /* events of one kind can be added up, under this name; loading sets it */
	/* Periods are in 10^-decimals units. Only folded stacks with fractions need any. */
	unsigned decimals;
	/* The input has weights only, so `samples` does not say how many samples were taken. */
	bool counts_unknown;
	bool is_default; /* the input says to show this one of its several events */
	/* Its index, less the earliest that it had in any merged input. Merging orders by that. */
	uint32_t moved_down;
	uint64_t frequency, fixed_period; /* how it was sampled; 0 if not so, or unknown */
	/* The whole that percentages refer to: before filters, except those of time and CPU. */
	struct cost whole;
	unsigned recorded; /* 0 unless the input is a recording, or its text */
	/* With DETAIL_FIELDS: tracefs's text that describes the payloads, and how to read them. */
	string_id tracepoint_format, printk_formats;
	uint8_t long_size;
	bool big_endian;
};

/* Initialises an array with a pointer to each string of an event. */
#define EVENT_STRINGS(event)                                                                       \
	{                                                                                          \
		&(event)->name, &(event)->kind, &(event)->tracepoint_format,                       \
			&(event)->printk_formats                                                   \
	}

/* Makes `sum` stand for both events, which have the same unit and decimals. */
void event_add(struct profile_event *sum, const struct profile_event *more);

struct profile_binary {
	string_id path;
	string_id name;	    /* as reports show it: "libc.so.6", "[kernel.kallsyms]" */
	string_id build_id; /* in hex */
};

struct profile_function {
	string_id name;		/* demangled */
	string_id linkage_name; /* 0 unless it differs from the name */
	string_id file;		/* where it is declared, with DETAIL_LINES */
	uint32_t line;
};

enum frame_flag {
	FRAME_INLINED = 1 << 0, /* inlined into its caller's frame, whose address it shares */
	FRAME_JIT = 1 << 1,
	/* With DETAIL_ADDRESSES: a return address, stored less one so that it is in the call. */
	FRAME_RETURN = 1 << 2,
	FRAME_MARKER = 1 << 3,	 /* not code but a note, such as "[truncated]" */
	FRAME_INFERRED = 1 << 4, /* a caller found only by reading code, or through a jitdump */
	FRAME_THREAD = 1 << 5, /* the first frame of a folded stack, which also names its thread */
};

struct profile_frame {
	function_id function; /* the source function; 0 if unresolved */
	function_id symbol;   /* the ELF function that holds the address; 0 if unresolved */
	binary_id binary;     /* 0 if nothing was mapped there */
	string_id file;
	uint32_t line;
	uint16_t level; /* enum level */
	uint16_t flags; /* enum frame_flag */
	/* The binary's own address, as objdump shows it. Without the file, it equals `offset`. */
	uint64_t address;
	/* In the binary's file; the run-time address for the kernel, JIT and unmapped code. */
	uint64_t offset;
	uint64_t symbol_start; /* comparable with `address` */
};

/* A caller precedes its callees, so one backward pass turns self costs into totals. */
struct profile_stack {
	stack_id caller;
	frame_id frame;
};
static_assert(sizeof(struct profile_stack) == 8, "eight to a cache line");

/*
 * For long walks towards the root. Most stacks directly follow their caller, and with a branch for
 * that the CPU need not wait for one step before it takes the next.
 */
ALWAYS_INLINE stack_id caller_of(const struct profile_stack *stacks, stack_id stack)
{
	if (UNLIKELY(stacks[stack].caller + 1 != stack))
		return stacks[stack].caller;
	__asm__ volatile("" : "+r"(stack)); /* or the compiler would join the two ways */
	return stack - 1;
}

typedef SET(struct profile_stack) stack_table;

#define MOST_STACKS (1u << 31)

static inline void stack_table_init(stack_table *table)
{
	/* Not in the index, where it would stand for a real root with frame 0. */
	VECTOR_PUSH(table, { 0, 0 });
}

ALWAYS_INLINE stack_id stack_table_add(stack_table *table, stack_id caller, frame_id frame)
{
	struct profile_stack stack = { caller, frame };

	return SET_ADD_NODE(table, &stack, hash_key(&stack, sizeof(stack)));
}

/* Without looking for an equal one, for a table that is only listed. */
ALWAYS_INLINE stack_id stack_table_append(stack_table *table, stack_id caller, frame_id frame)
{
	VECTOR_PUSH(table, { caller, frame });
	return (stack_id)table->count - 1;
}

/* One name of one task. A thread that renames itself is two of these. */
struct profile_thread {
	string_id comm; /* 0 only if the input has no such thing */
	int32_t pid, tid;
	/* The value of the --group-by key, if that is more than the thread can tell; else 0. */
	string_id group;
	uint32_t is_first_frame; /* its stacks begin with a FRAME_THREAD of the same name */
};

enum {
	NO_CPU = -1
};

/* One entry of a set of attributes; see attributes.h. */
struct profile_attribute {
	string_id name;
	enum value_type type;
	string_id text;
	attributes_id rest;
	uint64_t number;
};

struct offered_attribute {
	string_id name;
	enum value_type type;
	uint32_t is_label; /* the user gave it to whole inputs, to say where they are from */
};

/* All the samples that agree in everything but their cost. The stack is never 0. */
struct profile_row {
	uint32_t event;
	thread_id thread;
	stack_id stack;
	attributes_id attributes;
	struct cost cost;
};

/* One single sample. */
struct profile_sample {
	uint64_t time; /* nanoseconds, on the recording's clock */
	uint64_t period;
	uint32_t row;	 /* the one that it was counted in */
	uint32_t fields; /* index into `fields`, with DETAIL_FIELDS */
};

/* One sample's branch stack, the newest first. */
struct profile_branches {
	size_t count;
	struct profile_branch {
		struct branch_end {
			uint64_t address; /* at run time */
			frame_id frame;
		} ends[2];	/* the source and the target */
		uint32_t flags; /* enum branch_flag */
	} items[];
};

/* Declares `end` as each end of each branch. `branches` may be NULL. */
#define EACH_BRANCH_END(end, branches)                                                             \
	for (size_t at_ = 0; (branches) && at_ < 2 * (branches)->count; at_++)                     \
		for (struct branch_end *end = &(branches)->items[at_ / 2].ends[at_ % 2]; end;      \
		     end = NULL)

struct profile_fields {
	uint64_t ip; /* at run time */
	uint64_t data_address, weight, data_source;
	struct profile_branches *branches; /* or NULL */
	const uint8_t *payload;
	uint32_t payload_size;
	int32_t cpu; /* or NO_CPU */
};

/* Where and how it was recorded. Zero where unknown, or where merged inputs disagree. */
struct profile_origin {
	string_id host, kernel, architecture, cpu_name, recorder, command_line;
	string_id commit; /* what the user says was built */
	uint32_t cpu_count;
	uint64_t wall_time; /* of the first sample, in nanoseconds since 1970 */
	uint64_t first_time, last_time;
	uint64_t duration; /* nanoseconds; merged inputs add up */
	uint64_t sample_records;
	/* An earlier perfmill stored it, which neither dated perf maps nor read Go's tables. */
	bool has_old_names;
};

/* Initialises an array with a pointer to each string of an origin. */
#define ORIGIN_STRINGS(origin)                                                                     \
	{                                                                                          \
		&(origin)->host, &(origin)->kernel, &(origin)->architecture, &(origin)->cpu_name,  \
			&(origin)->recorder, &(origin)->command_line, &(origin)->commit            \
	}

/* A reason to distrust the profile. */
struct profile_problem {
	string_id kind; /* a fixed word for scripts, such as "damage" or "unknown-names" */
	string_id text;
	string_id event; /* these three tell it from other problems */
	string_id remedy;
	double share;	      /* 0 to 1: of the period of `event`, or without one of all samples */
	uint64_t amount;      /* the share's numerator, which merging adds up; loading sets it */
	bool misleading;      /* large enough to warn about unasked */
	bool is_of_selection; /* the share is of the rows that filters have left */
};

struct profile {
	unsigned detail; /* what was asked for and the input has */
	bool is_finished;
	struct string_pool strings;
	VECTOR(struct profile_event) events;
	SET(struct profile_binary) binaries;
	SET(struct profile_function) functions;
	SET(struct profile_frame) frames;
	stack_table stacks;
	SET(struct profile_thread) threads;
	SET(struct profile_attribute) attributes;
	SET(struct offered_attribute) offered; /* all that the inputs have, collected or not */
	SET(struct profile_row) rows;
	VECTOR(struct profile_sample) samples;
	VECTOR(struct profile_fields) fields;
	struct arena payloads;
	struct profile_origin origin;
	SET(struct profile_problem) problems;
};

void profile_init(struct profile *profile, unsigned detail);
/* Harmless on an all-zero profile. */
void profile_free(struct profile *profile);
#define AUTO_PROFILE AUTO(profile_free)

static inline const char *profile_text(const struct profile *profile, string_id id)
{
	return string_pool_text(&profile->strings, id);
}

static inline const struct profile_frame *profile_leaf(const struct profile *profile,
						       stack_id stack)
{
	return &profile->frames.items[profile->stacks.items[stack].frame];
}

static inline bool profile_recorded(const struct profile *profile, unsigned recorded)
{
	VECTOR_EACH(event, &profile->events)
		if (event->recorded & recorded)
			return true;
	return false;
}

/* Filling. Each returns the id of an equal item if there is one, and drops unwanted detail. */

string_id profile_add_string(struct profile *profile, const char *text);
binary_id profile_add_binary(struct profile *profile, const char *path, const char *name,
			     const char *build_id);
function_id profile_add_function(struct profile *profile, const char *name,
				 const char *linkage_name, const char *file, uint32_t line);
frame_id profile_add_frame(struct profile *profile, struct profile_frame frame);
/* The same for at most SET_GROUP, which it changes. */
void profile_add_frames(struct profile *profile, struct profile_frame *frames, size_t count,
			frame_id *ids);
/* A frame with FRAME_MARKER. */
frame_id profile_add_marker(struct profile *profile, const char *name);
thread_id profile_add_thread(struct profile *profile, const char *comm, int32_t pid, int32_t tid);
/* Adds its cost to an equal row, but not to the event's whole. */
uint32_t profile_add_row(struct profile *profile, struct profile_row row);
/* `fields` may be NULL; its payload and branches are copied. */
void profile_add_sample(struct profile *profile, struct profile_sample sample,
			const struct profile_fields *fields);
void profile_clear_samples(struct profile *profile);
/* Drops the rows and their samples, but keeps their memory for the next ones. */
void profile_clear_rows(struct profile *profile);
void profile_add_problem(struct profile *profile, const char *kind, const char *text,
			 const char *remedy, double share, bool misleading);

static inline stack_id profile_add_stack(struct profile *profile, stack_id caller, frame_id frame)
{
	return stack_table_add(&profile->stacks, caller, frame);
}

/*
 * Ends the filling, and renumbers everything so that equal profiles are equal index for index,
 * however many threads filled them. Stacks and rows that were appended without a look for an
 * equal one are merged, and stacks without rows go. Afterwards, as profile_check() tests:
 *  - strings are in strcmp order, so their ids compare as they do;
 *  - functions are sorted by name, frames by function, threads by (pid, tid, comm);
 *  - stacks are in depth-first order, callees by frame, so a subtree is a run of indexes;
 *  - rows are sorted by (event, thread, stack, attributes), samples by time, problems by share.
 */
void profile_finish(struct profile *profile);
