#include "analyzer/ingest/collect/callers.h"

raw_stack_id aggregator_add_stack(struct aggregator *aggregator, struct raw_stack stack)
{
	return SET_ADD_NODE(&aggregator->stacks, &stack, hash_key(&stack, sizeof(stack)));
}

/*
 * Puts `count` frames, from `outermost` down, after the first `depth` of the recent chain, each
 * with its location in place of its stack. A path's hash needs no id of its caller, so the cache
 * misses of all look-ups can be started at once.
 */
static void locate_frames(struct aggregator *aggregator, struct recent_chain *recent, uint64_t time,
			  const struct chain_frame *outermost, size_t depth, size_t count)
{
	struct chain_frame *frames = recent->frames.items + depth;
	uint32_t *hashes = recent->hashes.items + depth;
	const struct hash_index index = aggregator->stacks.index;
	uint32_t hash = depth ? hashes[-1] : (uint32_t)hash_seed;
	struct scope scope = recent->scope;

	for (size_t i = 0; i < count; i++) {
		struct chain_frame frame = *(outermost - i);

		frame.location = locate_caller(&aggregator->locator, &scope, time, frame);
		frames[i] = frame;
		hashes[i] = hash = (uint32_t)(hash_mix(hash, (uint64_t)frame.location << 32) >> 32);
		hash_index_prefetch(&index, hash);
	}
	recent->scope = scope;
}

/* Turns the locations of the recent chain's frames, from `depth` on, into stacks. */
static raw_stack_id add_frames(struct aggregator *aggregator, struct recent_chain *recent,
			       size_t depth)
{
	struct chain_frame *frame = recent->frames.items + depth;
	struct chain_frame *end = recent->frames.items + recent->frames.count;
	const uint32_t *hash = recent->hashes.items + depth;
	raw_stack_id stack = depth ? frame[-1].stack : 0;

	if (!aggregator->rules->lists_samples) {
		set_prefetch_items(&aggregator->stacks.index, aggregator->stacks.items,
				   sizeof(struct raw_stack), hash, (size_t)(end - frame));
		for (; frame < end && stack + 1 < aggregator->stacks.count; frame++, hash++) {
			struct raw_stack node = { stack, frame->location };

			frame->stack = stack = SET_ADD_NODE(&aggregator->stacks, &node, *hash);
		}
	}

	/* Below a new stack, all are new. */
	raw_stack_id next = (raw_stack_id)aggregator->stacks.count;
	struct raw_stack *node = VECTOR_EXTEND(&aggregator->stacks, (size_t)(end - frame));

	for (; frame < end; frame++) {
		*node++ = (struct raw_stack){ stack, frame->location };
		frame->stack = stack = next++;
	}
	return stack;
}

void add_callers(struct aggregator *aggregator, const struct parsed_sample *sample,
		 struct counted_row *row)
{
	struct recent_chain *recent =
		&aggregator->chains[(uint32_t)sample->fields.tid % RECENT_CHAINS];

	if (!scope_holds_for(&recent->scope, sample)) {
		recent->scope = scope_of(sample);
		recent->frames.count = 0;
	}

	struct known_callers known = { recent->frames.items, recent->frames.count };

	row->end = build_chain(sample, &aggregator->user_stacks, &aggregator->frames, &known);

	const struct chain_frame *frames = aggregator->frames.items;
	size_t fresh = aggregator->frames.count - 1, depth = known.count;

	for (; fresh && depth < recent->frames.count &&
	       frames[fresh].address == known.frames[depth].address &&
	       frames[fresh].kind == known.frames[depth].kind;
	     depth++)
		fresh--;
	recent->frames.count = recent->hashes.count = depth;
	VECTOR_EXTEND(&recent->frames, fresh);
	VECTOR_EXTEND(&recent->hashes, fresh);
	locate_frames(aggregator, recent, sample->fields.time, &frames[fresh], depth, fresh);
	row->callers = add_frames(aggregator, recent, depth);
}
