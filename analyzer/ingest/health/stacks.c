/* Gives each stack a verdict on whether it reaches its root. */
#include "analyzer/ingest/health/roots.h"
#include "analyzer/ingest/health/stack_advice.h"
#include "base/parallel.h"
#include "profile/labels.h"

/* The samples with one stack, end and event. */
struct stack_ending {
	stack_id stack;
	enum stack_end end;
	uint32_t event;
	uint64_t samples, period;
};

static struct stack_methods methods_of(const struct perf_header *header)
{
	struct stack_methods methods = { .copy_size = header->largest_stack_copy };

	VECTOR_EACH(item, &header->events) {
		const struct perf_event *event = *item;
		bool branches = event->branch_options & BRANCH_CALL_STACK;

		methods.branches |= branches;
		methods.frame_pointers |= (event->sample_type & SAMPLE_CALLCHAIN) &&
					  !event->excludes_user_chain && !branches;
		methods.deepest_chain = MAX(methods.deepest_chain, event->deepest_chain);
	}
	return methods;
}

static enum stack_verdict judge(const struct roots *roots, struct stack_methods methods,
				const struct stack_ending *ending)
{
	/* The marker is gone if the stack was stitched. */
	if (is_truncation(ending->end) && is_truncated(roots, ending->stack))
		return ending->end == STACK_OUT_OF_REACH ? VERDICT_OUT_OF_REACH
							 : VERDICT_CUT_BY_COPY;
	if (ending->end == STACK_ROOT || is_truncation(ending->end) ||
	    reaches_entry(roots, ending->stack))
		return VERDICT_WHOLE;
	if (ending->end == STACK_DEPTH_LIMIT)
		return VERDICT_CUT_BY_DEPTH;
	if (ending->end == STACK_BROKEN)
		return may_be_unnamed_entry(roots, ending->stack) ? VERDICT_UNCLEAR
								  : VERDICT_NO_UNWIND_TABLE;

	enum stack_verdict verdict = judge_chain(roots, ending->stack);

	return verdict == VERDICT_WHOLE || methods.frame_pointers ? verdict : VERDICT_UNCLEAR;
}

static int compare_breaks(const void *left, const void *right, UNUSED void *context)
{
	const struct stack_break *a = left, *b = right;

	return COMPARE(b->cost, a->cost) ?: strcmp(a->binary, b->binary);
}

typedef SET(struct stack_fault) stack_faults;

static void list_breaks(const struct assessment *assessment, const stack_faults *faults)
{
	const struct profile *profile = assessment->profile;
	struct stack_health *health = &assessment->recording->stacks;
	AUTO_FREE struct stack_break *sums = xcalloc(profile->binaries.count, sizeof(*sums));

	sums[0].binary = UNKNOWN_LABEL;
	VECTOR_EACH(binary, &assessment->recording->binaries)
		if (binary->id)
			sums[binary->id].binary = binary_name(binary->binary);
	VECTOR_EACH(fault, faults) {
		if (fault->verdict != VERDICT_NO_FRAME_POINTER &&
		    fault->verdict != VERDICT_NO_UNWIND_TABLE)
			continue;

		struct stack_break *sum =
			&sums[fault->outermost == NO_OUTERMOST_FRAME
				      ? 0
				      : profile->frames.items[fault->outermost].binary];

		sum->samples += fault->samples;
		sum->cost += fault->cost;
	}
	for (size_t i = 0; i < profile->binaries.count; i++)
		if (sums[i].samples)
			VECTOR_PUSH(&health->breaks, sums[i]);
	VECTOR_SORT(&health->breaks, compare_breaks, NULL);
}

/* A verdict depends only on these, and few of them differ. */
struct ending_sum {
	uint32_t root, end, event, unused;
	struct stack_ending ending; /* one of the stacks, with the costs of all */
};

typedef SET(struct ending_sum) ending_sums;

struct ending_adder {
	const struct assessment *assessment;
	const struct roots *roots;
	ending_sums sums;
	pthread_mutex_t lock;
};

