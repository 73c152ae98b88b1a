/* A sample's call chain as one list of addresses, wherever in the sample its parts were. */
#pragma once

#include "analyzer/ingest/health/recording.h"
#include "analyzer/ingest/history/history.h"

/* An enum level, and these. */
enum {
	CHAIN_LEVEL_MASK = 7,
	CHAIN_IS_RETURN = 8,
	CHAIN_IS_TRUNCATION = 16,
	CHAIN_BY_FRAME_POINTER = 32, /* that is how the next frame was found */
	CHAIN_IS_INFERRED = 64,
	/* These are only in locations that fill a gap; see gaps.h. */
	CHAIN_IS_GAP = 128,
	CHAIN_IS_WHOLE_FUNCTION = 256, /* where in it the call was made is unknown */
};

ID_TYPE(location_id);
ID_TYPE(raw_stack_id);

struct chain_frame {
	uint64_t address;
	uint32_t kind;
	/* The aggregator keeps the frame's location here, and later the stack that ends in it. */
	union {
		location_id location;
		raw_stack_id stack;
	};
};

/* Leaf first. */
typedef VECTOR(struct chain_frame) chain;

/* One sample with all that is known of it. */
struct parsed_sample {
	const struct sample_run *run; /* of which it is the first */
	const struct task_view *view;
	const char *architecture;
	struct perf_sample fields;
	struct perf_sample_extras extras; /* only if its event has any */
};

static inline enum level level_of_mode(enum cpu_mode mode)
{
	static const uint8_t levels[MODE_MASK + 1] = {
		[MODE_KERNEL] = LEVEL_KERNEL,
		[MODE_HYPERVISOR] = LEVEL_HYPERVISOR,
		[MODE_GUEST_KERNEL] = LEVEL_GUEST_KERNEL,
		[MODE_GUEST_USER] = LEVEL_GUEST_USER,
	};

	return levels[mode];
}

static inline const struct space *user_space_of(const struct parsed_sample *sample)
{
	return sample->fields.mode == MODE_KERNEL ? sample->view->user_under_kernel
						  : sample->view->user;
}

/* Makes the sampled address the first of the detached's user chain. */
void take_leaf_from_detached_chain(struct parsed_sample *sample);

struct user_stacks;

/* The callers of an earlier sample, outermost first. */
struct known_callers {
	const struct chain_frame *frames;
	size_t count;
};

/*
 * Replaces `frames`. The leaf is always the sampled address, so that all self costs agree. Outer
 * frames that equal the `known` ones may be left out, and its count then says how many were.
 */
enum stack_end build_chain(const struct parsed_sample *sample, struct user_stacks *user_stacks,
			   chain *frames, struct known_callers *known);
