#include "analyzer/ingest/health/roots.h"

#include "base/parallel.h"
#include "base/text.h"
#include "profile/labels.h"

/* There is one for each stack, and there may be millions. The rest of its bits are a frame's id. */
enum root_flag {
	ROOT_HAS_ENTRY = 1 << 0,
	ROOT_IS_TRUNCATED = 1 << 1,
	ROOT_HAS_CODE = 1 << 2,	    /* the id is of the outermost user frame that is in a binary */
	ROOT_CALLS = 1 << 3,	    /* that frame has a callee in user code */
	ROOT_PAST_GARBAGE = 1 << 4, /* further out is an address where nothing is mapped */
	ROOT_HAS_GAP = 1 << 5,
};

enum {
	ROOT_FLAG_BITS = 6
};

static bool is_entry(const char *name)
{
	/* Of glibc, musl, Android's bionic and their loaders. */
	static const char *const names[] = {
		"main",
		"_start",
		"start_thread",
		"thread_start",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"__GI___clone",
		"__GI___clone3",
		"__start_context",
		"__startcontext",
		"__start_thread",
		"__libc_init",
		"dl_main",
		"_dl_sysdep_start",
		"libc_start_main_stage2",
	};
	/* Go's assembly functions may have ".abi0" after them. */
	static const char *const starts[] = { "__libc_start_",	  "_dl_start",	   "runtime.goexit",
					      "runtime.mstart",	  "runtime.mcall", "runtime.rt0_go",
					      "runtime.morestack" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (name[0] == names[i][0] && !strcmp(name, names[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (name[0] == starts[i][0] && starts_with(name, starts[i]))
			return true;
	return false;
}

/* What a frame adds to its caller's root, which depends on whether that has code already. */
struct frame_role {
	uint32_t as_outermost, as_callee;
};

static struct frame_role role_of(const struct profile *profile, frame_id id)
{
	const struct profile_frame *frame = &profile->frames.items[id];

	if (frame->flags & FRAME_MARKER) {
		const char *label = function_label(profile, frame->function);
		uint32_t flag = !strcmp(label, TRUNCATED_LABEL) ? ROOT_IS_TRUNCATED
				: !strcmp(label, SKIPPED_LABEL) ? ROOT_HAS_GAP
								: 0;

		return (struct frame_role){ flag, flag };
	}
	if (frame->level != LEVEL_USER || (frame->flags & FRAME_INLINED))
		return (struct frame_role){ 0 };
	if (!frame->binary)
		return (struct frame_role){ ROOT_PAST_GARBAGE, ROOT_CALLS };

	uint32_t entry = is_entry(function_label(profile, frame->symbol)) ? ROOT_HAS_ENTRY : 0;

	return (struct frame_role){ entry | ROOT_HAS_CODE | id << ROOT_FLAG_BITS,
				    entry | ROOT_CALLS };
}

struct root_finder {
	struct roots *roots;
	const stack_list *forests;
	const struct frame_role *roles;
	pthread_mutex_t lock;
};

static void find_in_forest(void *context, size_t index, UNUSED size_t next)
{
	struct root_finder *finder = context;
	const struct profile *profile = finder->roots->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	const struct frame_role *roles = finder->roles;
	const stack_list *forests = finder->forests;
	size_t end = index < forests->count ? forests->items[index] : profile->stacks.count;
	AUTO_FREE uint8_t *gains = xcalloc(profile->frames.count, sizeof(*gains));
	uint32_t *of_stack = finder->roots->of_stack;

	for (size_t i = index ? forests->items[index - 1] : 1; i < end; i++) {
		struct frame_role role = roles[stacks[i].frame];
		uint32_t root = of_stack[stacks[i].caller];

		__builtin_prefetch(&of_stack[stacks[MIN(i + LOOK_AHEAD, end - 1)].caller]);
		if (LIKELY(root & ROOT_HAS_CODE))
			gains[stacks[i].frame] = (uint8_t)role.as_callee;
		of_stack[i] = root | (root & ROOT_HAS_CODE ? role.as_callee : role.as_outermost);
	}

	LOCK_SCOPE(&finder->lock);
	for (size_t i = 0; i < profile->frames.count; i++)
		if (gains[i] & ROOT_CALLS)
			finder->roots->is_called[profile->frames.items[i].symbol] = true;
}

void roots_init(struct roots *roots, const struct profile *profile, const stack_list *forests)
{
	AUTO_FREE struct frame_role *roles = xcalloc(profile->frames.count, sizeof(*roles));

	if (profile->frames.count >> (32 - ROOT_FLAG_BITS))
		memory_exhausted();
	*roots = (struct roots){ profile,
				 xreallocarray(NULL, profile->stacks.count, sizeof(uint32_t)),
				 xcalloc(profile->functions.count, sizeof(bool)) };
	roots->of_stack[0] = 0;
	for (frame_id i = 0; i < profile->frames.count; i++)
		roles[i] = role_of(profile, i);
	parallel_ranges(forests->count + 1, 1, find_in_forest,
			&(struct root_finder){ roots, forests, roles, PTHREAD_MUTEX_INITIALIZER });
}

void roots_free(struct roots *roots)
{
	free(TAKE(roots->of_stack));
	free(TAKE(roots->is_called));
}

bool reaches_entry(const struct roots *roots, stack_id stack)
{
	return roots->of_stack[stack] & ROOT_HAS_ENTRY;
}

bool has_gap(const struct roots *roots, stack_id stack)
{
	return roots->of_stack[stack] & ROOT_HAS_GAP;
}

bool is_truncated(const struct roots *roots, stack_id stack)
{
	return roots->of_stack[stack] & ROOT_IS_TRUNCATED;
}

bool is_c_library(const char *name)
{
	return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
	       starts_with(name, "libpthread") || starts_with(name, "ld-");
}

bool may_be_unnamed_entry(const struct roots *roots, stack_id stack)
{
	uint32_t root = roots->of_stack[stack];
	const struct profile_frame *outermost =
		&roots->profile->frames.items[root >> ROOT_FLAG_BITS];

	return root & ROOT_HAS_CODE && root & ROOT_CALLS && !outermost->symbol &&
	       is_c_library(binary_label(roots->profile, outermost->binary));
}

enum stack_verdict judge_chain(const struct roots *roots, stack_id stack)
{
	uint32_t root = roots->of_stack[stack];

	/* The kernel can walk its own stacks. */
	if ((root & ROOT_HAS_ENTRY) || !(root & (ROOT_HAS_CODE | ROOT_PAST_GARBAGE)))
		return VERDICT_WHOLE;
	if (!(root & ROOT_CALLS))
		return root & ROOT_HAS_CODE ? VERDICT_NO_FRAME_POINTER : VERDICT_UNCLEAR;

	const struct profile_frame *outermost =
		&roots->profile->frames.items[root >> ROOT_FLAG_BITS];

	/* A stripped C library does not name its entries, and leaves garbage above some. */
	if (may_be_unnamed_entry(roots, stack))
		return VERDICT_UNCLEAR;
	if ((root & ROOT_PAST_GARBAGE) ||
	    (outermost->symbol && roots->is_called[outermost->symbol]))
		return VERDICT_NO_FRAME_POINTER;
	return VERDICT_UNCLEAR;
}

frame_id outermost_frame(const struct roots *roots, stack_id stack)
{
	uint32_t root = roots->of_stack[stack];

	return root & ROOT_HAS_CODE ? root >> ROOT_FLAG_BITS : NO_OUTERMOST_FRAME;
}
