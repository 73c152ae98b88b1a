/*
 * A caller's label ends in ';' and a leaf's does not. With labels numbered as they sort, a walk of
 * the label tree then meets the stacks in the order of their bytes, and no two lines are compared.
 */
#include "formats/folded/write.h"

#include "base/escape.h"
#include "base/parallel.h"
#include "formats/folded/lines.h"
#include "query/label_order.h"
#include "query/short_names.h"

enum {
	/* Parts that stay in the second-level cache until they are written. */
	PART_SIZE = 192 << 10,
	LINES_MEASURED = 8,
};

struct part {
	const struct tree_line *lines;
	size_t count;
};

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

struct folding {
	const struct profile *profile;
	const struct folded_options *options;
	unsigned decimals;
	struct string_pool texts;
	uint32_t *caller_labels, *leaf_labels; /* by frame */
	uint32_t *context_labels; /* a context is twice a thread, plus one for the second side */
	struct call_tree calls;
	stack_id *ends;
	struct label_tree tree;
	line_stretches stretches;
	VECTOR(struct part) parts;
	/* By worker: growing them anew for each part has the threads queue at the allocator. */
	struct path paths[PARALLEL_MOST_JOBS];
};

static void folding_free(struct folding *folding)
{
	string_pool_free(&folding->texts);
	free(folding->caller_labels);
	free(folding->leaf_labels);
	free(folding->context_labels);
	call_tree_free(&folding->calls);
	free(folding->ends);
	line_stretches_free(&folding->stretches);
	vector_free(&folding->parts);
	for (size_t i = 0; i < COUNT_OF(folding->paths); i++) {
		vector_free(&folding->paths[i].steps);
		vector_free(&folding->paths[i].fresh);
	}
}

void replace_semicolons(struct output *out, size_t start)
{
	for (size_t i = start; i < out->size; i++)
		if (out->bytes[i] == ';')
			out->bytes[i] = ':';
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
	replace_semicolons(scratch, 0);
	if (leaf)
		disarm_count(scratch->bytes, scratch->size);
	else
		output_char(scratch, ';');
	return string_pool_add_bytes(&folding->texts, scratch->bytes, scratch->size);
}

static void make_labels(struct folding *folding)
{
	const struct profile *profile = folding->profile;
	size_t contexts = 2 * profile->threads.count;
	AUTO(string_pool_free) struct string_pool names = { 0 };
	AUTO_FREE string_id *groups = group_labels(profile, folding->options->grouping, &names);
	AUTO_SHORT_NAMES struct short_names shortener = { 0 };
	const char *const *short_names =
		folding->options->short_names ? short_function_names(&shortener, profile) : NULL;
	AUTO_OUTPUT struct output name = { 0 };
	AUTO_OUTPUT struct output scratch = { 0 };

	folding->caller_labels = xcalloc(profile->frames.count, sizeof(uint32_t));
	folding->leaf_labels = xcalloc(profile->frames.count, sizeof(uint32_t));
	folding->context_labels = xcalloc(contexts, sizeof(uint32_t));
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];

		name.size = 0;
		if (short_names && frame->function) {
			output_text(&name, short_names[frame->function]);
			write_frame_mark(&name, frame, folding->options->marked);
		} else {
			write_frame_label(&name, profile, frame, folding->options->marked);
		}
		folding->caller_labels[i] =
			add_label(folding, &scratch, output_string(&name), false);
		folding->leaf_labels[i] = add_label(folding, &scratch, name.bytes, true);
	}
	for (size_t i = 0; i < contexts; i++)
		if (groups[i / 2])
			folding->context_labels[i] = add_label(
				folding, &scratch, string_pool_text(&names, groups[i / 2]), false);

	struct label_array arrays[] = { { folding->caller_labels, profile->frames.count },
					{ folding->leaf_labels, profile->frames.count },
					{ folding->context_labels, contexts } };

	sort_labels(&folding->texts, arrays, COUNT_OF(arrays));
	folding->tree.frame_labels = folding->caller_labels;
	folding->tree.leaf_labels = folding->leaf_labels;
	folding->tree.context_labels = folding->context_labels;
	folding->tree.label_count = string_pool_count(&folding->texts);
}

static void make_entries(struct folding *folding)
{
	const struct folded_options *options = folding->options;

	VECTOR_RESERVE(&folding->calls.entries, folding->profile->rows.count + 1);
	VECTOR_EACH(row, &folding->profile->rows)
		if (row->event == options->event || options->side_scales)
			call_tree_add(&folding->calls,
				      2 * row->thread + (row->event != options->event), row->stack,
				      row->cost);
	call_tree_seal(&folding->calls);
	folding->tree.ends = folding->ends = subtree_ends(folding->profile);
}

