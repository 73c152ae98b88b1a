#include "analyzer/collect/counter.h"

struct counter *counter_create(const struct counting_rules *rules)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	counter->rules = rules;
	stack_table_init(&counter->stacks);
	return counter;
}

void counter_forget_moments(struct counter *counter)
{
	vector_free(&counter->moments);
	vector_free(&counter->fields);
	arena_free(&counter->payloads);
}

void counter_destroy(struct counter *counter)
{
	if (!counter)
		return;
	set_free(&counter->locations);
	set_free(&counter->stacks);
	set_free(&counter->rows);
	counter_forget_moments(counter);
	user_stacks_free(&counter->user_stacks);
	stitch_log_free(&counter->stitch_log);
	vector_free(&counter->frames);
	for (size_t i = 0; i < RECENT_CHAINS; i++)
		vector_free(&counter->chains[i].frames);
	free(counter);
}

ALWAYS_INLINE const struct mapping *find_mapping(struct counter *counter, const struct space *space,
						 uint64_t address)
{
	struct recent_range *range =
		&counter->ranges[hash_mix((uintptr_t)space, address >> 20) % RECENT_RANGES];

	if (UNLIKELY(range->space != space || address < range->hit.start ||
		     address >= range->hit.end))
		*range = (struct recent_range){ space, space_find(space, address) };
	return range->hit.mapping;
}

/* `recent` says in which spaces, and learns for which times the answer holds. */
ALWAYS_INLINE uint32_t locate(struct counter *counter, const struct placed_sample *sample,
			      struct recent_chain *recent, struct chain_frame frame)
{
	/* A return address may already belong to the next line, or the next function. */
	struct location location = { frame.address - !!(frame.kind & CHAIN_IS_RETURN), 0,
				     frame.kind };
	unsigned level = frame.kind & (CHAIN_LEVEL_MASK | CHAIN_IS_TRUNCATION);
	const struct mapping *mapping = NULL;

	if (level <= LEVEL_KERNEL)
		mapping = find_mapping(counter, level == LEVEL_USER ? recent->user : recent->kernel,
				       location.position);
	if (mapping) {
		location.binary = mapping->index;
		location.position -= mapping->bias;
		if (mapping->is_jit && sample->view->has_jitdump) {
			struct jit_place place = binary_jit_place(
				mapping->binary, location.position, sample->fields.time);

			location.position = place.position;
			recent->from = MAX(recent->from, place.from);
			recent->until = MIN(recent->until, place.until);
		}
	} else if (!(counter->rules->detail & DETAIL_ADDRESSES)) {
		/* Broken chains are full of garbage, each word of which would be a new location. */
		location.position = 0;
	}
	return SET_ADD(&counter->locations, &location);
}

static stack_id add_leaf(struct counter *counter, const struct placed_sample *sample)
{
	struct recent_chain spaces = { .user = sample->view->user, .kernel = sample->view->kernel };
	struct chain_frame leaf = { sample->fields.ip, level_of_mode(sample->fields.mode) };

	if (!sample->ref->event->at.ip) {
		build_chain(sample, &counter->user_stacks, &counter->frames);
		leaf = counter->frames.items[0];
	}
	return stack_table_add(&counter->stacks, 0, locate(counter, sample, &spaces, leaf));
}

static stack_id add_chain(struct counter *counter, const struct placed_sample *sample)
{
	struct recent_chain *recent = &counter->chains[(uint32_t)sample->ref->tid % RECENT_CHAINS];
	const struct space *user = user_space_of(sample);
	struct chain_frame *frames = counter->frames.items;
	const struct chain_frame *known = recent->frames.items;
	size_t left = counter->frames.count, known_left = recent->frames.count;
	stack_id stack = 0;

	if (recent->user != user || recent->kernel != sample->view->kernel ||
	    sample->fields.time < recent->from || sample->fields.time >= recent->until) {
		*recent = (struct recent_chain){ recent->frames, user, sample->view->kernel, 0,
						 UINT64_MAX };
		known_left = 0;
	}
	while (left && known_left && frames[left - 1].address == known[known_left - 1].address &&
	       frames[left - 1].kind == known[known_left - 1].kind)
		frames[--left].stack = stack = known[--known_left].stack;

	/* In two loops, so that the cache misses of the first do not wait for one another. */
	for (size_t i = 0; i < left; i++)
		frames[i].stack = locate(counter, sample, recent, frames[i]);
	while (left--)
		frames[left].stack = stack =
			stack_table_add(&counter->stacks, stack, frames[left].stack);

	chain spare = recent->frames;

	recent->frames = counter->frames;
	counter->frames = spare;
	return stack;
}

