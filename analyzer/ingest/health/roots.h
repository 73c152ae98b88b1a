/*
 * The kernel does not say why a walk of frame pointers stopped, so the frames have to. A stack is
 * called whole or broken only on evidence, and else unclear.
 */
#pragma once

#include "analyzer/ingest/health/recording.h"

struct roots {
	const struct profile *profile;
	uint32_t *of_stack; /* stacks that agree in this get the same answers below */
	bool *is_called;    /* by symbol: some stack shows that it has a caller */
};

/* The profile need not be finished. Its table of stacks is split at `forests`, for threads. */
void roots_init(struct roots *roots, const struct profile *profile, const stack_list *forests);
void roots_free(struct roots *roots);
#define AUTO_ROOTS AUTO(roots_free)

/* Whether it has a function in which programs or threads start. */
bool reaches_entry(const struct roots *roots, stack_id stack);
/* Whether it has the marker for that. */
bool has_gap(const struct roots *roots, stack_id stack);
bool is_truncated(const struct roots *roots, stack_id stack);
/* Whole, without frame pointers, or unclear. */
enum stack_verdict judge_chain(const struct roots *roots, stack_id stack);
/* The outermost user frame that is in any binary. */
frame_id outermost_frame(const struct roots *roots, stack_id stack);
#define NO_OUTERMOST_FRAME UINT32_MAX

/* By a binary's name. */
bool is_c_library(const char *name);
/* Whether the outermost frame is a caller in a stripped C library, which may be an entry. */
bool may_be_unnamed_entry(const struct roots *roots, stack_id stack);
