#include "analyzer/ingest/collect/workers.h"

#include <stdio.h>

#include "analyzer/ingest/collect/description.h"
#include "base/parallel.h"
#include "base/sort.h"

enum {
	NOT_IN_PROFILE = UINT32_MAX
};

struct known_thread {
	struct history_thread thread;
	thread_id id;
};

struct workers workers_for(struct profile *profile, struct recording *recording,
			   const struct history *history, unsigned jobs)
{
	return (struct workers){
		.namer = { profile, recording, jobs },
		.history = history,
		.aggregators = xcalloc(jobs, sizeof(struct aggregator *)),
		.slices = xcalloc(jobs, sizeof(struct worker_slice)),
	};
}

void workers_free(struct workers *workers)
{
	for (size_t i = 0; i < workers->namer.jobs; i++) {
		aggregator_destroy(workers->aggregators[i]);
		worker_slice_free(&workers->slices[i]);
	}
	free(workers->aggregators);
	free(workers->slices);
	vector_free(&workers->events);
	set_free(&workers->threads);
	namer_free(&workers->namer);
}

thread_id workers_thread(struct workers *workers, struct history_thread thread)
{
	size_t count = workers->threads.count;
	struct known_thread *known =
		SET_ENTRY(&workers->threads, &(struct known_thread){ thread }, id);
	char nameless[16] = "swapper";

	if (workers->threads.count == count)
		return known->id;
	if (!thread.comm && (thread.pid || thread.tid))
		snprintf(nameless, sizeof(nameless), ":%d", thread.tid);
	known->id = profile_add_thread(
		workers->namer.profile,
		thread.comm ? string_pool_text(&workers->history->comms, thread.comm) : nameless,
		thread.pid, thread.tid);
	return known->id;
}

/* Declares `slice` as that of each worker that has had work. */
#define EACH_SLICE(slice, workers)                                                                 \
	for (struct worker_slice *slice = (workers)->slices;                                       \
	     slice < (workers)->slices + (workers)->namer.jobs; slice++)                           \
		if (slice->aggregator)

struct slice_loop {
	const struct workers *workers;
	void (*work)(struct worker_slice *slice);
};

static void work_on_slice(void *context, size_t index, UNUSED unsigned worker)
{
	const struct slice_loop *loop = context;

	if (loop->workers->slices[index].aggregator)
		loop->work(&loop->workers->slices[index]);
}

static void for_each_slice(const struct workers *workers, void (*work)(struct worker_slice *slice))
{
	size_t count = workers->namer.jobs;

	while (count && !workers->slices[count - 1].aggregator)
		count--;
	parallel_for(workers->namer.jobs, count, work_on_slice,
		     &(struct slice_loop){ workers, work });
}

static void add_event(struct workers *workers, size_t index)
{
	const struct perf_header *header = &workers->namer.recording->facts.header;

	if (workers->events.items[index] == NOT_IN_PROFILE)
		workers->events.items[index] =
			describe_event(workers->namer.profile, header, header->events.items[index]);
}

static void add_events_and_binaries(struct workers *workers)
{
	struct recording *recording = workers->namer.recording;
	const struct perf_header *header = &recording->facts.header;
	const struct binary_table *table = &workers->history->binaries;

	for (size_t i = workers->events.count; i < header->events.count; i++) {
		VECTOR_PUSH(&workers->events, NOT_IN_PROFILE);
		if (!perf_event_is_dummy(header->events.items[i]))
			add_event(workers, i);
	}
	for (size_t i = recording->binaries.count; i < table->binaries.count; i++) {
		VECTOR_PUSH(&recording->binaries, { table->binaries.items[i] });
		if (binary_identity(table->binaries.items[i])->kind == BINARY_KERNEL)
			recording->kernel = table->binaries.items[i];
	}
}

static void add_bad_samples(struct bad_samples *total, struct bad_samples more)
{
	if (more.count)
		total->first_offset = total->count ? MIN(total->first_offset, more.first_offset)
						   : more.first_offset;
	total->count += more.count;
}

/* Brings the small tables into the profile, which only one thread may do. */
static void add_small_tables(struct workers *workers)
{
	struct recording *recording = workers->namer.recording;

	add_events_and_binaries(workers);
	offer_attributes(workers->attributes, workers->namer.profile);
	recording->bad_chains = recording->short_samples = (struct bad_samples){ 0 };
	EACH_SLICE(slice, workers) {
		struct aggregator *aggregator = slice->aggregator;

		gather_attributes(workers->attributes, &aggregator->attributes,
				  workers->namer.profile);
		add_bad_samples(&recording->bad_chains, aggregator->bad_chains);
		add_bad_samples(&recording->short_samples, aggregator->short_samples);
		for (size_t i = slice->threads.count; i < aggregator->threads.count; i++)
			VECTOR_PUSH(&slice->threads,
				    workers_thread(workers, aggregator->threads.items[i]));
	}
}

static void add_totals(struct workers *workers)
{
	struct recording *recording = workers->namer.recording;
	AUTO_FREE struct cost *wholes = xcalloc(workers->events.count, sizeof(*wholes));

	EACH_SLICE(slice, workers) {
		VECTOR_EACH(total, &slice->totals) {
			cost_add(&wholes[total->event], total->cost);
			if (!total->binary)
				continue;
			recording->binaries.items[total->binary - 1].samples += total->cost.samples;
			recording->binaries.items[total->binary - 1].unnamed_samples +=
				total->unnamed_samples;
		}
	}
	for (size_t i = 0; i < workers->events.count; i++) {
		if (!wholes[i].samples)
			continue;
		add_event(workers, i);
		cost_add(&workers->namer.profile->events.items[workers->events.items[i]].whole,
			 wholes[i]);
	}
}

