#include "analyzer/health/roots.h"

#include "base/text.h"
#include "formats/profile/labels.h"

/* There is one for each stack, and there may be millions. */
struct root {
	uint32_t frame_plus_one : 28; /* the outermost user frame that is in a binary */
	uint32_t calls : 1;	      /* that frame has a callee in user code */
	uint32_t past_garbage : 1;    /* further out is an address where nothing is mapped */
	uint32_t has_entry : 1;
	uint32_t has_marker : 1;
};

static bool is_entry(const char *name)
{
	/* Of glibc, musl, Android's bionic and their loaders. */
	static const char *const names[] = {
		"main",		"_start",	 "start_thread",     "thread_start",
		"clone",	"clone3",	 "__clone",	     "__clone3",
		"__GI___clone", "__GI___clone3", "__start_context",  "__start_thread",
		"__libc_init",	"dl_main",	 "_dl_sysdep_start", "libc_start_main_stage2",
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

enum frame_role {
	ROLE_NONE, /* of the kernel, or inlined */
	ROLE_MARKER,
	ROLE_UNMAPPED,
	ROLE_CODE,
	ROLE_ENTRY
};

static enum frame_role role_of(const struct profile *profile, const struct profile_frame *frame)
{
	if (frame->flags & FRAME_MARKER)
		return ROLE_MARKER;
	if (frame->level != LEVEL_USER || (frame->flags & FRAME_INLINED))
		return ROLE_NONE;
	if (!frame->binary)
		return ROLE_UNMAPPED;
	return is_entry(function_label(profile, frame->symbol)) ? ROLE_ENTRY : ROLE_CODE;
}

void roots_init(struct roots *roots, const struct profile *profile)
{
	AUTO_FREE uint8_t *roles = xcalloc(profile->frames.count, sizeof(*roles));
	AUTO_FREE bool *has_caller = xcalloc(profile->frames.count, sizeof(*has_caller));

	*roots = (struct roots){ profile, xcalloc(profile->stacks.count, sizeof(struct root)),
				 xcalloc(profile->functions.count, sizeof(bool)) };
	for (size_t i = 0; i < profile->frames.count; i++)
		roles[i] = role_of(profile, &profile->frames.items[i]);
	for (size_t i = 1; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		struct root root = roots->of_stack[stack.caller];
		enum frame_role role = roles[stack.frame];

		root.has_entry |= role == ROLE_ENTRY;
		root.has_marker |= role == ROLE_MARKER;
		if (role >= ROLE_UNMAPPED && root.frame_plus_one)
			root.calls = has_caller[stack.frame] = true;
		else if (role >= ROLE_CODE)
			root.frame_plus_one = stack.frame + 1;
		else if (role == ROLE_UNMAPPED)
			root.past_garbage = true;
		roots->of_stack[i] = root;
	}
	for (size_t i = 0; i < profile->frames.count; i++)
		roots->is_called[profile->frames.items[i].symbol] |= has_caller[i];
}

void roots_free(struct roots *roots)
{
	free(TAKE(roots->of_stack));
	free(TAKE(roots->is_called));
}

bool reaches_entry(const struct roots *roots, stack_id stack)
{
	return roots->of_stack[stack].has_entry;
}

bool starts_with_marker(const struct roots *roots, stack_id stack)
{
	return roots->of_stack[stack].has_marker;
}

static bool is_c_library(const char *name)
{
	return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
	       starts_with(name, "libpthread") || starts_with(name, "ld-");
}

enum stack_verdict judge_chain(const struct roots *roots, stack_id stack)
{
	struct root root = roots->of_stack[stack];

	/* The kernel can walk its own stacks. */
	if (root.has_entry || (!root.frame_plus_one && !root.past_garbage))
		return VERDICT_WHOLE;
	if (!root.calls)
		return root.frame_plus_one ? VERDICT_NO_FRAME_POINTER : VERDICT_UNCLEAR;

	const struct profile_frame *outermost =
		&roots->profile->frames.items[root.frame_plus_one - 1];

	/* A stripped C library does not name its entries, and leaves garbage above some. */
	if (!outermost->symbol && is_c_library(binary_label(roots->profile, outermost->binary)))
		return VERDICT_UNCLEAR;
	if (root.past_garbage || (outermost->symbol && roots->is_called[outermost->symbol]))
		return VERDICT_NO_FRAME_POINTER;
	return VERDICT_UNCLEAR;
}

binary_id outermost_binary(const struct roots *roots, stack_id stack)
{
	uint32_t frame_plus_one = roots->of_stack[stack].frame_plus_one;

	return frame_plus_one ? roots->profile->frames.items[frame_plus_one - 1].binary : 0;
}