static void add_fields(struct counter *counter, const struct placed_sample *sample)
{
	const struct perf_sample *given = &sample->fields;
	uint64_t has = sample->ref->event->sample_type;
	struct profile_fields fields = {
		.ip = given->ip,
		.data_address = given->address,
		.payload = given->raw ? arena_copy(&counter->payloads, given->raw, given->raw_size)
				      : NULL,
		.payload_size = given->raw_size,
		.has_time = has & SAMPLE_TIME,
		.has_data_address = has & SAMPLE_ADDR,
		.has_weight = has & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT),
		.has_chain = has & SAMPLE_CALLCHAIN,
	};

	if (fields.has_weight)
		fields.weight = sample->extras.weight;
	VECTOR_PUSH(&counter->fields, fields);
}

static void count_bad(struct bad_samples *bad, const struct sample_ref *ref)
{
	bad->first_offset = bad->count++ ? MIN(bad->first_offset, ref->offset) : ref->offset;
}

static void count_sample(struct counter *counter, struct placed_sample *sample, uint32_t job)
{
	const struct counting_rules *rules = counter->rules;
	const struct sample_ref *ref = sample->ref;
	struct perf_sample *fields = &sample->fields;
	enum sample_verdict verdict =
		perf_parse_sample(ref->record, ref->event, fields, &sample->extras);

	if (UNLIKELY(!sample_is_usable(verdict))) {
		count_bad(verdict == SAMPLE_BAD_CHAIN ? &counter->bad_chains
						      : &counter->short_samples,
			  ref);
		return;
	}
	if (UNLIKELY(fields->time >= TIME_FIRST_FAKE))
		fields->time = ref->when.time;
	if (!time_ranges_have(&rules->times, fields->time) ||
	    (rules->cpus.count && !number_list_has(&rules->cpus, fields->cpu)))
		return;

	bool is_patched = ref->patch && ref->patch->event;
	uint64_t period = is_patched ? ref->patch->period : fields->period;
	struct counted_row key = {
		.thread = sample->view->thread,
		.cpu = rules->detail & DETAIL_CPUS ? fields->cpu : NO_CPU,
		.event = (uint16_t)(is_patched ? ref->patch->event : ref->event)->index,
	};

	if (rules->detail & DETAIL_STACKS) {
		key.end = build_chain(sample, &counter->user_stacks, &counter->frames);
		key.stack = add_chain(counter, sample);
	} else {
		key.stack = add_leaf(counter, sample);
	}

	uint32_t index = SET_ADD_KEYED(&counter->rows, &key, count);
	struct counted_row *row = &counter->rows.items[index];

	row->count++;
	row->period = saturating_add(row->period, period);
	if (UNLIKELY(rules->stitches) && key.end >= STACK_ROOT)
		stitch_log_add(&counter->stitch_log,
			       (struct logged_sample){ fields->time, period, job, index,
						       (uint32_t)counter->moments.count },
			       &counter->user_stacks.unwound);
	if (rules->detail & DETAIL_TIMES)
		VECTOR_PUSH(&counter->moments, { fields->time, period, index, job });
	if (rules->detail & DETAIL_FIELDS)
		add_fields(counter, sample);
}

void counter_take(struct counter *counter, const struct job *job)
{
	struct placed_sample sample = { .architecture = job->architecture };
	size_t index = 0;

	VECTOR_EACH(run, &job->runs) {
		sample.view = &run->view;
		for (; index < run->end; index++) {
			sample.ref = &job->batch->samples.items[index];
			count_sample(counter, &sample, job->number);
		}
	}
}
