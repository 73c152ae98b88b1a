#include "analyzer/ingest/collect/repeats.h"

#include "base/sort.h"

enum {
	RECENT_SAMPLES = 2048,
	/* Stacks are made of these too, and they are too large or too varied to compare. */
	RARE_PARTS = (SAMPLE_EXTRAS & ~SAMPLE_CGROUP) | SAMPLE_BRANCH_STACK
};

/*
 * All that is compared of two samples, beside the bytes of their chains and payloads. Small fields
 * share a word, which is quicker to compare.
 */
struct sample_key {
	uint64_t period, ip, task, cpu_and_attributes, event_and_sizes;
};

struct first_sample {
	struct sample_key key;
	const uint8_t *chain, *payload;
	struct instant when;
	/*
	 * Equal samples from `since` and before `until` get the same thread and frames. They are
	 * looked up once there is one.
	 */
	struct instant since, until;
	uint32_t repeats;
};

struct repeat_finder {
	const payload_needs *needs;
	VECTOR(struct first_sample) firsts;
	uint32_t recent[RECENT_SAMPLES]; /* by hash; it may be any number from an earlier batch */
	struct perf_batch distinct;	 /* has a run for each of the firsts */
	__typeof__(((struct sample_list *)0)->occurrences) occurrences;
	chain frames;
};

struct repeat_finder *repeat_finder_create(const payload_needs *needs)
{
	struct repeat_finder *finder = xcalloc(1, sizeof(*finder));

	finder->needs = needs;
	return finder;
}

void repeat_finder_destroy(struct repeat_finder *finder)
{
	if (!finder)
		return;
	vector_free(&finder->firsts);
	vector_free(&finder->distinct.runs);
	vector_free(&finder->occurrences);
	vector_free(&finder->frames);
	free(finder);
}

static uint32_t bytes_needed(const struct repeat_finder *finder, uint32_t event)
{
	return event < finder->needs->count ? finder->needs->items[event] : UINT16_MAX;
}

/* Chains and payloads are short, so these two go by words and call nothing. */
ALWAYS_INLINE uint64_t hash_words(uint64_t hash, const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + 8 <= size; at += 8)
		hash = hash * 33 + load_u64(bytes + at, false);
	return hash;
}

ALWAYS_INLINE bool have_same_bytes(const uint8_t *a, const uint8_t *b, size_t size)
{
	uint64_t differences = 0;
	size_t at = 0;

	for (; at + 8 <= size; at += 8)
		differences |= load_u64(a + at, false) ^ load_u64(b + at, false);
	for (; at < size; at++)
		differences |= a[at] ^ b[at];
	return !differences;
}

ALWAYS_INLINE bool have_same_key(const struct sample_key *a, struct sample_key b)
{
	return a->event_and_sizes == b.event_and_sizes && a->task == b.task &&
	       a->cpu_and_attributes == b.cpu_and_attributes && a->period == b.period &&
	       a->ip == b.ip;
}

/* A task changes its name and mappings, and generated code comes and goes. */
__attribute__((noinline)) static void find_limits(struct repeat_finder *finder,
						  struct aggregator *aggregator,
						  struct parsed_sample sample,
						  struct first_sample *first)
{
	struct history_answer answer = history_ask(aggregator->rules->history, sample.fields.pid,
						   sample.fields.tid, first->when);

	first->since = answer.since;
	first->until = answer.until;
	if (!(aggregator->rules->detail & DETAIL_STACKS))
		return;
	sample.view = &answer.view;
	build_chain(&sample, &aggregator->user_stacks, &finder->frames,
		    &(struct known_callers){ 0 });

	struct scope scope = scope_of(&sample);

	VECTOR_EACH(frame, &finder->frames)
		locate(&aggregator->locator, &scope, first->when.time, *frame);
	if (scope.from > first->since.time)
		first->since = (struct instant){ scope.from };
	if (scope.until <= first->until.time)
		first->until = (struct instant){ scope.until };
}

