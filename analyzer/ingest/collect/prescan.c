#include "analyzer/ingest/collect/prescan.h"

#include <stdatomic.h>

#include "base/parallel.h"

/*
 * A large recording repeats itself, so only some of its call chains are looked at. On Node, one in
 * 16 left about 1% more of the samples in doubt than all did.
 */
enum {
	BYTES_READ_IN_FULL = 6 << 20,
	LEAST_COMPRESSION = 6, /* by which zstd usually shrinks call chains */
	WIDEST_STRIDE = 16,
	/* At that stride, a process that is sampled very often gives one chain in this many
	 * nanoseconds. */
	SHORTEST_INTERVAL = 4000000,
	PREFETCHED_BYTES = 2048,
	EXCERPT_SIZE = 4096,
	EXCERPTED_PARTS = 8 /* of a file; threads read them at once */
};

static void scan_free(struct scan *scan)
{
	set_free(&scan->result.sightings);
	vector_free(&scan->result.samples);
}

void prescanner_free(struct prescanner *prescanner)
{
	scan_free(&prescanner->along);
}

static void add_sighting(struct scan *scan, struct address_sighting seen)
{
	struct address_sighting *known = SET_ENTRY(&scan->result.sightings, &seen, first);

	known->first = MIN(known->first, seen.first);
	known->last = MAX(known->last, seen.last);
}

static struct address_sighting sighting_in(const struct perf_sample *sample, uint64_t address)
{
	return (struct address_sighting){ (uint32_t)sample->pid, address, sample->time,
					  sample->time };
}

static void add_chain(struct scan *scan, const struct perf_sample *sample, struct words chain,
		      bool swapped)
{
	bool is_user = false, is_return = false;

	for (size_t i = 0; i < chain.count; i++) {
		uint64_t address = word_at(chain, i, swapped);

		if (address >= CHAIN_LOWEST_MARKER) {
			is_user = address == CHAIN_USER;
			is_return = false;
		} else if (is_user) {
			add_sighting(scan, sighting_in(sample, address - is_return));
			is_return = true;
		}
	}
}

static bool comes_too_soon(struct scan *scan, const struct perf_sample *sample)
{
	if (scan->stride == WIDEST_STRIDE && sample->pid == scan->last_pid &&
	    sample->time - scan->last_time < SHORTEST_INTERVAL)
		return true;
	scan->last_pid = sample->pid;
	scan->last_time = sample->time;
	return false;
}

static void add_run(struct scan *scan, struct sample_run run)
{
	struct perf_sample sample;
	struct perf_sample_extras extras;

	/* Records are found one from another, so each step would otherwise wait for memory. */
	for (const uint8_t *fetched = run.record; run.count; sample_run_advance(&run)) {
		for (fetched = MAX(fetched, run.record);
		     !run.is_inflated && fetched < run.record + PREFETCHED_BYTES; fetched += 64)
			__builtin_prefetch(fetched);

		bool has_chain = run.event->sample_type & SAMPLE_CALLCHAIN &&
				 !(run.event->sample_type & SAMPLE_STACK_USER);

		if ((has_chain && !scan->reads_excerpts && scan->chains++ % scan->stride) ||
		    !sample_is_usable(perf_parse_sample(run.record, run.event, &sample, &extras)) ||
		    !sample.time || sample.time >= TIME_FIRST_FAKE ||
		    (has_chain && comes_too_soon(scan, &sample)))
			continue;
		if (sample.mode == MODE_USER)
			add_sighting(scan, sighting_in(&sample, sample.ip));
		if (sample.mode == MODE_USER && (has_chain || !(scan->leaves++ % scan->stride)))
			VECTOR_PUSH(&scan->result.samples, sighting_in(&sample, sample.ip));
		add_chain(scan, &sample,
			  run.detached && run.detached->addresses.count ? run.detached->addresses
									: sample.chain,
			  run.event->swapped);
	}
}

/* A copy of a stack holds stale records, which would pass for an excerpt's first. */
static bool can_read_excerpts(const struct perf_files *files, const struct perf_header *header)
{
	bool has_chains = false;

	VECTOR_EACH(event, &header->events)
		has_chains |= (*event)->sample_type & SAMPLE_CALLCHAIN;
	return has_chains && files->files.count == 1 && !header->is_pipe &&
	       !header->is_compressed && !header->largest_stack_copy;
}

struct excerpts {
	struct perf_reader *reader;
	struct scan parts[EXCERPTED_PARTS];
	atomic_bool has_detached_chains; /* only a whole reading joins those up */
};

