/*
 * A caller's label ends in ';' and a leaf's does not. With labels numbered as they sort, a walk of
 * the label tree then meets the stacks in the order of their bytes, and no two lines are compared.
 */
#include "formats/emit/folded.h"

#include "base/escape.h"
#include "base/parallel.h"
#include "formats/tree/label_order.h"
#include "formats/tree/label_tree.h"

enum {
	/* Parts that stay in the second-level cache until they are written. */
	PART_SIZE = 192 << 10,
	LINES_MEASURED = 64,
};

struct line {
	thread_id thread;
	stack_id stack;
	uint64_t weight;
	uint64_t second; /* the part of it that is event 1's, with two sides */
};

struct folding {
	const struct profile *profile;
	unsigned decimals;
	const double *side_scales;
	uint32_t *context_labels; /* a context is twice a thread, plus one for the second side */
	struct string_pool texts;
	uint32_t *caller_labels, *leaf_labels; /* by frame */
	uint32_t *group_labels;		       /* by thread */
	struct label_tree tree;
	VECTOR(struct line) lines;
	size_t lines_per_part;
};

static void folding_free(struct folding *folding)
{
	string_pool_free(&folding->texts);
	free(folding->caller_labels);
	free(folding->leaf_labels);
	free(folding->group_labels);
	free(folding->context_labels);
	label_tree_free(&folding->tree);
	vector_free(&folding->lines);
}

/* Readers take "name 12 5" for a comparison of two counts, so the leaf becomes "name_12". */
static void disarm_count(char *text, size_t length)
{
	bool has_digit = false;

	while (length && text[length - 1] == ' ')
		length--;
	for (; length && strchr("0123456789.", text[length - 1]); length--)
		has_digit |= text[length - 1] != '.';
	if (has_digit && length && text[length - 1] == ' ')
		text[length - 1] = '_';
}

static string_id add_label(struct folding *folding, struct output *scratch, const char *name,
			   bool leaf)
{
	scratch->size = 0;
	escape_plain(scratch, name);
	output_char(scratch, ';');
	for (size_t i = 0; i + 1 < scratch->size; i++)
		if (scratch->bytes[i] == ';')
			scratch->bytes[i] = ':';
	if (leaf)
		disarm_count(scratch->bytes, --scratch->size);
	return string_pool_add_bytes(&folding->texts, scratch->bytes, scratch->size);
}

static void make_labels(struct folding *folding, const struct folded_options *options)
{
	const struct profile *profile = folding->profile;
	AUTO(string_pool_free) struct string_pool groups = { 0 };
	AUTO_OUTPUT struct output name = { 0 };
	AUTO_OUTPUT struct output scratch = { 0 };

	folding->caller_labels = xcalloc(profile->frames.count, sizeof(uint32_t));
	folding->leaf_labels = xcalloc(profile->frames.count, sizeof(uint32_t));
	folding->group_labels = group_labels(profile, options->grouping, &groups);
	for (size_t i = 0; i < profile->frames.count; i++) {
		name.size = 0;
		write_frame_label(&name, profile, &profile->frames.items[i], options->marked);
		folding->caller_labels[i] =
			add_label(folding, &scratch, output_string(&name), false);
		folding->leaf_labels[i] = add_label(folding, &scratch, name.bytes, true);
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		uint32_t *label = &folding->group_labels[i];

		if (*label)
			*label = add_label(folding, &scratch, string_pool_text(&groups, *label),
					   false);
	}

	struct label_array arrays[] = { { folding->caller_labels, profile->frames.count },
					{ folding->leaf_labels, profile->frames.count },
					{ folding->group_labels, profile->threads.count } };

	sort_labels(&folding->texts, arrays, COUNT_OF(arrays));
}

static void make_tree(struct folding *folding, const struct folded_options *options)
{
	size_t contexts = 2 * folding->profile->threads.count;

	folding->context_labels = xcalloc(contexts, sizeof(uint32_t));
	for (size_t i = 0; i < contexts; i++)
		folding->context_labels[i] = folding->group_labels[i / 2];
	folding->tree = (struct label_tree){
		.profile = folding->profile,
		.frame_labels = folding->caller_labels,
		.label_count = string_pool_count(&folding->texts),
		.leaf_labels = folding->leaf_labels,
		.context_labels = folding->context_labels,
	};
	VECTOR_EACH(sample, &folding->profile->samples)
		if (sample->event == options->event || options->side_scales)
			label_tree_add(&folding->tree,
				       2 * sample->thread + (sample->event != options->event),
				       sample->stack,
				       options->by_samples ? sample->count : sample->period);
	label_tree_seal(&folding->tree);
}

/* Whether just one line lies below the node: it is a leaf, or has a single entry. */
static bool is_one_line(const struct folding *folding, const struct tree_node *node,
			const struct tree_span *span)
{
	const struct tree_entry *entry = &folding->tree.entries.items[span->first];
	frame_id frame = folding->profile->stacks.items[span->stack].frame;

	if (span->stack && node->label == folding->leaf_labels[frame])
		return true;
	return node->span_count == 1 &&
	       (entry_context(entry + 1) != entry_context(entry) ||
		!stack_leads_to(&folding->tree, span->stack, entry_stack(entry + 1)));
}

