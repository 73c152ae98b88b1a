#include "formats/folded/tree.h"

#include "base/address_label.h"
#include "profile/labels.h"

void folded_tree_init(struct folded_tree *tree)
{
	*tree = (struct folded_tree){ 0 };
	VECTOR_PUSH(&tree->nodes, { 0 });
}

void folded_tree_free(struct folded_tree *tree)
{
	string_pool_free(&tree->labels);
	set_free(&tree->nodes);
	set_free(&tree->lines);
}

void folded_tree_merge(struct folded_tree *tree, const struct folded_tree *other)
{
	AUTO_FREE string_id *labels = xcalloc(string_pool_count(&other->labels), sizeof(*labels));
	AUTO_FREE uint32_t *nodes = xcalloc(other->nodes.count, sizeof(*nodes));

	for (string_id i = 1; i < string_pool_count(&other->labels); i++)
		labels[i] = string_pool_add(&tree->labels, string_pool_text(&other->labels, i));
	for (size_t i = 1; i < other->nodes.count; i++) {
		struct folded_node node = other->nodes.items[i];

		nodes[i] = folded_tree_add_node(
			tree, (struct folded_node){ nodes[node.caller], labels[node.label] });
	}
	VECTOR_EACH(line, &other->lines)
		folded_tree_add_line(tree, nodes[line->node], line->weight);
}

static bool is_bracketed(const char *name, size_t length)
{
	return length > 2 && name[0] == '[' && strcspn(name + 1, "[]") == length - 2 &&
	       name[length - 1] == ']';
}

static binary_id add_binary(struct profile *profile, char *label, size_t length)
{
	/* These have brackets of their own. */
	if (!strstr(label, "kernel.kallsyms") && strcmp(label, "[vdso]") != 0) {
		label[length - 1] = '\0';
		label++;
	}
	return profile_add_binary(profile, label, label, NULL);
}

/* Takes a mark off the label, if it is one that write_frame_label() would put back. */
static struct profile_frame take_mark(char *label, size_t length)
{
	struct profile_frame frame = { 0 };
	char mark = folded_mark(label, length);
	bool unknown =
		length == sizeof(UNKNOWN_LABEL) + 3 && !memcmp(label, UNKNOWN_LABEL, length - 4);

	for (enum level level = LEVEL_KERNEL; level < LEVEL_COUNT; level++)
		if (mark == level_letter(level) && (unknown || level == LEVEL_KERNEL))
			frame.level = level;
	frame.flags = mark == 'i' ? FRAME_INLINED : mark == 'j' ? FRAME_JIT : 0;
	if (frame.level || frame.flags)
		label[length - 4] = '\0';
	return frame;
}

static frame_id add_frame(struct profile *profile, const char *spelling)
{
	AUTO_FREE char *label = xstrdup(spelling);
	struct profile_frame frame = take_mark(label, strlen(label));
	size_t length = strlen(label);

	if (is_marker_label(spelling))
		return profile_add_marker(profile, spelling);
	if (!strcmp(label, "[kernel.kallsyms]"))
		frame.level = LEVEL_KERNEL;

	size_t binary_length = parse_address_label(label).binary_length;

	if (binary_length) {
		frame.function = profile_add_function(profile, label, NULL, NULL, 0);
		length = binary_length + 2;
		memcpy(label + length - 1, "]", 2);
	}
	if (!is_bracketed(label, length) && !binary_length)
		frame.function = frame.symbol = profile_add_function(profile, label, NULL, NULL, 0);
	else if (strcmp(label, UNKNOWN_LABEL) != 0)
		frame.binary = add_binary(profile, label, length);
	return profile_add_frame(profile, frame);
}

static stack_id add_call(struct profile *profile, stack_id caller, frame_id callee)
{
	struct profile_frame frame = profile->frames.items[callee];

	if (!(frame.flags & FRAME_INLINED))
		return stack_table_append(&profile->stacks, caller, callee);
	if (!(profile->detail & DETAIL_INLINES))
		return caller;
	if (frame.function) {
		const struct profile_frame *host = profile_leaf(profile, caller);

		frame.symbol = host->symbol;
		frame.binary = host->binary;
		frame.level = host->level;
	}
	return stack_table_append(&profile->stacks, caller, profile_add_frame(profile, frame));
}

struct thread_and_stack {
	thread_id thread;
	stack_id stack;
};

/* Some tools begin a stack with its thread and others with a function, so it counts as both. */
static struct thread_and_stack add_first_frame(struct profile *profile, const char *label,
					       frame_id plain)
{
	struct profile_thread thread = { profile_add_string(profile, label),
					 .is_first_frame = true };
	struct profile_frame frame = profile->frames.items[plain];

	frame.flags |= FRAME_THREAD;
	return (struct thread_and_stack){ SET_ADD(&profile->threads, &thread),
					  profile_add_stack(profile, 0,
							    profile_add_frame(profile, frame)) };
}

/* By node. */
static struct thread_and_stack *add_stacks(const struct folded_tree *tree, struct profile *profile)
{
	struct thread_and_stack *added = xcalloc(tree->nodes.count, sizeof(*added));
	AUTO_FREE frame_id *frames_plus_one =
		xcalloc(string_pool_count(&tree->labels), sizeof(*frames_plus_one));

	VECTOR_RESERVE(&profile->stacks, tree->nodes.count);
	for (size_t i = 1; i < tree->nodes.count; i++) {
		struct folded_node node = tree->nodes.items[i];
		const char *label = string_pool_text(&tree->labels, node.label);
		struct thread_and_stack caller = added[node.caller];

		if (!frames_plus_one[node.label])
			frames_plus_one[node.label] = add_frame(profile, label) + 1;

		frame_id frame = frames_plus_one[node.label] - 1;

		added[i] = node.caller ? (struct thread_and_stack){ caller.thread,
								    add_call(profile, caller.stack,
									     frame) }
				       : add_first_frame(profile, label, frame);
	}
	return added;
}

/* The fewest decimals that lose nothing, or else the most with which the total still fits. */
static struct error *choose_decimals(const struct folded_tree *tree, unsigned *decimals,
				     uint64_t *step)
{
	folded_weight total = 0;

	*decimals = 0;
	*step = 1000000000;
	VECTOR_EACH(line, &tree->lines) {
		total += line->weight;
		for (; line->weight % *step; *step /= 10)
			++*decimals;
	}
	for (; *decimals && total / *step > INT64_MAX; *step *= 10)
		--*decimals;
	return total / *step > INT64_MAX ? error_new("the weights add up to more than 2^63") : NULL;
}

struct error *folded_tree_to_profile(const struct folded_tree *tree, struct profile *profile)
{
	struct profile_event event = { .name = profile_add_string(profile, "weight"),
				       .counts_unknown = true };
	uint64_t step;

	TRY(choose_decimals(tree, &event.decimals, &step));

	AUTO_FREE struct thread_and_stack *added = add_stacks(tree, profile);

	VECTOR_EACH(line, &tree->lines) {
		struct profile_row sample = {
			.thread = added[line->node].thread,
			.stack = added[line->node].stack,
			/* The best guess, since most tools weigh stacks by counting them. */
			.cost.samples = MAX((uint64_t)(line->weight / 1000000000), 1),
			.cost.period = (uint64_t)((line->weight + step / 2) / step),
		};

		VECTOR_PUSH(&profile->rows, sample);
		event.whole.samples = saturating_add(event.whole.samples, sample.cost.samples);
		event.whole.period = saturating_add(event.whole.period, sample.cost.period);
	}
	VECTOR_PUSH(&profile->events, event);
	return NULL;
}