static void scan_part(void *context, size_t part, UNUSED size_t end)
{
	struct excerpts *excerpts = context;
	struct record_span records = perf_reader_files(excerpts->reader)->files.items[0].records;
	const uint64_t step = (uint64_t)EXCERPT_SIZE * WIDEST_STRIDE;
	const uint64_t size = roundup(howmany(records.end - records.start, EXCERPTED_PARTS), step);
	struct scan scan = { .stride = WIDEST_STRIDE, .reads_excerpts = true };

	for (uint64_t at = records.start + part * size;
	     at < MIN(records.start + (part + 1) * size, records.end); at += step) {
		struct perf_batch *batch = perf_reader_excerpt(excerpts->reader, at, EXCERPT_SIZE);

		VECTOR_EACH(run, &batch->runs) {
			if (run->awaits_chain)
				excerpts->has_detached_chains = true;
			add_run(&scan, *run);
		}
		perf_reader_release(excerpts->reader, batch);
	}
	excerpts->parts[part] = scan;
}

/* Returns false if excerpts do not serve. */
static bool scan_excerpts(struct scan *scan, struct perf_reader *reader)
{
	struct excerpts excerpts = { reader };

	parallel_ranges(EXCERPTED_PARTS, 1, scan_part, &excerpts);
	for (size_t i = 0; i < EXCERPTED_PARTS && !excerpts.has_detached_chains; i++) {
		VECTOR_EACH(seen, &excerpts.parts[i].result.sightings)
			add_sighting(scan, *seen);
		VECTOR_EACH(sample, &excerpts.parts[i].result.samples)
			VECTOR_PUSH(&scan->result.samples, *sample);
	}
	for (size_t i = 0; i < EXCERPTED_PARTS; i++)
		scan_free(&excerpts.parts[i]);
	return !excerpts.has_detached_chains;
}

static uint64_t stride_for(const struct perf_reader *reader, bool is_compressed)
{
	uint64_t bytes =
		perf_reader_files(reader)->total_bytes * (is_compressed ? LEAST_COMPRESSION : 1);

	return MIN(bytes / BYTES_READ_IN_FULL + 1, WIDEST_STRIDE);
}

/* Returns true if excerpts have done all the work. */
static bool start_scan(struct scan *scan, struct perf_reader *reader,
		       const struct perf_header *header)
{
	scan->stride = stride_for(reader, header->is_compressed);
	return scan->stride == WIDEST_STRIDE &&
	       can_read_excerpts(perf_reader_files(reader), header) && scan_excerpts(scan, reader);
}

static bool scan_batch(void *context, struct perf_reader *reader, const struct perf_batch *batch)
{
	struct scan *scan = context;

	/* Only the first samples show whether the recording is compressed. */
	if (!scan->stride && batch->runs.count && start_scan(scan, reader, batch->header))
		return false;
	VECTOR_EACH(run, &batch->runs)
		add_run(scan, *run);
	return true;
}

static void run_prescan(void *context, struct prescan_result *result)
{
	struct prescanner *prescanner = context;
	struct scan scan = { 0 };

	if (prescanner->has_ended && prescanner->along.stride && !prescanner->has_missed_samples) {
		scan = prescanner->along;
		prescanner->along = (struct scan){ 0 };
	} else {
		AUTO(perf_facts_free) struct perf_facts facts = { 0 };

		/* The main reading meets the same error, and reports it. */
		error_free(perf_reader_read_again(prescanner->reader, prescanner->path,
						  READ_SAMPLES, &facts, scan_batch, &scan));
	}
	*result = scan.result;
}

struct prescan prescan_of(struct prescanner *prescanner)
{
	return perf_reader_files(prescanner->reader)->input.seekable
		       ? (struct prescan){ run_prescan, prescanner }
		       : (struct prescan){ 0 };
}

/* Samples without chains are quick to inflate again, and too many to note in vain. */
static void see_run(void *context, const struct sample_run *run)
{
	struct prescanner *prescanner = context;

	prescanner->has_missed_samples |= !run->is_inflated || run->is_trimmed ||
					  run->awaits_chain ||
					  !(run->event->sample_type & SAMPLE_CALLCHAIN);
	if (prescanner->has_missed_samples)
		return;
	if (!prescanner->along.stride)
		prescanner->along.stride = stride_for(prescanner->reader, true);
	add_run(&prescanner->along, *run);
}

void prescanner_follow(struct prescanner *prescanner)
{
	perf_reader_watch(prescanner->reader, see_run, prescanner);
}