static void order_lines(struct folding *folding)
{
	AUTO_LABEL_WALK struct label_walk walk = { &folding->tree };
	AUTO_VECTOR span_list threads = { 0 };

	label_tree_contexts(&folding->tree, &threads);
	label_walk_start(&walk, &threads, 0);
	for (const struct tree_node *node; (node = label_walk_next(&walk));) {
		const struct tree_span *span = &walk.spans.items[node->first_span];
		const struct tree_entry *entry = &folding->tree.entries.items[span->first];
		struct line line = { entry_context(entry) / 2, entry_stack(entry), node->total };

		if (!is_one_line(folding, node, span)) {
			label_walk_descend(&walk, 0);
			continue;
		}
		for (size_t i = 0; folding->side_scales && i < node->span_count; i++)
			if (entry_context(&folding->tree.entries.items[span[i].first]) % 2)
				line.second += span[i].weight;
		VECTOR_PUSH(&folding->lines, line);
	}
}

/* The callers of the line last written, each with where its label ends in that line. */
struct path {
	VECTOR(struct step {
		stack_id stack;
		const struct pooled_string *label;
		size_t end;
	}) steps,
		fresh;
	size_t start; /* of that line in the output */
	uint32_t group;
};

static void path_free(struct path *path)
{
	vector_free(&path->steps);
	vector_free(&path->fresh);
}

/* Keeps the steps that lead to `caller` too, and collects the others, innermost first. */
static size_t find_fresh_steps(const struct folding *folding, struct path *path, stack_id caller)
{
	const struct profile_stack *stacks = folding->profile->stacks.items;
	size_t size = 0;

	while (!stack_leads_to(&folding->tree, VECTOR_LAST(&path->steps).stack, caller))
		path->steps.count--;
	path->fresh.count = 0;
	for (stack_id kept = VECTOR_LAST(&path->steps).stack; caller != kept;
	     caller = stacks[caller].caller) {
		string_id id = folding->caller_labels[stacks[caller].frame];
		const struct pooled_string *label = &folding->texts.strings.items[id - 1];

		VECTOR_PUSH(&path->fresh, { caller, label });
		size += label->length;
	}
	return size;
}

static void write_label(struct output *out, const struct folding *folding, string_id label)
{
	output_bytes(out, string_pool_text(&folding->texts, label),
		     string_pool_length(&folding->texts, label));
}

/* To two more places, since a mean of counts has fractions. */
static void write_scaled(struct output *out, const struct folding *folding, uint64_t weight,
			 double scale)
{
	output_decimal(out, (uint64_t)MIN((double)weight * scale * 100 + 0.5, 0x1p63),
		       folding->decimals + 2);
}

/* `out` is memory, and still holds the line before. */
static void write_line(struct output *out, const struct folding *folding, struct path *path,
		       const struct line *line)
{
	const struct profile_stack *leaf = &folding->profile->stacks.items[line->stack];
	uint32_t group = folding->group_labels[line->thread];
	bool same_group = path->steps.count && group == path->group;
	size_t start = out->size;

	if (!same_group) {
		write_label(out, folding, group);
		path->group = group;
		path->steps.count = 0;
		VECTOR_PUSH(&path->steps, { .end = out->size - start });
	}

	size_t fresh_size = find_fresh_steps(folding, path, leaf->caller);
	size_t size = VECTOR_LAST(&path->steps).end;

	output_reserve(out, size + fresh_size);
	if (same_group)
		memcpy(out->bytes + start, out->bytes + path->start, size);
	for (size_t i = path->fresh.count; i-- > 0;) {
		struct step step = path->fresh.items[i];

		memcpy(out->bytes + start + size, step.label->text, step.label->length);
		step.end = size += step.label->length;
		VECTOR_PUSH(&path->steps, step);
	}
	path->start = start;
	out->size = start + size;
	write_label(out, folding, folding->leaf_labels[leaf->frame]);
	output_char(out, ' ');
	if (folding->side_scales) {
		write_scaled(out, folding, line->weight - line->second, folding->side_scales[0]);
		output_char(out, ' ');
		write_scaled(out, folding, line->second, folding->side_scales[1]);
	} else {
		output_decimal(out, line->weight, folding->decimals);
	}
	output_char(out, '\n');
}

static void write_part(void *context, size_t index, UNUSED unsigned worker, struct output *part)
{
	const struct folding *folding = context;
	AUTO(path_free) struct path path = { 0 };
	size_t end = MIN((index + 1) * folding->lines_per_part, folding->lines.count);

	for (size_t i = index * folding->lines_per_part; i < end; i++)
		write_line(part, folding, &path, &folding->lines.items[i]);
}

static size_t typical_line_size(const struct folding *folding)
{
	const struct profile_stack *stacks = folding->profile->stacks.items;
	size_t size = 0;

	for (size_t i = 0; i < LINES_MEASURED; i++)
		for (stack_id at =
			     folding->lines.items[i * folding->lines.count / LINES_MEASURED].stack;
		     at; at = stacks[at].caller)
			size += string_pool_length(&folding->texts,
						   folding->caller_labels[stacks[at].frame]);
	return size / LINES_MEASURED;
}

void folded_write(struct output *out, const struct profile *profile,
		  const struct folded_options *options)
{
	AUTO(folding_free)
	struct folding folding = { profile, .side_scales = options->side_scales };

	make_labels(&folding, options);
	make_tree(&folding, options);
	order_lines(&folding);
	vector_free(&folding.tree.entries);
	if (!folding.lines.count)
		return;
	folding.decimals = options->by_samples ? 0 : profile->events.items[options->event].decimals;
	folding.lines_per_part = PART_SIZE / (typical_line_size(&folding) + 1) + 1;
	parallel_output(out, options->jobs, howmany(folding.lines.count, folding.lines_per_part),
			write_part, &folding);
}
