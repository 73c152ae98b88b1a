#include "analyzer/ingest/health/health.h"

#include <inttypes.h>

#include "analyzer/ingest/health/assessment.h"
#include "query/events.h"
#include "query/fields.h"
#include "query/view.h"

#define SEE_RECORDS "perfmill dump  # shows each record that is left"

void add_finding(const struct assessment *assessment, struct finding finding, const char *format,
		 ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

	profile_add_problem(assessment->profile, finding.kind, text, finding.remedy,
			    MIN(finding.share, 1), finding.misleading);
	if (finding.is_by_cost) {
		VECTOR_LAST(&assessment->profile->problems).event = assessment->event;
		VECTOR_LAST(&assessment->profile->problems).is_of_selection =
			assessment->is_filtered;
	}
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static double share_of_records(const struct assessment *assessment, uint64_t count)
{
	return (double)count / (double)MAX(assessment->recording->facts.tally.sample_records, 1);
}

static void assess_bad_samples(const struct assessment *assessment, const char *kind,
			       struct bad_samples bad, const char *fault)
{
	struct finding finding = { kind, SEE_RECORDS, share_of_records(assessment, bad.count),
				   true };

	if (bad.count)
		add_finding(assessment, finding,
			    "%s: skipped %" PRIu64 " sample%s %s, the first at byte %" PRIu64,
			    assessment->recording->name, bad.count, plural(bad.count), fault,
			    bad.first_offset);
}

static void assess_damage(const struct assessment *assessment)
{
	const struct recording *recording = assessment->recording;
	AUTO_FREE char *damage = damage_describe(&recording->facts.damage);
	uint64_t strays = recording->facts.tally.of_no_event;
	struct finding of_strays = { "skipped-samples", SEE_RECORDS,
				     share_of_records(assessment, strays), true };
	struct finding of_damage = {
		"damage",
		recording->facts.damage.is_unfinished
			? "kill -INT PID  # next time, so that perf finishes its file"
			: SEE_RECORDS,
		.misleading = true,
	};

	if (damage)
		add_finding(assessment, of_damage, "%s is damaged: %s", recording->name, damage);
	assess_bad_samples(assessment, "skipped-chains", recording->bad_chains,
			   "with a call chain longer than its record");
	assess_bad_samples(assessment, "skipped-samples", recording->short_samples,
			   "with fields that overrun its record");
	if (strays)
		add_finding(assessment, of_strays,
			    "%s: skipped %" PRIu64 " sample%s with an id that no event has",
			    recording->name, strays, plural(strays));
}

/* Without ids in the samples, all of them go to the first event. */
static void assess_ids(const struct assessment *assessment)
{
	const struct perf_header *header = &assessment->recording->facts.header;
	struct finding finding = { "mixed-events", "perf record --sample-identifier", 1, true };
	size_t sampling = 0;

	VECTOR_EACH(event, &header->events)
		sampling += !perf_event_is_dummy(*event) && !(*event)->at.id &&
			    !((*event)->sample_type & SAMPLE_READ);
	if (sampling > 1 && assessment->samples)
		add_finding(
			assessment, finding,
			"the samples do not say which event they are of, and all count as the first");
}

static void assess_losses(const struct assessment *assessment)
{
	const struct perf_tally *tally = &assessment->recording->facts.tally;
	uint64_t lost = perf_tally_lost(tally);
	bool in_hardware = tally->lost_samples > lost / 2;
	double share = (double)lost / MAX((double)lost + (double)tally->sample_records, 1);
	struct finding finding = {
		"lost-samples",
		in_hardware ? "perf record -F 999  # or another lower rate, or fewer precise events"
			    : LARGER_BUFFER_REMEDY,
		share,
		share >= MISLEADING_LOSS,
	};

	if (lost)
		add_finding(assessment, finding, "samples were lost %s",
			    in_hardware ? "by the hardware" : "because perf's buffer was full");
}

/* How much a throttle hides is not recorded: it lasts for the rest of a tick. */
static void assess_throttling(const struct assessment *assessment)
{
	enum {
		FEW = 10
	};
	uint64_t throttles = assessment->recording->facts.tally.throttles;
	struct finding finding = {
		"throttling",
		"perf record -F 999  # or another rate below kernel.perf_event_max_sample_rate",
		.misleading =
			throttles > FEW && share_of_records(assessment, throttles) >= NOTABLE_SHARE,
	};

	if (throttles)
		add_finding(
			assessment, finding,
			"the kernel throttled sampling, so busy stretches have too few samples");
}

static void assess_periods(const struct assessment *assessment, const struct perf_event *event)
{
	AUTO_FREE char *name = perf_event_name(event);
	struct multiplexing times = event->multiplexing;
	double share = times.missed / MAX(times.missed + times.counted, 1);
	struct finding of_turns = {
		times.is_unscaled ? "unscaled-multiplexing" : "multiplexing",
		"perf record -e ...  # with fewer hardware events at once",
		share,
		share >= (times.is_unscaled ? MISLEADING_LOSS : MISLEADING_SHARE),
	};
	struct finding of_periods = { "no-periods", "perf record  # without --no-period",
				      .misleading = true };

	if (times.missed > 0)
		add_finding(assessment, of_turns,
			    "%s had to wait for a counter part of the time (multiplexing), so %s",
			    name,
			    times.is_unscaled ? "its counts are too low"
					      : "its counts are scaled up and are estimates");
	if (perf_event_lacks_periods(event))
		add_finding(
			assessment, of_periods,
			"the samples of %s have no periods, so its costs are numbers of samples,"
			" not of events",
			name);
}

static void assess_unread_records(const struct assessment *assessment)
{
	const struct perf_tally *tally = &assessment->recording->facts.tally;
	struct finding of_trace = {
		"hardware-trace",
		"perf inject --itrace=i100usg --strip -i perf.data -o samples.data",
		.misleading = true
	};
	struct finding of_types = { "unknown-records", "perfmill dump  # shows them" };

	if (tally->trace_bytes)
		add_finding(assessment, of_trace,
			    "the recording holds a hardware trace, which perfmill does not decode");
	if (tally->unknown_types.count)
		add_finding(assessment, of_types,
			    "records of unknown types, perhaps from a newer perf, were skipped");
}

static bool is_selected(const struct profile *profile, const name_list *wanted,
			const struct profile_event *event)
{
	VECTOR_EACH(name, wanted)
		if (event_is_meant(profile, profile_text(profile, event->name), *name))
			return true;
	return !wanted->count;
}

struct event_sum {
	uint64_t name, samples, period;
};

/* By event: how many samples the filters leave, if it has the field to weigh or group by. */
static uint64_t *samples_left(const struct profile *selected, const struct selection *selection)
{
	char *names[] = { (char *)selection->weight.name, (char *)selection->group_by.name };
	AUTO_FREE bool *is_asked_about = events_asked_about(
		selected, &(name_list){ .items = names, .count = COUNT_OF(names) }, true);
	uint64_t *samples = xcalloc(selected->events.count, sizeof(*samples));

	VECTOR_EACH(row, &selected->rows)
		samples[row->event] += is_asked_about[row->event] ? row->cost.samples : 0;
	return samples;
}

/* The events of a hybrid CPU's several types of core are one kind, and are shown together. */
static void choose_event(struct assessment *assessment, const struct profile *selected,
			 const struct selection *selection)
{
	struct profile *profile = assessment->profile;
	AUTO_FREE uint64_t *samples = samples_left(selected, selection);
	AUTO_SET SET(struct event_sum) kinds = { 0 };
	AUTO_FREE string_id *kind_of = xcalloc(profile->events.count, sizeof(*kind_of));
	uint64_t most_samples = 0;

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		AUTO_FREE char *name = event_kind(profile_text(profile, event->name));

		if (!event->whole.period || !is_selected(profile, &selection->events, event))
			continue;
		kind_of[i] = profile_add_string(profile, name);

		struct event_sum *kind =
			SET_ENTRY(&kinds, &(struct event_sum){ kind_of[i] }, samples);

		kind->samples += samples[i];
		kind->period = saturating_add(kind->period, event->whole.period);
		if (kind->samples > most_samples) {
			most_samples = kind->samples;
			assessment->event = kind_of[i];
			assessment->whole_cost = kind->period;
		}
	}
	for (size_t i = 0; i < profile->events.count; i++)
		assessment->is_shown[i] = kind_of[i] == assessment->event;
}

