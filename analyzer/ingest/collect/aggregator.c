#include "analyzer/ingest/collect/aggregator.h"

#include "analyzer/ingest/collect/branches.h"
#include "analyzer/ingest/collect/callers.h"

struct aggregator *aggregator_create(const struct counting_rules *rules)
{
	struct aggregator *aggregator = xcalloc(1, sizeof(*aggregator));

	aggregator->rules = rules;
	aggregator->locator.keeps_unmapped_addresses = rules->detail & DETAIL_ADDRESSES;
	VECTOR_PUSH(&aggregator->stacks, { 0 });
	return aggregator;
}

void aggregator_list_leaves(struct aggregator *aggregator)
{
	/* What follows can use their memory. */
	hash_index_free(&aggregator->stacks.index);
	hash_index_free(&aggregator->rows.index);
	VECTOR_RESERVE(&aggregator->leaves, aggregator->rows.count - aggregator->leaves.count);
	while (aggregator->leaves.count < aggregator->rows.count) {
		size_t first = aggregator->leaves.count;
		size_t count = MIN(aggregator->rows.count - first, SET_GROUP);
		location_id *ids = VECTOR_EXTEND(&aggregator->leaves, count);
		struct location leaves[SET_GROUP];

		for (size_t i = 0; i < count; i++)
			leaves[i] = aggregator->rows.items[first + i].leaf;
		SET_ADD_GROUP(&aggregator->locator.locations, leaves, count, ids);
	}
}

void aggregator_forget_samples(struct aggregator *aggregator)
{
	aggregator->samples.count = aggregator->fields.count = aggregator->rows.count = 0;
	aggregator->jobs.count = aggregator->leaves.count = aggregator->bridges.count = 0;
	aggregator->stacks.count = 1;
	arena_free(&aggregator->payloads);
	attribute_interner_free(&aggregator->attributes);
	for (size_t i = 0; i < RECENT_CHAINS; i++)
		aggregator->chains[i].scope.until = 0;
}

void aggregator_destroy(struct aggregator *aggregator)
{
	if (!aggregator)
		return;
	locator_free(&aggregator->locator);
	set_free(&aggregator->threads);
	set_free(&aggregator->stacks);
	set_free(&aggregator->rows);
	vector_free(&aggregator->leaves);
	set_free(&aggregator->bridges);
	attribute_interner_free(&aggregator->attributes);
	arena_free(&aggregator->payloads);
	vector_free(&aggregator->samples);
	vector_free(&aggregator->fields);
	vector_free(&aggregator->jobs);
	vector_free(&aggregator->deferred);
	branch_cache_destroy(aggregator->branches);
	user_stacks_free(&aggregator->user_stacks);
	stitch_log_free(&aggregator->stitch_log);
	vector_free(&aggregator->frames);
	for (size_t i = 0; i < RECENT_CHAINS; i++) {
		vector_free(&aggregator->chains[i].frames);
		vector_free(&aggregator->chains[i].hashes);
	}
	free(aggregator);
}

