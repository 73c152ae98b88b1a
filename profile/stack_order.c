/*
 * The old stacks are linked from caller to callee, and then walked depth first. Callees with equal
 * frames are walked as one, which merges them.
 *
 * Nobody knows beforehand how large a subtree is. So a walk writes into a block of slots, and when
 * that is full, what it has left to do is split among new walks. Their outputs are joined at the
 * end.
 */
#include <stdatomic.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "profile/order.h"

enum {
	SLOTS_IN_BLOCK = 1 << 15,
	WALKS_FROM_ONE = 8,
	ITEMS_IN_RANGE = 1 << 15,
	/* Most stacks directly follow their caller, and are not in its list of callees. */
	FOLLOWS_CALLER = UINT32_MAX,
};

struct linked_stack {
	uint32_t next_sibling; /* an old stack, 0 or FOLLOWS_CALLER */
	frame_id frame;
};
static_assert(sizeof(struct linked_stack) == sizeof(struct profile_stack), "is written over it");

/* Once an old stack has been walked, its list is of no more use, and the memory is. */
union stack_link {
	_Atomic uint32_t first_callee;
	uint32_t slot;
};

/* An old stack whose caller has been walked. */
struct pending {
	uint64_t key; /* its frame, inverted, so that the last one is the next */
	stack_id stack;
	uint32_t callers_slot;
};

typedef VECTOR(struct pending) pending_list;

struct walk {
	uint64_t first_slot; /* the key by which walks are found */
	uint32_t end_slot;
	stack_id first_id;
	pending_list pending;
	size_t next; /* the walk whose output follows, or 0 */
};

struct orderer {
	struct profile *profile;
	const frame_id *frames;
	atomic_bool *is_needed;
	atomic_size_t needed_count;
	struct linked_stack *old;
	union stack_link *links;

	struct profile_stack *slots; /* their callers are slots too */
	size_t block_size;
	atomic_size_t slots_taken;
	struct block {
		uint32_t next, end;
	} blocks[PARALLEL_MOST_JOBS]; /* by worker */
	VECTOR(struct walk) walks;
	size_t first_of_round;
};

#define RELAXED memory_order_relaxed

static void mark_needed(void *context, size_t first, size_t end)
{
	const struct orderer *orderer = context;
	const struct profile_stack *stacks = orderer->profile->stacks.items;
	const struct profile_row *rows = orderer->profile->rows.items;
	atomic_bool *is_needed = orderer->is_needed;

	for (size_t i = first; i < end; i++) {
		stack_id ahead = rows[MIN(i + LOOK_AHEAD, end - 1)].stack;

		__builtin_prefetch(&stacks[ahead]);
		__builtin_prefetch(&stacks[ahead - MIN(ahead, 8)]);
		for (stack_id stack = rows[i].stack;
		     !atomic_load_explicit(&is_needed[stack], RELAXED);
		     stack = caller_of(stacks, stack))
			atomic_store_explicit(&is_needed[stack], true, RELAXED);
	}
}

static void link_stacks(void *context, size_t first, size_t end)
{
	struct orderer *orderer = context;
	struct profile_stack *stacks = orderer->profile->stacks.items;
	union stack_link *links = orderer->links;
	size_t needed = 0;

	for (size_t i = MAX(first, 1); i < end; i++) {
		__builtin_prefetch(&links[stacks[MIN(i + 4 * LOOK_AHEAD, end - 1)].caller], 1);
		if (!atomic_load_explicit(&orderer->is_needed[i], RELAXED))
			continue;

		struct linked_stack linked = { FOLLOWS_CALLER, orderer->frames[stacks[i].frame] };

		if (stacks[i].caller != i - 1)
			linked.next_sibling = atomic_exchange_explicit(
				&links[stacks[i].caller].first_callee, (uint32_t)i, RELAXED);
		memcpy(&stacks[i], &linked, sizeof(linked));
		needed++;
	}
	orderer->needed_count += needed;
}

ALWAYS_INLINE uint32_t first_callee_of(const struct orderer *orderer, stack_id stack)
{
	return atomic_load_explicit(&orderer->links[stack].first_callee, RELAXED);
}