/* Only the filters. Reshaping would hide how stacks end, and events are chosen apart. */
static struct selection filters_of(const struct selection *selection)
{
	return (struct selection){
		.comms = selection->comms,
		.pids = selection->pids,
		.tids = selection->tids,
		.dsos = selection->dsos,
		.symbols = selection->symbols,
		.levels = selection->levels,
		.conditions = selection->conditions,
		.focus = selection->focus.count ? selection->focus : selection->root,
		.ignore = selection->ignore,
	};
}

static void narrow_whole(struct assessment *assessment)
{
	assessment->is_filtered = true;
	assessment->samples = 0;
	assessment->whole_cost = 0;
	VECTOR_EACH(row, &assessment->selected->rows) {
		assessment->samples += row->cost.samples;
		assessment->whole_cost +=
			shown_cost(assessment, row->event, row->cost.samples, row->cost.period);
	}
}

void assess_health(struct recording *recording, struct profile *profile,
		   const struct selection *selection, bool is_reweighed, bool judges_stacks)
{
	AUTO_FREE bool *is_shown = xcalloc(profile->events.count, sizeof(*is_shown));
	struct assessment assessment = { recording, profile, profile, .is_reweighed = is_reweighed,
					 .is_shown = is_shown };
	struct selection filters = filters_of(selection);
	AUTO_VIEW struct view view = { profile, &filters };

	VECTOR_EACH(event, &profile->events)
		assessment.samples += event->whole.samples;
	assessment.whole_cost = assessment.samples;
	/* A listing of single samples has no table to agree with, and has let go of its rows. */
	if (!recording->is_streamed) {
		view_update(&view);
		choose_event(&assessment, &view.profile, selection);
		if (view.profile.rows.count < profile->rows.count) {
			assessment.selected = &view.profile;
			narrow_whole(&assessment);
		}
	}
	assess_damage(&assessment);
	assess_ids(&assessment);
	assess_losses(&assessment);
	assess_throttling(&assessment);
	VECTOR_EACH(event, &recording->facts.header.events)
		assess_periods(&assessment, *event);
	assess_unread_records(&assessment);
	assess_names(&assessment);
	if (judges_stacks)
		assess_stacks(&assessment);
	vector_free(&recording->row_ends);
	vector_free(&recording->stack_ends);
	vector_free(&recording->forests);
}