static void add_fields(struct aggregator *aggregator, const struct parsed_sample *sample)
{
	const struct perf_sample *given = &sample->fields;
	struct profile_fields fields = {
		.ip = given->ip,
		.data_address = given->address,
		.payload = given->raw
				   ? arena_copy(&aggregator->payloads, given->raw, given->raw_size)
				   : NULL,
		.payload_size = given->raw_size,
		.cpu = given->cpu,
	};

	if (sample->run->event->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
		fields.weight = sample->extras.weight;
	if (sample->run->event->sample_type & SAMPLE_DATA_SRC)
		fields.data_source = sample->extras.data_source;
	if (aggregator->rules->detail & DETAIL_BRANCH_STACKS)
		fields.branches = list_branches(aggregator, sample);
	VECTOR_PUSH(&aggregator->fields, fields);
}

/* Returns the row of the last one. */
static uint32_t count_queued(struct aggregator *aggregator)
{
	size_t queued = aggregator->queued_count;
	uint32_t ids[SET_GROUP];

	if (aggregator->rules->lists_samples)
		for (size_t i = 0; i < queued; i++) {
			ids[i] = (uint32_t)aggregator->rows.count;
			VECTOR_PUSH(&aggregator->rows, aggregator->queued[i]);
		}
	else
		SET_ADD_GROUP_KEYED(&aggregator->rows, aggregator->queued, queued, ids, cost);
	for (size_t i = 0; i < queued; i++) {
		cost_add(&aggregator->rows.items[ids[i]].cost,
			 cost_of(1, aggregator->queued_periods[i]));
		if (aggregator->rules->detail & DETAIL_TIMES)
			aggregator->samples.items[aggregator->samples.count - queued + i].row =
				ids[i];
	}
	aggregator->queued_count = 0;
	return queued ? ids[queued - 1] : 0;
}

static void count_bad(struct bad_samples *bad, const struct sample_run *run)
{
	bad->first_offset = bad->count++ ? MIN(bad->first_offset, run->offset) : run->offset;
}

__attribute__((noinline)) static void ask_history(struct aggregator *aggregator,
						  struct recent_task *task, int32_t pid,
						  int32_t tid, struct instant when)
{
	task->pid = pid;
	task->tid = tid;
	task->answer = history_ask(aggregator->rules->history, pid, tid, when);
	task->thread = SET_ADD(&aggregator->threads, &task->answer.view.thread);
}

ALWAYS_INLINE const struct recent_task *
find_task(struct aggregator *aggregator, const struct job *job, const struct parsed_sample *sample)
{
	const struct sample_run *run = sample->run;
	int32_t pid = sample->fields.pid, tid = sample->fields.tid;
	struct instant when = { run->has_own_times ? sample->fields.time : run->when.time,
				run->when.turn };
	struct recent_task *task = &aggregator->tasks[(uint32_t)tid % RECENT_TASKS];

	if (UNLIKELY(task->tid != tid || task->pid != pid || task->wave != job->wave ||
		     instant_before(when, task->answer.since) ||
		     !instant_before(when, task->answer.until))) {
		ask_history(aggregator, task, pid, tid, when);
		task->wave = job->wave;
	}
	return task;
}

static bool is_process(const struct aggregator *aggregator, int32_t id, uint64_t time)
{
	return history_ask(aggregator->rules->history, id, id, (struct instant){ time, UINT64_MAX })
		.view.user;
}

/* The sample's own fields are those of whoever ran when the waiting task came back. */
static void take_off_cpu_fields(const struct aggregator *aggregator, struct parsed_sample *sample)
{
	const struct detached_chain *detached = sample->run->detached;
	int32_t low = MIN(detached->ids[0], detached->ids[1]),
		high = MAX(detached->ids[0], detached->ids[1]);
	struct perf_sample *fields = &sample->fields;
	/* A thread has a higher id than its process, unless the ids have wrapped around. */
	bool has_wrapped = is_process(aggregator, high, fields->time) &&
			   !is_process(aggregator, low, fields->time);

	fields->pid = has_wrapped ? high : low;
	fields->tid = has_wrapped ? low : high;
	fields->period = detached->period;
	sample->extras.cgroup = detached->cgroup;
	take_leaf_from_detached_chain(sample);
}

/*
 * The functions from here on are compiled twice. With `is_plain`, the samples are trimmed and only
 * their sums are wanted, as for a flat report. All of a sample can then stay in registers.
 */

/* Returns false for a sample that is malformed. */
ALWAYS_INLINE bool parse_sample(struct aggregator *aggregator, const struct job *job,
				struct parsed_sample *sample, bool is_plain)
{
	const struct sample_run *run = sample->run;
	struct perf_sample *fields = &sample->fields;
	enum sample_verdict verdict = SAMPLE_IS_WHOLE;

	if (is_plain || run->is_trimmed)
		perf_parse_fixed_fields(run->record, run->event, fields);
	else
		verdict = perf_parse_sample(run->record, run->event, fields, &sample->extras);
	if (UNLIKELY(!sample_is_usable(verdict))) {
		if (!job->from)
			count_bad(verdict == SAMPLE_BAD_CHAIN ? &aggregator->bad_chains
							      : &aggregator->short_samples,
				  run);
		return false;
	}
	if (UNLIKELY(fields->time >= TIME_FIRST_FAKE))
		fields->time = run->when.time;
	if (!is_plain && UNLIKELY(run->detached && run->detached->is_off_cpu))
		take_off_cpu_fields(aggregator, sample);
	return true;
}

/* Sets all of its key but the event. */
ALWAYS_INLINE void fill_row(struct aggregator *aggregator, const struct job *job,
			    struct parsed_sample *sample, struct counted_row *row, bool is_plain)
{
	const struct counting_rules *rules = aggregator->rules;
	const struct perf_sample *fields = &sample->fields;
	const struct recent_task *task = find_task(aggregator, job, sample);
	const bool has_stacks = !is_plain && (rules->detail & DETAIL_STACKS);
	struct chain_frame leaf = { fields->ip, level_of_mode(fields->mode) };
	const bool has_ip = is_plain || sample->run->event->at.ip;

	sample->view = &task->answer.view;
	row->thread = task->thread;
	row->callers = 0;
	row->end = STACK_NOT_WALKED;
	if (has_stacks)
		add_callers(aggregator, sample, row);
	else if (!has_ip)
		build_chain(sample, &aggregator->user_stacks, &aggregator->frames,
			    &(struct known_callers){ 0 });
	if (has_stacks || !has_ip)
		leaf = aggregator->frames.items[0];

	struct scope scope = scope_of(sample);

	row->leaf = locate(&aggregator->locator, &scope, fields->time, leaf);
	row->attributes = 0;
	if (!is_plain && UNLIKELY(rules->attributes))
		row->attributes =
			intern_attributes(&aggregator->attributes, rules->attributes, sample, 0);
}

/* Keeps what is wanted of the last queued sample by itself. */
static void keep_sample(struct aggregator *aggregator, const struct job *job,
			const struct parsed_sample *sample)
{
	const struct counting_rules *rules = aggregator->rules;
	uint64_t time = sample->fields.time;
	uint64_t period = aggregator->queued_periods[aggregator->queued_count - 1];

	if (rules->detail & DETAIL_TIMES)
		VECTOR_PUSH(&aggregator->samples, { time, period });
	if (rules->detail & DETAIL_FIELDS)
		add_fields(aggregator, sample);
	if (rules->stitches && aggregator->queued[aggregator->queued_count - 1].end >= STACK_ROOT)
		stitch_log_add(&aggregator->stitch_log,
			       (struct logged_sample){ time, period, job->number,
						       count_queued(aggregator),
						       (uint32_t)aggregator->samples.count - 1 },
			       &aggregator->user_stacks.unwound);
}

static bool keeps_samples(const struct counting_rules *rules)
{
	return (rules->detail & (DETAIL_TIMES | DETAIL_FIELDS)) || rules->stitches;
}

bool counts_only_sums(const struct counting_rules *rules)
{
	return !(rules->detail & DETAIL_STACKS) && !keeps_samples(rules) && !rules->attributes &&
	       !rules->times.count && !rules->cpus.count;
}

struct deferred_sample {
	const struct space *space;
	uint64_t address, time, period;
	uint32_t thread, event;
};

ALWAYS_INLINE bool defer_sample(struct aggregator *aggregator, const struct job *job,
				const struct parsed_sample *sample)
{
	/* Beyond this, memory counts for more than a second reading. */
	enum {
		MOST_DEFERRED = 1 << 20
	};
	const struct perf_sample *fields = &sample->fields;
	const struct recent_task *task = find_task(aggregator, job, sample);
	const struct space *space = task->answer.view.user;

	if (fields->mode != MODE_USER ||
	    !locate_range(&aggregator->locator, space, fields->ip)->needs_place ||
	    aggregator->deferred.count == MOST_DEFERRED ||
	    !generated_is_reused(space, fields->ip, fields->ip + 1))
		return false;
	VECTOR_PUSH(&aggregator->deferred, { space, fields->ip, fields->time, fields->period,
					     task->thread, sample->run->event->index });
	return true;
}

void aggregator_count_deferred(struct aggregator *aggregator)
{
	VECTOR_EACH(sample, &aggregator->deferred) {
		struct scope scope = { sample->space, NULL, 0, UINT64_MAX };

		aggregator->queued[aggregator->queued_count] = (struct counted_row){
			locate(&aggregator->locator, &scope, sample->time,
			       (struct chain_frame){ sample->address, LEVEL_USER }),
			.thread = sample->thread, .event = (uint16_t)sample->event,
			.end = STACK_NOT_WALKED
		};
		aggregator->queued_periods[aggregator->queued_count++] = sample->period;
		if (aggregator->queued_count == SET_GROUP)
			count_queued(aggregator);
	}
	count_queued(aggregator);
	vector_free(&aggregator->deferred);
}

/* A sample that read counters counts for each that gained. `next_weight` is where those are. */
ALWAYS_INLINE void count_sample(struct aggregator *aggregator, const struct job *job,
				struct parsed_sample *sample, uint32_t *next_weight, bool is_plain)
{
	const struct counting_rules *rules = aggregator->rules;
	const struct sample_run *run = sample->run;

	if (!parse_sample(aggregator, job, sample, is_plain))
		return;

	const struct sample_weight own = { sample->fields.period, run->event->index, true };
	const struct sample_weight *weight = &own;

	if (UNLIKELY(run->event->sample_type & SAMPLE_READ)) {
		const struct sample_weight *all = job->batch->reads.weights.items;

		weight = !is_plain && run->detached && run->detached->is_off_cpu
				 ? &own
				 : &all[*next_weight];
		while (!all[(*next_weight)++].is_last)
			continue;
	}
	while (UNLIKELY(!weight->period) && weight != &own)
		if (weight++->is_last)
			return;
	if (!is_plain &&
	    (sample->fields.time < job->from || sample->fields.time > job->until - 1 ||
	     !time_ranges_have(&rules->times, sample->fields.time) ||
	     (rules->cpus.count && !number_list_has(&rules->cpus, sample->fields.cpu))))
		return;

	if (is_plain && run->is_inflated && weight == &own && defer_sample(aggregator, job, sample))
		return;

	struct counted_row *row = &aggregator->queued[aggregator->queued_count];

	fill_row(aggregator, job, sample, row, is_plain);
	if (!is_plain && UNLIKELY(rules->detail & DETAIL_BRANCHES) &&
	    counts_branches_of(run->event, rules->detail)) {
		do {
			row->event = (uint16_t)weight->event;
			if (weight->period || weight == &own)
				count_branches(aggregator, sample, *row, weight);
		} while (!weight++->is_last);
		return;
	}
	do {
		struct counted_row *next = &aggregator->queued[aggregator->queued_count];

		if (!weight->period && weight != &own)
			continue;
		if (UNLIKELY(next != row))
			*next = *row;
		row = next;
		row->event = (uint16_t)weight->event;
		aggregator->queued_periods[aggregator->queued_count++] = weight->period;
		if (!is_plain && UNLIKELY(rules->detail & DETAIL_LATENCIES) &&
		    run->event->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
			aggregator->queued_periods[aggregator->queued_count - 1] =
				sample->extras.weight ?: 1;
		if (!is_plain && keeps_samples(rules))
			keep_sample(aggregator, job, sample);
		if (aggregator->queued_count == SET_GROUP)
			count_queued(aggregator);
	} while (!weight++->is_last);
}

/* The bytes were read on another core, or a while ago. */
ALWAYS_INLINE void prefetch_records(const uint8_t *from, const uint8_t *to)
{
	enum {
		DISTANCE = 1024,
		CACHE_LINE = 64
	};

	for (const uint8_t *at = MAX(from, to - DISTANCE); at < to; at += CACHE_LINE)
		__builtin_prefetch(at + DISTANCE);
	/* A copy of the stack has its size at its end, and the next is likely as large. */
	__builtin_prefetch(to + (to - from) - 8);
}

ALWAYS_INLINE void count_run(struct aggregator *aggregator, const struct job *job,
			     struct sample_run run, bool is_plain)
{
	struct parsed_sample sample;

	sample.run = &run;
	sample.architecture = job->architecture;
	while (run.count) {
		const uint8_t *record = run.record;

		count_sample(aggregator, job, &sample, &run.first_weight, is_plain);
		sample_run_advance(&run);
		if (is_plain)
			__builtin_prefetch(record + 1024);
		else
			prefetch_records(record, run.record);
	}
}

void aggregator_take(struct aggregator *aggregator, const struct job *job)
{
	bool wants_only_sums = counts_only_sums(aggregator->rules);

	VECTOR_EACH(run, &job->batch->runs) {
		if (run->is_trimmed && wants_only_sums)
			count_run(aggregator, job, *run, true);
		else
			count_run(aggregator, job, *run, false);
	}
	count_queued(aggregator);
	if (aggregator->rules->detail & DETAIL_TIMES)
		VECTOR_PUSH(&aggregator->jobs, { job->number, aggregator->samples.count });
}
