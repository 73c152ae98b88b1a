#include "analyzer/annotate/line_costs.h"

struct walk {
	struct line_costs *lines;
	bool *is_chosen; /* by entry */
	stack_id counted_until;
};

static struct costed_line *line_at(struct line_costs *lines, const struct step *step)
{
	struct costed_line key = { step->file, step->file ? step->line : 0, step->entry };
	struct costed_line *line = SET_ENTRY(&lines->lines, &key, entry);

	if (!line->self) {
		line->self = new_costs(lines->catalogue->costs, &lines->numbers);
		line->total = new_costs(lines->catalogue->costs, &lines->numbers);
	}
	return line;
}

/* `is_inside`: the frame is inlined into the function. Returns whether its innermost step is. */
static bool visit(struct walk *walk, stack_id stack, bool is_inside)
{
	struct line_costs *lines = walk->lines;
	const struct catalogue *catalogue = lines->catalogue;
	const struct stack_costs *costs = catalogue->costs;
	const uint32_t *first = &catalogue->first_steps[costs->profile->stacks.items[stack].frame];

	for (uint32_t i = first[0]; i < first[1]; i++) {
		const struct step *step = &catalogue->steps.items[i];

		if (step->entry != NO_ENTRY && walk->is_chosen[step->entry]) {
			is_inside = true;
			lines->file = lines->file ?: step->file;
			lines->is_only_inlined &=
				i > first[0] ||
				profile_leaf(costs->profile, stack)->flags & FRAME_INLINED;
		}
		if (!is_inside)
			continue;

		struct costed_line *line = line_at(lines, step);

		add_total_cost(costs, stack, &line->counted_until, line->total);
		add_total_cost(costs, stack, &walk->counted_until, lines->total);
		if (i + 1 == first[1]) {
			add_self_cost(costs, stack, line->self);
			add_self_cost(costs, stack, lines->self);
		}
	}
	return is_inside;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct costed_line *a = left, *b = right;
	const uint64_t *file_ranks = context;

	return COMPARE(file_ranks[b->file], file_ranks[a->file]) ?: COMPARE(a->file, b->file) ?:
	       COMPARE(a->line, b->line);
}

static void sort_lines(struct line_costs *lines)
{
	AUTO_FREE uint64_t *file_ranks =
		xcalloc(string_pool_count(&lines->catalogue->strings), sizeof(*file_ranks));

	VECTOR_EACH(line, &lines->lines)
		file_ranks[line->file] = MAX(file_ranks[line->file], line->total->period);
	file_ranks[lines->file] = UINT64_MAX;
	file_ranks[0] = 0;
	VECTOR_SORT(&lines->lines, compare_lines, file_ranks);
}

void line_costs_build(struct line_costs *lines, const struct catalogue *sources,
		      const uint32_t *entries, size_t count)
{
	const struct profile *profile = sources->costs->profile;
	AUTO_FREE bool *is_chosen = xcalloc(sources->entries.count, sizeof(bool));
	AUTO_FREE bool *is_inside = xcalloc(profile->stacks.count, sizeof(bool));
	struct walk walk = { lines, is_chosen };

	*lines = (struct line_costs){ sources, entries[0], true,
				      sources->entries.items[entries[0]].file };
	lines->self = new_costs(sources->costs, &lines->numbers);
	lines->total = new_costs(sources->costs, &lines->numbers);
	for (size_t i = 0; i < count; i++)
		is_chosen[entries[i]] = true;
	for (stack_id stack = 1; stack < profile->stacks.count; stack++)
		is_inside[stack] =
			visit(&walk, stack,
			      is_inside[profile->stacks.items[stack].caller] &&
				      profile_leaf(profile, stack)->flags & FRAME_INLINED);
	sort_lines(lines);
}

void line_costs_free(struct line_costs *lines)
{
	set_free(&lines->lines);
	arena_free(&lines->numbers);
}