ALWAYS_INLINE bool may_be_repeated(const struct counting_rules *rules,
				   const struct parsed_sample *sample)
{
	uint64_t parts = sample->run->event->sample_type;

	return sample->fields.time < TIME_FIRST_FAKE && sample->run->has_own_times &&
	       !(rules->detail & DETAIL_STACKS && parts & RARE_PARTS) &&
	       !(rules->attributes && parts & SAMPLE_ADDR);
}

/* Returns the index of the first sample like it, which is a new one if there was none. */
ALWAYS_INLINE uint32_t find_first(struct repeat_finder *finder, struct aggregator *aggregator,
				  const struct parsed_sample *sample, uint32_t bytes_wanted)
{
	const struct counting_rules *rules = aggregator->rules;
	const struct perf_sample *fields = &sample->fields;
	const struct instant when = { fields->time, sample->run->when.turn };
	const bool has_stacks = rules->detail & DETAIL_STACKS;

	if (UNLIKELY(!may_be_repeated(rules, sample))) {
		VECTOR_PUSH(&finder->firsts, { .key.event_and_sizes = UINT64_MAX });
		return (uint32_t)finder->firsts.count - 1;
	}

	const uint64_t chain_size = has_stacks ? 8 * fields->chain.count : 0;
	const uint64_t payload_size = MIN(fields->raw_size, bytes_wanted);
	/* The CPU is compared anyway, and a pass works out slices of time by itself. */
	const uint64_t attributes =
		rules->attributes && attribute_plan_needs_whole_event(rules->attributes,
								      sample->run->event->index)
			? intern_attributes(&aggregator->attributes, rules->attributes, sample, 0)
			: 0;
	const struct sample_key key = {
		fields->period,
		has_stacks ? fields->ip : 0,
		(uint64_t)(uint32_t)fields->pid << 32 | (uint32_t)fields->tid,
		attributes << 32 | (uint32_t)fields->cpu,
		chain_size << 48 | payload_size << 32 | sample->run->event->index << 16 |
			fields->mode,
	};
	uint64_t hash = key.period + key.ip + 7 * key.task + (key.cpu_and_attributes << 22) +
			key.event_and_sizes;

	hash = hash_words(hash_words(hash, fields->chain.bytes, chain_size), fields->raw,
			  payload_size);

	uint32_t *recent = &finder->recent[(hash_mix(hash >> 32, hash) >> 40) % RECENT_SAMPLES];
	struct first_sample *first =
		*recent < finder->firsts.count ? &finder->firsts.items[*recent] : NULL;

	if (first && have_same_key(&first->key, key) &&
	    have_same_bytes(first->payload, fields->raw, payload_size) &&
	    have_same_bytes(first->chain, fields->chain.bytes, chain_size)) {
		if (UNLIKELY(!first->repeats))
			find_limits(finder, aggregator, *sample, first);
		if (!instant_before(when, first->since) && instant_before(when, first->until)) {
			first->repeats++;
			return *recent;
		}
	}
	VECTOR_PUSH(&finder->firsts, { key, fields->chain.bytes, fields->raw, when });
	return *recent = (uint32_t)finder->firsts.count - 1;
}

/* Returns false at a sample that does not make exactly one row, or not from its own bytes alone. */
static bool find_repeats(struct repeat_finder *finder, struct aggregator *aggregator,
			 struct sample_run run)
{
	struct parsed_sample sample;
	struct occurrence *next = VECTOR_EXTEND(&finder->occurrences, run.count);

