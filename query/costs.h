/*
 * Self and total cost. This is the only place that knows which frame has a sample's self cost, and
 * that a total counts each sample once however deep the recursion.
 *
 * A call tree is a finished profile's stacks with the cost of each, in any number of contexts: the
 * events, the threads, or whatever its user likes. Stacks are in depth-first order, so the entries
 * below any one are a run, and its cost is the difference of two running sums.
 */
#pragma once

#include "profile/profile.h"

/*
 * The stack whose last frame has the self cost of `stack`: itself, unless that frame is a marker
 * such as "[blocked]". Then it is the user code that waited.
 */
stack_id self_stack(const struct profile *profile, stack_id stack);

static inline frame_id self_frame(const struct profile *profile, stack_id stack)
{
	return profile->stacks.items[self_stack(profile, stack)].frame;
}

/* The samples of one stack in one context. */
struct tree_entry {
	uint64_t key;	    /* the context above the stack */
	struct cost before; /* the cost of all earlier entries */
};

/* Set `profile`, add the rows in any order, and seal it. From then on threads can share it. */
struct call_tree {
	const struct profile *profile;
	VECTOR(struct tree_entry) entries;
};

static inline void call_tree_add(struct call_tree *tree, uint32_t context, stack_id stack,
				 struct cost cost)
{
	VECTOR_PUSH(&tree->entries, { (uint64_t)context << 32 | stack, cost });
}

/* Sorts and merges the entries, and ends them with one that is above every key. */
void call_tree_seal(struct call_tree *tree);
/* A sealed tree of all the rows, whose contexts are the events. */
struct call_tree call_tree_by_event(const struct profile *profile);
void call_tree_free(struct call_tree *tree);
#define AUTO_CALL_TREE AUTO(call_tree_free)

static inline uint32_t entry_context(const struct tree_entry *entry)
{
	return (uint32_t)(entry->key >> 32);
}

static inline stack_id entry_stack(const struct tree_entry *entry)
{
	return (stack_id)entry->key;
}

static inline struct cost entry_cost(const struct tree_entry *entry)
{
	return cost_between(entry->before, entry[1].before);
}

/* The cost of all the samples of one context. */
struct cost call_tree_cost_of(const struct call_tree *tree, uint32_t context);
/* The cost of those whose stacks are from `first`, which is not 0, to before `end`. */
struct cost call_tree_cost_between(const struct call_tree *tree, uint32_t context, stack_id first,
				   stack_id end);
/* The cost of those that have exactly this stack. */
struct cost call_tree_cost_at(const struct call_tree *tree, uint32_t context, stack_id stack);

/* One of `count` equal runs of its entries. It reads like a sealed tree, but is not freed. */
static inline struct call_tree call_tree_slice(const struct call_tree *tree, size_t index,
					       size_t count)
{
	size_t entries = tree->entries.count - 1, first = entries * index / count;

	return (struct call_tree){ tree->profile,
				   { tree->entries.items + first,
				     entries * (index + 1) / count - first + 1 } };
}

/* The entries for which `keeps`, which is by entry, is `wanted`. It is sealed. */
struct call_tree call_tree_part(const struct call_tree *tree, const bool *keeps, bool wanted);
/* Which samples belong to a frame. */
enum reach {
	REACH_SELF,
	REACH_INLINED, /* also those in the code that is inlined into it */
	REACH_CALLEES  /* all that have it on their stack */
};

/* Sets `marks`, which is by entry, for the samples that belong to one of `frames`. */
void mark_entries(const struct call_tree *tree, const bool *frames, enum reach reach, bool *marks);

#define NO_GROUP UINT32_MAX

/* Which frames count as one thing: a function, a binary, a line, all that a rule is about. */
struct frame_groups {
	const uint32_t *of_frame; /* below `count`, or NO_GROUP */
	size_t count;
	const uint32_t *of_stack; /* or NULL; used instead where a frame's callers matter too */
};

/* A sealed tree of only the samples that have some group on their stack. */
struct call_tree call_tree_through(const struct call_tree *tree, struct frame_groups groups);

struct self_and_total {
	struct cost self, total;
};

struct group_cost {
	uint32_t context, group;
	struct self_and_total cost;
};
typedef VECTOR(struct group_cost) group_costs;

/* For each group in each context where it has a cost, by context. Totals are 0 unless asked for. */
group_costs call_tree_sum(const struct call_tree *tree, struct frame_groups groups, bool totals);

/* One frame in the tree, with all that it calls. */
struct call {
	uint32_t context, group;
	stack_id stack;
	uint32_t first, end; /* its entries */
	struct cost cost;
	/* The same group may be in a stack twice. Each of these two counts such a sample once. */
	bool is_outermost;
	struct cost as_innermost;
};

/* Visits each call whose frame is in a group, by context, and callees before their callers. */
void call_tree_visit(const struct call_tree *tree, struct frame_groups groups,
		     void (*visit)(void *visitor, const struct call *call), void *visitor);