static void lay_out_slices(struct workers *workers)
{
	struct profile *profile = workers->namer.profile;
	struct recording *recording = workers->namer.recording;

	struct slice_bounds next = { profile->stacks.count, profile->rows.count };

	EACH_SLICE(slice, workers) {
		slice->events = workers->events.items;
		slice->start = next;
		if (workers->notes_ends)
			VECTOR_PUSH(&recording->forests, (stack_id)next.stacks);
		next.stacks += slice->size.stacks;
		next.rows += slice->size.rows;
	}
	if (next.stacks >= MOST_STACKS)
		memory_exhausted();
	VECTOR_EXTEND(&profile->stacks, next.stacks - profile->stacks.count);
	VECTOR_EXTEND(&profile->rows, next.rows - profile->rows.count);
	if (workers->notes_ends)
		VECTOR_EXTEND(&recording->row_ends, next.rows);
}

/* The samples of one job, which are next to each other in one aggregator. */
struct sample_range {
	uint64_t job;
	const struct worker_slice *slice;
	size_t first, count;
	size_t first_in_profile, first_fields;
};

typedef VECTOR(struct sample_range) sample_ranges;

static void copy_samples(void *ranges, size_t index, UNUSED unsigned worker)
{
	const struct sample_range *range = &((const sample_ranges *)ranges)->items[index];
	const struct aggregator *aggregator = range->slice->aggregator;
	struct profile *profile = range->slice->namer->profile;
	bool has_fields = profile->detail & DETAIL_FIELDS;

	for (size_t i = 0; i < range->count; i++) {
		struct counted_sample sample = aggregator->samples.items[range->first + i];

		profile->samples.items[range->first_in_profile + i] = (struct profile_sample){
			sample.time, sample.period,
			(uint32_t)range->slice->start.rows + range->slice->rows.items[sample.row],
			has_fields ? (uint32_t)(range->first_fields + i) : 0
		};
	}
	if (has_fields && range->count)
		memcpy(&profile->fields.items[range->first_fields],
		       &aggregator->fields.items[range->first],
		       range->count * sizeof(struct profile_fields));
	for (size_t i = 0; profile->detail & DETAIL_BRANCH_STACKS && i < range->count; i++)
		EACH_BRANCH_END(end, profile->fields.items[range->first_fields + i].branches)
	end->frame =
		range->slice->namer->frames.items[range->slice->locations.items[end->frame]].frame;
}

/* They go in by the order of the file, which then breaks ties in time. */
static void add_samples(struct workers *workers)
{
	struct profile *profile = workers->namer.profile;
	AUTO_VECTOR sample_ranges ranges = { 0 };

	EACH_SLICE(slice, workers) {
		size_t first = 0;

		VECTOR_EACH(job, &slice->aggregator->jobs) {
			VECTOR_PUSH(&ranges,
				    { job->number, slice, first, job->samples_end - first });
			first = job->samples_end;
		}
		arena_adopt(&profile->payloads, &slice->aggregator->payloads);
	}
	VECTOR_SORT_BY_KEY(&ranges);

	size_t samples = profile->samples.count, fields = profile->fields.count;

	VECTOR_EACH(range, &ranges) {
		range->first_in_profile = samples;
		range->first_fields = fields;
		samples += range->count;
		fields += profile->detail & DETAIL_FIELDS ? range->count : 0;
	}
	VECTOR_EXTEND(&profile->samples, samples - profile->samples.count);
	VECTOR_EXTEND(&profile->fields, fields - profile->fields.count);
	parallel_for(workers->namer.jobs, ranges.count, copy_samples, &ranges);
}

/* The pages of large binaries would otherwise add to the peak of memory, which comes next. */
static void close_files_and_measure(void *context, size_t index, UNUSED unsigned worker)
{
	const struct workers *workers = context;

	if (index)
		for_each_slice(workers, worker_slice_measure);
	else if (workers->closes_files && workers->history->binaries.symbolizer)
		symbolizer_close_files(workers->history->binaries.symbolizer);
}

void workers_merge(struct workers *workers)
{
	for (size_t i = 0; i < workers->namer.jobs; i++) {
		workers->slices[i].aggregator = workers->aggregators[i];
		workers->slices[i].namer = &workers->namer;
	}
	add_small_tables(workers);
	for_each_slice(workers, worker_slice_list_locations);
	EACH_SLICE(slice, workers)
		worker_slice_ask_names(slice, &workers->namer);
	namer_resolve(&workers->namer);
	parallel_for(workers->namer.jobs, 2, close_files_and_measure, workers);
	add_totals(workers);
	lay_out_slices(workers);
	for_each_slice(workers, worker_slice_fill);
	add_samples(workers);
	EACH_SLICE(slice, workers) {
		if (slice->aggregator->rules->lists_samples) {
			aggregator_forget_samples(slice->aggregator);
		} else {
			aggregator_destroy(TAKE(workers->aggregators[slice - workers->slices]));
			worker_slice_free(slice);
		}
	}
	VECTOR_SORT_BY_KEY(&workers->namer.profile->samples);
}