	sample.run = &run;
	sample.architecture = NULL;
	sample.fields.chain.bytes = NULL;
	for (; run.count; sample_run_advance(&run)) {
		uint32_t payload_size = bytes_needed(finder, run.event->index);
		size_t known = finder->firsts.count;

		__builtin_prefetch(run.record + 1024);
		__builtin_prefetch(run.record + 1024 + 64);
		if (UNLIKELY(run.detached || run.event->sample_type & SAMPLE_READ))
			return false;
		if (payload_size == EVENT_IS_UNWANTED)
			continue;
		if (!sample_is_usable(perf_parse_sample(run.record, run.event, &sample.fields,
							&sample.extras)))
			return false;
		*next++ = (struct occurrence){
			sample.fields.time < TIME_FIRST_FAKE ? sample.fields.time : run.when.time,
			find_first(finder, aggregator, &sample, payload_size)
		};
		if (finder->firsts.count > known) {
			VECTOR_PUSH(&finder->distinct.runs, run);
			VECTOR_LAST(&finder->distinct.runs).count = 1;
		}
	}
	finder->occurrences.count = (size_t)(next - finder->occurrences.items);
	return true;
}

static bool find_all_repeats(struct repeat_finder *finder, struct aggregator *aggregator,
			     const struct perf_batch *batch)
{
	const struct counting_rules *rules = aggregator->rules;

	finder->firsts.count = finder->distinct.runs.count = finder->occurrences.count = 0;
	if (rules->stitches ||
	    rules->detail & (DETAIL_BRANCHES | DETAIL_BRANCH_STACKS | DETAIL_LATENCIES))
		return false;
	VECTOR_EACH(run, &batch->runs)
		if (run->count && !find_repeats(finder, aggregator, *run))
			return false;
	return true;
}

static void keep_payloads(struct sample_list *list, const struct repeat_finder *finder,
			  const struct aggregator *aggregator, size_t first)
{
	size_t count = aggregator->samples.count - first, bytes = 0;
	struct distinct_sample *samples = VECTOR_EXTEND(&list->samples, count);

	for (size_t i = 0; i < count; i++) {
		const struct counted_sample *counted = &aggregator->samples.items[first + i];
		const struct profile_fields *fields = &aggregator->fields.items[first + i];
		uint32_t size =
			MIN(fields->payload_size,
			    bytes_needed(finder, aggregator->rows.items[counted->row].event));

		samples[i] = (struct distinct_sample){ counted->period, fields->ip,
						       .cpu = fields->cpu, (uint32_t)bytes, size };
		bytes += size;
	}
	VECTOR_EXTEND(&list->payloads, bytes);
	for (size_t i = 0; i < count; i++)
		if (samples[i].payload_size)
			memcpy(list->payloads.items + samples[i].payload_start,
			       aggregator->fields.items[first + i].payload,
			       samples[i].payload_size);
}

struct sample_list list_repeats(struct repeat_finder *finder, struct aggregator *aggregator,
				const struct job *job)
{
	struct sample_list list = { job->number };
	struct job distinct = *job;
	size_t first = aggregator->samples.count;
	bool has_repeats = find_all_repeats(finder, aggregator, job->batch);

	distinct.batch = &finder->distinct;
	aggregator_take(aggregator, has_repeats ? &distinct : job);
	if (!has_repeats)
		finder->occurrences.count = 0;
	for (size_t i = first; i < aggregator->samples.count; i++) {
		const struct counted_sample *sample = &aggregator->samples.items[i];
		uint64_t repeats = has_repeats ? finder->firsts.items[i - first].repeats : 0,
			 period;

		if (!has_repeats)
			VECTOR_PUSH(&finder->occurrences, { sample->time, (uint32_t)(i - first) });
		if (__builtin_mul_overflow(sample->period, repeats, &period))
			period = UINT64_MAX;
		cost_add(&aggregator->rows.items[sample->row].cost, cost_of(repeats, period));
	}
	keep_payloads(&list, finder, aggregator, first);
	VECTOR_SORT_BY_KEY(&finder->occurrences);
	list.occurrences.count = list.occurrences.capacity = finder->occurrences.count;
	list.occurrences.items = xmemdup(finder->occurrences.items,
					 list.occurrences.count * sizeof(struct occurrence));
	return list;
}
