#include "analyzer/compare/tally.h"

#include "base/sort.h"
#include "formats/tree/stack_path.h"

void tally_self(const struct run *run, const uint8_t *omissions, double *costs)
{
	VECTOR_EACH(sample, &run->profile.samples) {
		item_id item = item_at(run, sample->stack);

		if (!omissions[item])
			costs[item] += (double)sample->period * run->scale;
	}
}

struct stack_period {
	uint64_t stack, period;
};

static inline void add_amount(struct amount *sum, struct amount amount, double factor)
{
	sum->value += factor * amount.value;
	sum->in_reference += factor * amount.in_reference;
}

/* A total is what the running sum gains while the function is on the path. */
void tally_total(const struct run *run, const uint8_t *omissions, const double *weights,
		 struct amount *costs, size_t item_count)
{
	const struct profile *profile = &run->profile;
	AUTO_FREE uint32_t *depths = xcalloc(item_count, sizeof(*depths));
	AUTO_VECTOR VECTOR(struct stack_period) samples = { 0 };
	AUTO_STACK_PATH struct stack_path path = { 0 };
	struct amount sum = { 0 };
	size_t omitting = 0;

	VECTOR_RESERVE(&samples, profile->samples.count + 1);
	VECTOR_EACH(sample, &profile->samples)
		VECTOR_PUSH(&samples, { sample->stack, sample->period });
	VECTOR_SORT_BY_KEY(&samples);
	VECTOR_PUSH(&samples, { 0 });
	VECTOR_EACH(sample, &samples) {
		stack_path_aim(&path, profile, (stack_id)sample->stack);
		for (stack_id left; (left = stack_path_leave(&path));) {
			item_id item = item_at(run, left);

			omitting -= omissions[item] & OMIT_TOTAL;
			if (!--depths[item])
				add_amount(&costs[item], sum, 1);
		}
		for (stack_id entered; (entered = stack_path_enter(&path));) {
			item_id item = item_at(run, entered);

			omitting += omissions[item] & OMIT_TOTAL;
			if (!depths[item]++)
				add_amount(&costs[item], sum, -1);
		}

		item_id leaf = sample->stack ? item_at(run, (stack_id)sample->stack) : 0;

		if (!omitting && !omissions[leaf])
			add_amount(&sum, (struct amount){ 1, weights[leaf] },
				   (double)sample->period);
	}
	costs[0] = sum;
	/* Only now, because whole periods add and subtract exactly. */
	for (size_t item = 0; item < item_count; item++)
		costs[item] = (struct amount){ MAX(costs[item].value, 0) * run->scale,
					       costs[item].in_reference * run->scale };
}

struct amount tally_frames(const struct run *run, const uint8_t *omissions, const double *weights,
			   const bool *frames, bool anywhere)
{
	const struct profile *profile = &run->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	AUTO_FREE bool *below = anywhere ? xcalloc(profile->stacks.count, sizeof(*below)) : NULL;
	struct amount sum = { 0 };

	for (stack_id i = 1; below && i < profile->stacks.count; i++)
		below[i] = below[stacks[i].caller] || frames[stacks[i].frame];
	VECTOR_EACH(sample, &profile->samples) {
		item_id item = item_at(run, sample->stack);
		double value = (double)sample->period * run->scale;

		if (!omissions[item] &&
		    (below ? below[sample->stack] : frames[stacks[sample->stack].frame]))
			add_amount(&sum, (struct amount){ 1, weights[item] }, value);
	}
	return sum;
}