/* Gives an old stack its slot, and makes its callees pending. */
ALWAYS_INLINE void visit(const struct orderer *orderer, pending_list *pending, stack_id stack,
			 uint32_t slot)
{
	const struct linked_stack *old = orderer->old;

	for (stack_id callee = first_callee_of(orderer, stack); callee;
	     callee = old[callee].next_sibling) {
		__builtin_prefetch(&orderer->links[callee], 1);
		__builtin_prefetch(&old[callee + 8]);
		VECTOR_PUSH(pending, { ~old[callee].frame, callee, slot });
	}
	if (old[stack + 1].next_sibling == FOLLOWS_CALLER)
		VECTOR_PUSH(pending, { ~old[stack + 1].frame, stack + 1, slot });
	orderer->links[stack].slot = slot;
}

static bool are_equal(const struct pending *a, const struct pending *b)
{
	return a->key == b->key && a->callers_slot == b->callers_slot;
}

/* Walks the next pending stack, and those that are equal to it. The block must have room. */
static void take_step(const struct orderer *orderer, pending_list *pending, pending_list *equal,
		      struct block *block)
{
	struct pending next = pending->items[--pending->count];
	uint32_t slot = block->next;

	orderer->slots[slot] = (struct profile_stack){ next.callers_slot, ~(frame_id)next.key };
	for (equal->count = 0; pending->count && are_equal(&VECTOR_LAST(pending), &next);)
		VECTOR_PUSH(equal, pending->items[--pending->count]);

	size_t first_callee = pending->count;
	stack_id stack = next.stack;

	/* Most stacks have no duplicate and one callee, which then need not be pending. */
	while (!equal->count && !first_callee_of(orderer, stack) &&
	       orderer->old[stack + 1].next_sibling == FOLLOWS_CALLER && slot + 1 < block->end) {
		orderer->links[stack++].slot = slot;
		orderer->slots[slot + 1] =
			(struct profile_stack){ slot, orderer->old[stack].frame };
		slot++;
	}
	block->next = slot + 1;
	visit(orderer, pending, stack, slot);
	VECTOR_EACH(duplicate, equal)
		visit(orderer, pending, duplicate->stack, slot);
	if (pending->count > first_callee + 1)
		sort_by_key(pending->items + first_callee, pending->count - first_callee,
			    sizeof(next));
}

static void run_walk(void *context, size_t index, unsigned worker)
{
	struct orderer *orderer = context;
	struct walk *walk = &orderer->walks.items[orderer->first_of_round + index];
	struct block block = orderer->blocks[worker];
	pending_list pending = walk->pending;
	AUTO_VECTOR pending_list equal = { 0 };

	if (block.next == block.end) {
		block.next = (uint32_t)atomic_fetch_add(&orderer->slots_taken, orderer->block_size);
		block.end = block.next + (uint32_t)orderer->block_size;
	}
	walk->first_slot = block.next;
	while (pending.count && block.next < block.end)
		take_step(orderer, &pending, &equal, &block);
	walk->end_slot = block.next;
	walk->pending = pending;
	orderer->blocks[worker] = block;
}

/* The first pending stack is the last to be walked, so each new walk goes right after the old. */
static void split_walk(struct orderer *orderer, size_t index)
{
	AUTO_VECTOR pending_list left = orderer->walks.items[index].pending;

	for (size_t first = 0, end; first < left.count; first = end) {
		struct walk part = { .next = orderer->walks.items[index].next };

		end = MIN(first + howmany(left.count, WALKS_FROM_ONE), left.count);
		while (end < left.count && are_equal(&left.items[end - 1], &left.items[end]))
			end++;
		memcpy(VECTOR_EXTEND(&part.pending, end - first), &left.items[first],
		       (end - first) * sizeof(*left.items));
		orderer->walks.items[index].next = orderer->walks.count;
		VECTOR_PUSH(&orderer->walks, part);
	}
}

