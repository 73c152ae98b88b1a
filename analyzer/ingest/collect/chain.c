#include "analyzer/ingest/collect/chain.h"

#include "analyzer/ingest/collect/user_stack.h"

enum {
	DEFAULT_DEEPEST_CHAIN = 127,
	SMALLEST_FULL_LBR = 32
};

static enum level level_after(uint64_t marker, enum level current)
{
	switch (marker) {
	case CHAIN_HYPERVISOR:
		return LEVEL_HYPERVISOR;
	case CHAIN_KERNEL:
		return LEVEL_KERNEL;
	case CHAIN_USER:
	case CHAIN_USER_DEFERRED:
		return LEVEL_USER;
	case CHAIN_GUEST:
	case CHAIN_GUEST_KERNEL:
		return LEVEL_GUEST_KERNEL;
	case CHAIN_GUEST_USER:
		return LEVEL_GUEST_USER;
	default:
		return current;
	}
}

static uint32_t first_kind_of(enum level level)
{
	return level | (level == LEVEL_USER ? CHAIN_BY_FRAME_POINTER : 0);
}

enum {
	USER_RETURN = LEVEL_USER | CHAIN_BY_FRAME_POINTER | CHAIN_IS_RETURN
};

/*
 * The first address after a marker is where the code was interrupted; the others are returns. Up
 * to `spared` user returns are left off the end, and it returns how many.
 */
ALWAYS_INLINE size_t append_words(chain *frames, struct words words, bool swapped, enum level level,
				  size_t spared)
{
	VECTOR_RESERVE(frames, words.count);

	struct chain_frame *next = frames->items + frames->count;
	uint32_t kind = first_kind_of(level);
	size_t i = 0;

	for (; i < words.count - spared || (i < words.count && kind != USER_RETURN); i++) {
		uint64_t address = word_at(words, i, swapped);

		if (LIKELY(address - 1 < CHAIN_LOWEST_MARKER - 1)) {
			*next++ = (struct chain_frame){ address, kind };
			kind |= CHAIN_IS_RETURN;
		} else if (address) {
			kind = first_kind_of(level_after(address, kind & CHAIN_LEVEL_MASK));
			i += address == CHAIN_USER_DEFERRED; /* its cookie */
		}
	}
	frames->count = (size_t)(next - frames->items);
	return words.count - MIN(i, words.count);
}

static size_t count_known_words(struct words words, struct known_callers known)
{
	size_t count = 0, most = MIN(words.count, known.count);

	while (count < most &&
	       known.frames[count].address == word_at(words, words.count - 1 - count, false) &&
	       known.frames[count].kind == USER_RETURN)
		count++;
	return count;
}

static size_t first_user_frame(const chain *frames)
{
	size_t index = 0;

	while (index < frames->count &&
	       (frames->items[index].kind & CHAIN_LEVEL_MASK) != LEVEL_USER)
		index++;
	return index;
}

/* Each branch is a call that has not returned, and `from` is the call instruction itself. */
static enum stack_end use_branches(const struct parsed_sample *sample, chain *frames)
{
	const struct perf_sample *fields = &sample->fields;
	bool swapped = sample->run->event->swapped;
	size_t user = first_user_frame(frames);

	if (user < frames->count) {
		frames->count = user + 1;
		frames->items[user].kind &= ~CHAIN_BY_FRAME_POINTER;
	} else if (fields->mode == MODE_KERNEL) {
		VECTOR_PUSH(frames, { load_u64(fields->branches + 8, swapped), LEVEL_USER });
	} else {
		VECTOR_PUSH(frames, { fields->ip, LEVEL_USER });
	}
	for (size_t i = 0; i < fields->branch_count; i++) {
		uint64_t from = load_u64(fields->branches + i * BRANCH_ENTRY_SIZE, swapped);

		if (from)
			VECTOR_PUSH(frames, { from, LEVEL_USER });
	}
	return fields->branch_count >= SMALLEST_FULL_LBR ? STACK_DEPTH_LIMIT : STACK_CHAIN_ENDED;
}

/* A precise event knows better than its chain where it happened; any other chain lacks the leaf. */
static void put_leaf_first(const struct parsed_sample *sample, chain *frames)
{
	struct chain_frame leaf = { sample->fields.ip, level_of_mode(sample->fields.mode) };
	const struct perf_event *event = sample->run->event;
	bool starts_there =
		frames->count && (frames->items[0].kind & ~CHAIN_BY_FRAME_POINTER) == leaf.kind;

	if (frames->count && !event->at.ip)
		return;
	if (!starts_there || (frames->items[0].address != leaf.address && !event->precision)) {
		VECTOR_EXTEND(frames, 1);
		memmove(frames->items + 1, frames->items, (frames->count - 1) * sizeof(leaf));
		frames->items[0].kind = leaf.kind;
	}
	frames->items[0].address = leaf.address;
}

void take_leaf_from_detached_chain(struct parsed_sample *sample)
{
	struct words words = sample->run->detached->addresses;

	sample->fields.mode = MODE_USER;
	sample->fields.ip = 0;
	sample->fields.chain.count = 0;
	for (size_t i = 0; i < words.count && !sample->fields.ip; i++)
		if (word_at(words, i, sample->run->event->swapped) < CHAIN_LOWEST_MARKER)
			sample->fields.ip = word_at(words, i, sample->run->event->swapped);
}

enum stack_end build_chain(const struct parsed_sample *sample, struct user_stacks *user_stacks,
			   chain *frames, struct known_callers *known)
{
	const struct perf_event *event = sample->run->event;
	const struct detached_chain *detached = sample->run->detached;
	const struct words words = sample->fields.chain;
	const enum level level = level_of_mode(sample->fields.mode);
	bool has_branches =
		sample->fields.branch_count && (event->branch_options & BRANCH_CALL_STACK);
	bool has_registers =
		(event->sample_type & SAMPLE_REGS_USER) && sample->extras.user_registers.abi;
	enum stack_end end =
		event->sample_type & SAMPLE_CALLCHAIN ? STACK_CHAIN_ENDED : STACK_NOT_WALKED;

	frames->count = 0;
	if (LIKELY(!event->swapped && !detached && !has_branches && !has_registers))
		known->count =
			append_words(frames, words, false, level, count_known_words(words, *known));
	else
		known->count = append_words(frames, words, event->swapped, level, 0);
	if (detached && detached->addresses.count) {
		append_words(frames, detached->addresses, event->swapped, LEVEL_USER, 0);
		end = STACK_CHAIN_ENDED;
	}

	size_t depth = frames->count + known->count;

	/* Where the attr has no limit, a longer chain than usual shows that it was raised. */
	if (event->deepest_chain ? depth >= event->deepest_chain : depth == DEFAULT_DEEPEST_CHAIN)
		end = STACK_DEPTH_LIMIT;
	if (has_branches)
		end = use_branches(sample, frames);
	else if (has_registers)
		end = complete_user_stack(user_stacks, sample, frames, first_user_frame(frames),
					  end);
	if (!frames->count && end == STACK_CHAIN_ENDED)
		end = STACK_NOT_WALKED;
	put_leaf_first(sample, frames);
	return end;
}