ALWAYS_INLINE void add_ending(ending_sums *sums, const struct roots *roots,
			      const struct stack_ending *ending)
{
	struct ending_sum key = { roots->of_stack[ending->stack], ending->end, ending->event,
				  .ending = { ending->stack, ending->end, ending->event } };
	struct stack_ending *sum = &SET_ENTRY(sums, &key, ending)->ending;

	sum->samples = saturating_add(sum->samples, ending->samples);
	sum->period = saturating_add(sum->period, ending->period);
}

/* Passes and filters keep the stacks, but not the rows. A pass may also put a marker on top. */
static struct stack_ending ending_of(const struct assessment *assessment, size_t index)
{
	const struct recording *recording = assessment->recording;
	const struct profile_row *row = &assessment->selected->rows.items[index];
	const uint8_t *ends = recording->stack_ends.items;
	stack_id stack = !ends || ends[row->stack]
				 ? row->stack
				 : assessment->profile->stacks.items[row->stack].caller;

	return (struct stack_ending){ stack, ends ? ends[stack] : recording->row_ends.items[index],
				      row->event, row->cost.samples, row->cost.period };
}

static void sum_endings(void *context, size_t first, size_t end)
{
	struct ending_adder *adder = context;
	AUTO_SET ending_sums own = { 0 };

	for (size_t i = first; i < end; i++) {
		struct stack_ending ending = ending_of(adder->assessment, i);

		if (ending.end != STACK_NOT_WALKED)
			add_ending(&own, adder->roots, &ending);
	}

	LOCK_SCOPE(&adder->lock);
	VECTOR_EACH(sum, &own)
		add_ending(&adder->sums, adder->roots, &sum->ending);
}

static void count_verdicts(const struct assessment *assessment, struct stack_methods methods,
			   stack_faults *faults)
{
	struct recording *recording = assessment->recording;
	struct stack_health *health = &recording->stacks;
	AUTO_ROOTS struct roots roots;
	struct ending_adder adder = { assessment, &roots, .lock = PTHREAD_MUTEX_INITIALIZER };

	roots_init(&roots, assessment->profile, &recording->forests);
	parallel_ranges(assessment->selected->rows.count, ROWS_ASSESSED_AT_ONCE, sum_endings,
			&adder);

	AUTO_SET ending_sums sums = adder.sums;

	VECTOR_EACH(sum, &sums) {
		const struct stack_ending *ending = &sum->ending;
		enum stack_verdict verdict = judge(&roots, methods, ending);
		uint64_t cost =
			shown_cost(assessment, ending->event, ending->samples, ending->period);
		bool is_sound = verdict == VERDICT_WHOLE || verdict == VERDICT_UNCLEAR;

		if (is_sound && has_gap(&roots, ending->stack)) {
			verdict = VERDICT_SKIPS_CALLERS;
			is_sound = false;
		}
		health->costs[verdict] += cost;
		health->costs[VERDICT_NOT_RECORDED] -= cost;
		health->samples[verdict] += ending->samples;
		health->samples[VERDICT_NOT_RECORDED] -= ending->samples;
		if (is_sound)
			continue;

		struct stack_fault key = { verdict, outermost_frame(&roots, ending->stack),
					   ending->end };
		struct stack_fault *fault = SET_ENTRY(faults, &key, samples);

		fault->samples += ending->samples;
		fault->cost += cost;
	}
}

void assess_stacks(const struct assessment *assessment)
{
	struct recording *recording = assessment->recording;

	recording->stacks.samples[VERDICT_NOT_RECORDED] = assessment->samples;
	recording->stacks.costs[VERDICT_NOT_RECORDED] = recording->stacks.whole_cost =
		assessment->whole_cost;
	if (!recording->row_ends.count && !recording->stack_ends.count)
		return;
	if (assessment->is_reweighed || assessment->is_filtered)
		recording_note_ends_by_stack(recording, assessment->profile);

	struct stack_methods methods = methods_of(&recording->facts.header);
	AUTO_SET stack_faults faults = { 0 };

	count_verdicts(assessment, methods, &faults);
	if (recording->stacks.samples[VERDICT_NOT_RECORDED] == assessment->samples)
		return;
	list_breaks(assessment, &faults);
	advise_on_stacks(assessment, methods, faults.items, faults.count);
}