/* Returns the number of new stacks. */
static size_t walk_all(struct orderer *orderer, unsigned jobs)
{
	struct walk root = { 0 };
	size_t count = 1;

	/* The empty stack has slot 0. */
	orderer->slots[0] = (struct profile_stack){ 0 };
	orderer->slots_taken = 1;
	visit(orderer, &root.pending, 0, 0);
	VECTOR_SORT_BY_KEY(&root.pending);
	VECTOR_PUSH(&orderer->walks, root);
	for (size_t end; (end = orderer->walks.count) > orderer->first_of_round;) {
		parallel_for(jobs, end - orderer->first_of_round, run_walk, orderer);
		while (orderer->first_of_round < end)
			split_walk(orderer, orderer->first_of_round++);
	}

	struct walk *walk = orderer->walks.items;

	do {
		walk->first_id = (stack_id)count;
		count += walk->end_slot - walk->first_slot;
		walk = &orderer->walks.items[walk->next];
	} while (walk != orderer->walks.items);
	VECTOR_SORT_BY_KEY(&orderer->walks);
	return count;
}

static stack_id id_of_slot(const struct orderer *orderer, uint32_t slot)
{
	const struct walk *walk = VECTOR_FLOOR(&orderer->walks, slot);

	return walk ? walk->first_id + (slot - (uint32_t)walk->first_slot) : 0;
}

static void copy_walk(void *context, size_t index, UNUSED unsigned worker)
{
	const struct orderer *orderer = context;
	const struct walk *walk = &orderer->walks.items[index];
	struct profile_stack *stacks = orderer->profile->stacks.items + walk->first_id;
	uint32_t first = (uint32_t)walk->first_slot, count = walk->end_slot - first;

	for (uint32_t i = 0; i < count; i++) {
		struct profile_stack stack = orderer->slots[first + i];

		stack.caller = LIKELY(stack.caller - first < count)
				       ? walk->first_id + (stack.caller - first)
				       : id_of_slot(orderer, stack.caller);
		stacks[i] = stack;
	}
}

static void move_rows(void *context, size_t first, size_t end)
{
	const struct orderer *orderer = context;
	struct profile_row *rows = orderer->profile->rows.items;

	for (size_t i = first; i < end; i++)
		rows[i].stack = id_of_slot(orderer, orderer->links[rows[i].stack].slot);
}

void order_stacks(struct profile *profile, const frame_id *frames)
{
	size_t old_count = profile->stacks.count;
	struct orderer orderer = { profile, frames, xcalloc(old_count, sizeof(atomic_bool)),
				   .links = xcalloc(old_count, sizeof(union stack_link)) };

	hash_index_free(&profile->stacks.index);
	/* A walk looks at the stack after each one. */
	VECTOR_PUSH(&profile->stacks, { 0 });
	orderer.old = (void *)profile->stacks.items;
	parallel_ranges(profile->rows.count, ITEMS_IN_RANGE, mark_needed, &orderer);
	parallel_ranges(old_count, ITEMS_IN_RANGE, link_stacks, &orderer);
	free(orderer.is_needed);

	unsigned jobs = (unsigned)MIN(parallel_allowed_jobs(),
				      1 + orderer.needed_count / (4 * (size_t)SLOTS_IN_BLOCK));

	orderer.block_size = jobs > 1 ? SLOTS_IN_BLOCK : orderer.needed_count + 1;

	size_t slot_count = 1 + orderer.needed_count + (jobs > 1 ? jobs * orderer.block_size : 0);

	orderer.slots = xreallocarray(NULL, slot_count, sizeof(*orderer.slots));
	profile->stacks.count = walk_all(&orderer, jobs);
	parallel_ranges(profile->rows.count, ITEMS_IN_RANGE, move_rows, &orderer);
	free(orderer.links);
	parallel_for(jobs, orderer.walks.count, copy_walk, &orderer);
	free(orderer.slots);
	vector_free(&orderer.walks);
	profile->stacks.capacity = profile->stacks.count;
	profile->stacks.items =
		xreallocarray(profile->stacks.items, profile->stacks.count, sizeof(*orderer.slots));
}
