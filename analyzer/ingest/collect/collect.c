#include "analyzer/ingest/collect/collect.h"

#include "analyzer/ingest/collect/description.h"
#include "analyzer/ingest/collect/dispatcher.h"
#include "analyzer/ingest/collect/gaps.h"
#include "analyzer/ingest/collect/pass_feed.h"
#include "analyzer/ingest/collect/prescan.h"
#include "analyzer/ingest/collect/sample_stream.h"
#include "analyzer/ingest/collect/stitch.h"
#include "analyzer/ingest/health/health.h"
#include "analyzer/ingest/passes/spans.h"
#include "analyzer/ingest/passes/waiting.h"
#include "base/parallel.h"

enum {
	BYTES_IN_WINDOW = 16 << 20,	/* of records between calls of a sink */
	BYTES_IN_PASS_WINDOW = 4 << 20, /* a pass is quicker over less, which stays in the cache */
};

struct collector {
	const struct load_request *request;
	struct recording *recording;
	struct profile *profile;
	struct counting_rules rules;
	struct history history;
	struct dispatcher dispatcher;
	struct prescanner prescanner;
	struct workers workers;
	struct gap_filler *gap_filler;
	struct sample_stream stream;
	struct pass pass; /* its kind is NULL if there is none */
	struct pass_feed feed;
	time_ranges times;
};

static void collector_free(struct collector *collector)
{
	workers_free(&collector->workers);
	attribute_plan_destroy(collector->workers.attributes);
	dispatcher_free(&collector->dispatcher);
	prescanner_free(&collector->prescanner);
	collector->recording->symbolizer = TAKE(collector->history.binaries.symbolizer);
	history_free(&collector->history);
	gap_filler_destroy(collector->gap_filler);
	pass_feed_free(&collector->feed);
	pass_free(&collector->pass);
	vector_free(&collector->times);
}

/* Learns what only the whole recording can tell. `span` gets the times of its samples. */
static struct error *prescan(struct collector *collector, struct perf_tally *span)
{
	AUTO(perf_facts_free) struct perf_facts facts = { 0 };

	TRY(dispatcher_prescan(&collector->dispatcher, &facts));
	*span = (struct perf_tally){ .first_time = facts.tally.first_time,
				     .last_time = facts.tally.last_time };
	if (!collector->dispatcher.batches_read)
		adopt_scales(&collector->recording->facts.header, &facts.header);
	return NULL;
}

static struct error *choose_times(struct collector *collector)
{
	const struct selection *selection = collector->request->selection;
	const struct perf_header *header = &collector->recording->facts.header;
	struct perf_tally span = { .first_time = header->first_time,
				   .last_time = header->last_time };
	bool needs_span = false;

	VECTOR_EACH(range, &selection->times)
		needs_span |= range->relative && !span.last_time;
	if (needs_span && !perf_reader_files(collector->dispatcher.reader)->input.seekable)
		return error_new(
			"--time in percent needs the recording's length, which a pipe does not"
			" give; use seconds, or save it to a file");
	if (needs_span || may_need_scales(header))
		TRY(prescan(collector, &span));
	collector->times = time_ranges_absolute(&selection->times, span.first_time, span.last_time);
	return NULL;
}

/* A filter on something that was not recorded would pass for "nothing happened there". */
static struct error *check_selection(const struct collector *collector)
{
	const struct selection *selection = collector->request->selection;
	const struct perf_header *header = &collector->recording->facts.header;

	if (!header->events.count)
		return error_new("the stream ends before it has described any event");
	if (selection->cpus.count && !records_field(header, SAMPLE_CPU))
		return error_new(
			"--cpu needs CPU numbers, which it lacks; record with --sample-cpu");
	if (selection->times.count && !records_field(header, SAMPLE_TIME))
		return error_new(
			"--time needs sample times, which it lacks; record with --timestamp");
	return NULL;
}

static struct error *run(struct collector *collector, uint64_t most_bytes)
{
	TRY(dispatcher_run(&collector->dispatcher, &collector->rules,
			   collector->workers.aggregators, most_bytes));

	const struct load_request *request = collector->request;
	unsigned recorded = recorded_by_any(&collector->recording->facts.header);
	unsigned needless = request->needless_detail ? request->needless_detail(recorded) : 0;

	/* Only now are a pipe's events known. Write once, since a sink may be reading later. */
	if (collector->profile->detail & needless)
		collector->profile->detail &= ~needless;
	return check_selection(collector);
}