static void make_half_of_tree(void *folding, size_t half, UNUSED unsigned worker)
{
	(half ? make_labels : make_entries)(folding);
}

/* Keeps the steps that lead to `caller` too, and collects the others, innermost first. */
static size_t find_fresh_steps(const struct folding *folding, struct path *path, stack_id caller)
{
	const struct profile_stack *stacks = folding->profile->stacks.items;
	size_t size = 0;
	const struct step *kept = &VECTOR_LAST(&path->steps);

	/* A caller has a lower id than its callees, so the two paths meet where the ids do. */
	for (path->fresh.count = 0; caller != kept->stack;) {
		while (kept->stack > caller)
			kept--;
		for (; caller > kept->stack; caller = caller_of(stacks, caller)) {
			string_id id = folding->caller_labels[stacks[caller].frame];
			const struct pooled_string *label = &folding->texts.strings.items[id - 1];

			VECTOR_PUSH(&path->fresh, { caller, label });
			size += label->length;
		}
	}
	path->steps.count = (size_t)(kept + 1 - path->steps.items);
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

static void write_weights(struct output *out, const struct folding *folding,
			  const struct tree_line *line)
{
	const double *scales = folding->options->side_scales;

	output_char(out, ' ');
	if (scales) {
		write_scaled(out, folding, line->weight - line->odd_weight, scales[0]);
		output_char(out, ' ');
		write_scaled(out, folding, line->odd_weight, scales[1]);
	} else {
		output_decimal(out, line->weight, folding->decimals);
	}
	output_char(out, '\n');
}

/* `out` is memory, and still holds the line before. */
static void write_line(struct output *out, const struct folding *folding, struct path *path,
		       const struct tree_line *line)
{
	const struct profile_stack *leaf = &folding->profile->stacks.items[line->stack];
	uint32_t group = folding->context_labels[line->context];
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
	write_weights(out, folding, line);
}

static void write_part(void *context, size_t index, unsigned worker, struct output *out)
{
	struct folding *folding = context;
	struct part part = folding->parts.items[index];
	struct path path = folding->paths[worker];

	path.steps.count = 0;
	for (size_t i = 0; i < part.count; i++) {
		stack_id later = part.lines[MIN(i + 2, part.count - 1)].stack;

		__builtin_prefetch(&folding->profile->stacks.items[later]);
		__builtin_prefetch(&folding->profile->stacks.items[later - MIN(later, 8)]);
		write_line(out, folding, &path, &part.lines[i]);
	}
	folding->paths[worker] = path;
}

static size_t typical_line_size(const struct folding *folding, const struct line_stretch *stretch)
{
	const struct profile_stack *stacks = folding->profile->stacks.items;
	size_t size = 0;

	for (size_t i = 0; i < LINES_MEASURED; i++)
		for (stack_id at =
			     stretch->lines.items[i * stretch->lines.count / LINES_MEASURED].stack;
		     at; at = stacks[at].caller)
			size += string_pool_length(&folding->texts,
						   folding->caller_labels[stacks[at].frame]);
	return size / LINES_MEASURED;
}

static void add_parts(struct folding *folding, const struct line_stretch *stretch)
{
	size_t most = PART_SIZE / (typical_line_size(folding, stretch) + 1) + 1;

	for (size_t at = 0; at < stretch->lines.count; at += most)
		VECTOR_PUSH(&folding->parts,
			    { &stretch->lines.items[at], MIN(most, stretch->lines.count - at) });
}

void folded_write(struct output *out, const struct profile *profile,
		  const struct folded_options *options)
{
	AUTO(folding_free)
	struct folding folding = { profile, options, .calls = { profile },
				   .tree = { &folding.calls, options->weight } };

	if (!profile->rows.count)
		return;
	folding.decimals = options->weight == VALUE_SAMPLES
				   ? 0
				   : profile->events.items[options->event].decimals;
	parallel_for(options->jobs, 2, make_half_of_tree, &folding);
	folding.stretches = find_lines(&folding.tree, options->jobs);
	call_tree_free(&folding.calls);
	VECTOR_EACH(stretch, &folding.stretches)
		add_parts(&folding, stretch);
	parallel_output(out, options->jobs, folding.parts.count, write_part, &folding);
}
