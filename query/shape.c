#include "query/shape.h"

#include "profile/labels.h"
#include "profile/order.h"
#include "query/functions.h"

/* Longer cycles are not taken for recursion. */
enum {
	LONGEST_CYCLE = 16
};

struct shaper {
	const struct profile *base;
	stack_table *stacks; /* the new ones */
	VECTOR(stack_id) path;
};

static const struct profile_frame *leaf_of(const struct shaper *shaper, stack_id stack)
{
	return &shaper->base->frames.items[shaper->stacks->items[stack].frame];
}

static bool same_function(const struct shaper *shaper, stack_id left, stack_id right)
{
	const struct profile_frame *a = leaf_of(shaper, left), *b = leaf_of(shaper, right);

	return in_same_function(shaper->base, a, b) && !((a->flags | b->flags) & FRAME_THREAD);
}

/* Puts the frames of `path`, which is leaf first, on top of `bottom`. */
static stack_id rebuild_on(stack_table *stacks, stack_id bottom, const stack_id *path, size_t count)
{
	while (count--)
		bottom = stack_table_add(stacks, bottom, stacks->items[path[count]].frame);
	return bottom;
}

/*
 * If the stack ends in the same run of functions twice, drops the outer run. Every function and
 * every call between two of them is still there, so no total changes.
 */
static stack_id collapse_cycle(struct shaper *shaper, stack_id stack)
{
	const struct profile_stack *stacks = shaper->stacks->items;
	stack_id path[2 * LONGEST_CYCLE];
	size_t depth = 0;

	for (stack_id at = stack; at && depth < COUNT_OF(path); at = stacks[at].caller)
		path[depth++] = at;
	for (size_t length = 1; 2 * length <= depth; length++) {
		size_t same = 0;

		while (same < length && same_function(shaper, path[same], path[same + length]))
			same++;
		if (same == length)
			return rebuild_on(shaper->stacks, stacks[path[2 * length - 1]].caller, path,
					  length);
	}
	return stack;
}

/* `bottom` is 0, or the frame that names the thread, which does not count and stays. */
static stack_id keep_innermost(struct shaper *shaper, stack_id stack, stack_id bottom, size_t count)
{
	stack_id at = stack;

	for (shaper->path.count = 0; at != bottom && shaper->path.count < count;
	     at = shaper->stacks->items[at].caller)
		VECTOR_PUSH(&shaper->path, at);
	return at != bottom ? rebuild_on(shaper->stacks, bottom, shaper->path.items, count) : stack;
}

static frame_id hidden_marker(const struct profile *profile)
{
	VECTOR_EACH(frame, &profile->frames)
		if ((frame->flags & FRAME_MARKER) &&
		    !strcmp(function_label(profile, frame->function), HIDDEN_LABEL))
			return (frame_id)(frame - profile->frames.items);
	return 0;
}

static void put_in_order(struct profile *own, size_t frame_count)
{
	AUTO_FREE frame_id *unmoved = xcalloc(frame_count, sizeof(*unmoved));

	for (frame_id frame = 0; frame < frame_count; frame++)
		unmoved[frame] = frame;
	order_stacks(own, unmoved);
	order_rows(own);
}

void reshape_rows(struct profile *own, const struct profile *base,
		  const struct selection *selection,
		  bool (*drops)(const void *context, stack_id stack), const void *context)
{
	const struct profile_stack *old = base->stacks.items;
	AUTO_FREE struct shaped {
		stack_id stack, thread_frame;
		bool is_known;
	} *shaped = xcalloc(base->stacks.count, sizeof(*shaped));
	struct shaper shaper = { base, &own->stacks };
	frame_id hidden = hidden_marker(base);

	stack_table_init(&own->stacks);
	shaped[0].is_known = true;
	VECTOR_EACH(row, &own->rows) {
		for (stack_id at = row->stack; !shaped[at].is_known; at = old[at].caller)
			VECTOR_PUSH(&shaper.path, at);
		for (; shaper.path.count; shaper.path.count--) {
			stack_id at = VECTOR_LAST(&shaper.path);
			struct shaped *next = &shaped[at];

			*next = shaped[old[at].caller];
			if (drops(context, at))
				continue;
			/* Equal stacks are merged when they are put in order. */
			next->stack = stack_table_append(&own->stacks, next->stack, old[at].frame);
			if (profile_leaf(base, at)->flags & FRAME_THREAD)
				next->thread_frame = next->stack;
			if (selection->collapse_recursion)
				next->stack = collapse_cycle(&shaper, next->stack);
		}

		struct shaped result = shaped[row->stack];

		/* A sample that has lost every frame still counts. */
		if (!result.stack)
			result.stack = stack_table_add(
				&own->stacks, 0,
				selection->hide.count ? hidden : old[row->stack].frame);
		else if (selection->max_stack)
			result.stack = keep_innermost(&shaper, result.stack, result.thread_frame,
						      selection->max_stack);
		shaper.path.count = 0;
		row->stack = result.stack;
	}
	vector_free(&shaper.path);
	if (base->is_finished)
		put_in_order(own, base->frames.count);
}