static void count_deferred(void *context, size_t worker, UNUSED size_t end)
{
	struct aggregator **aggregators = context;

	if (aggregators[worker])
		aggregator_count_deferred(aggregators[worker]);
}

static struct error *count_all(struct collector *collector)
{
	if (counts_only_sums(&collector->rules) && collector->history.binaries.context.prescan.run)
		prescanner_follow(&collector->prescanner);
	TRY(run(collector, UINT64_MAX));
	collector->prescanner.has_ended = true;
	parallel_ranges(collector->request->jobs, 1, count_deferred,
			collector->workers.aggregators);
	return NULL;
}

struct next_window {
	struct collector *collector;
	struct error *error;
};

static void read_window(void *context)
{
	struct next_window *next = context;

	next->error = run(next->collector,
			  next->collector->pass.kind ? BYTES_IN_PASS_WINDOW : BYTES_IN_WINDOW);
}

static void tell_times(struct collector *collector, const struct perf_tally *tally)
{
	if (collector->history.binaries.symbolizer)
		symbolizer_set_times(collector->history.binaries.symbolizer, tally->first_time,
				     tally->last_time);
}

/* A binary is judged by when the samples were taken, which not every header says. */
static struct error *learn_times_early(struct collector *collector)
{
	struct perf_tally span;

	if (collector->recording->facts.header.last_time ||
	    !perf_reader_files(collector->dispatcher.reader)->input.seekable)
		return NULL;
	TRY(prescan(collector, &span));
	tell_times(collector, &span);
	return NULL;
}

static void merge(struct collector *collector)
{
	if (!collector->request->keeps_recorded_chains)
		fill_gaps(&collector->gap_filler, collector->workers.aggregators,
			  collector->request->jobs, &collector->history.binaries);
	if (!collector->rules.lists_samples) {
		gap_filler_destroy(TAKE(collector->gap_filler));
		collector->workers.closes_files = !collector->request->keep_recordings;
	}
	if (collector->pass.kind)
		pass_feed_merge(&collector->feed);
	else
		workers_merge(&collector->workers);
}

static bool offer(struct collector *collector, uint64_t until, const struct meanwhile *meanwhile)
{
	if (collector->pass.kind)
		return pass_take_window(&collector->pass, until, meanwhile);
	return offer_window(&collector->stream, until, meanwhile);
}

static struct error *stream_windows(struct collector *collector)
{
	struct next_window next = { collector };
	uint64_t offered = 0;

	read_window(&next);
	if (!next.error && !collector->dispatcher.has_ended)
		next.error = learn_times_early(collector);
	while (!next.error && !collector->dispatcher.has_ended) {
		uint64_t until = dispatcher_dispatched_until(&collector->dispatcher);

		if (until == offered && until != UINT64_MAX) {
			read_window(&next);
			continue;
		}
		offered = until;
		merge(collector);
		if (!offer(collector, until, &(struct meanwhile){ read_window, &next }))
			break;
	}
	return next.error;
}

static thread_id thread_at(void *context, int32_t pid, int32_t tid, uint64_t time)
{
	struct collector *collector = context;
	struct instant when = { time, UINT64_MAX };

	return workers_thread(&collector->workers,
			      history_ask(&collector->history, pid, tid, when).view.thread);
}

/* Puts a pass between the stream of samples and `sink`, which may be NULL. */
static struct error *start_pass(struct collector *collector, const struct pass_kind *kind,
				const struct sample_sink *sink)
{
	const struct perf_header *header = &collector->recording->facts.header;

	collector->pass = (struct pass){
		kind, collector->request, header, &collector->times, { thread_at, collector },
		sink, collector->profile
	};
	pass_start(&collector->pass);
	collector->feed = (struct pass_feed){ &collector->workers, &collector->pass };
	pass_feed_start(&collector->feed);
	collector->dispatcher.consumer =
		(struct batch_consumer){ pass_feed_see_batch, pass_feed_take_job,
					 &collector->feed };
	/* A file has told of its events, so those that the pass does not want can go at once. */
	if (!header->is_pipe && header->tracepoints.count && !collector->request->stitch)
		pass_feed_merge(&collector->feed);
	return loss_finder_search(&collector->pass.loss_finder, collector->dispatcher.reader,
				  collector->dispatcher.path, header);
}

static unsigned detail_for(const struct load_request *request)
{
	unsigned unneeded = request->spans.without_stacks ? DETAIL_STACKS : 0;

	return request->detail | (request->stitch ? DETAIL_THREADS : 0) |
	       (request->timing == TIMING_AS_RECORDED ? 0 : PASS_DETAIL & ~unneeded);
}

static struct error *collect(struct collector *collector, const struct sample_sink *sink)
{
	const struct load_request *request = collector->request;
	struct recording *recording = collector->recording;
	struct profile *profile = collector->profile;
	bool has_pass = request->timing != TIMING_AS_RECORDED;

	collector->history.binaries.context.written =
		perf_reader_files(collector->dispatcher.reader)->written;
	collector->prescanner =
		(struct prescanner){ collector->dispatcher.reader, collector->dispatcher.path };
	collector->history.binaries.context.prescan = prescan_of(&collector->prescanner);
	TRY(choose_times(collector));
	/* A pass selects for itself, since a wait may begin outside the times and end in them. */
	if (has_pass) {
		TRY(start_pass(collector,
			       request->pass
				       ?: request->timing == TIMING_SPANS ? &span_pass
									  : &waiting_pass,
			       sink));
	} else {
		collector->rules.times = collector->times;
		collector->rules.cpus = request->selection->cpus;
	}
	collector->rules.stitches = request->stitch;
	collector->rules.lists_samples = (sink || has_pass) && !request->stitch;
	collector->workers.notes_ends = collector->rules.detail & DETAIL_STACKS &&
					(has_pass || !collector->rules.lists_samples);
	collector->dispatcher.goes_by_time = collector->rules.lists_samples && !has_pass;
	recording->is_streamed = sink && collector->rules.lists_samples;
	TRY(collector->rules.lists_samples ? stream_windows(collector) : count_all(collector));
	tell_times(collector, &recording->facts.tally);
	/* Its buffers are better used for the names. */
	dispatcher_free(&collector->dispatcher);
	if (request->stitch)
		stitch_aggregators(collector->workers.aggregators, request->jobs);
	merge(collector);
	describe_origin(profile, &recording->facts);
	if (has_pass || recording->is_streamed)
		offer(collector, UINT64_MAX, NULL);
	if (has_pass)
		TRY(pass_finish(&collector->pass));
	/* Health is that of the selected samples, and the selection may test labels. */
	label_rows(profile, request->labels, request->given_path);
	assess_health(recording, profile, request->selection, has_pass, !request->needs_no_roots);
	if (sink && !has_pass && !recording->is_streamed)
		offer(collector, UINT64_MAX, NULL);
	describe_detail(profile, &recording->facts.header);
	return attribute_plan_take_error(collector->workers.attributes);
}

struct error *collect_recording(const struct load_request *request, const char *path,
				struct input *input, const struct sample_sink *sink,
				struct recording *recording, struct profile *profile)
{
	unsigned detail = detail_for(request);
	AUTO(collector_free)
	struct collector collector = { request, recording, profile, .rules = { detail } };

	profile_init(profile, detail);
	recording->name = input->name;
	collector.history = (struct history){
		.merges_by_name = !(detail & DETAIL_THREADS),
		.keeps_data = request_names_attribute(request, "dso_daddr") ||
			      request_names_attribute(request, "shared_daddr"),
		.binaries = { &recording->facts.header,
			      request->symbols,
			      { strcmp(path, "-") ? path : NULL, .preloads = request->jobs > 1,
				.preloaded_detail = request->needless_detail
							    ? 0
							    : resolve_detail_for(detail) } },
	};
	collector.rules.history = &collector.history;
	collector.dispatcher = (struct dispatcher){ path, request, .history = &collector.history };
	collector.workers = workers_for(profile, recording, &collector.history, request->jobs);
	collector.workers.attributes = attribute_plan_create(request, recording);
	if (attribute_plan_collects(collector.workers.attributes))
		collector.rules.attributes = collector.dispatcher.attributes =
			collector.workers.attributes;
	collector.stream = (struct sample_stream){ &collector.workers,
						   sink ? *sink : (struct sample_sink){ 0 } };

	bool trims =
		!(detail & (DETAIL_STACKS | DETAIL_FIELDS | DETAIL_BRANCHES | DETAIL_LATENCIES)) &&
		!attribute_plan_needs_whole_samples(collector.workers.attributes);

	TRY(perf_reader_open(path, input, trims ? READ_FIXED_FIELDS : READ_SAMPLES, request->jobs,
			     &recording->facts, &collector.dispatcher.reader));
	return collect(&collector, sink);
}
