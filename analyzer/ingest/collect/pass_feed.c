#include "analyzer/ingest/collect/pass_feed.h"

#include "base/sort.h"

struct feed_worker {
	struct repeat_finder *finder;
	VECTOR(struct sample_list) lists; /* of this window */
};

void pass_feed_start(struct pass_feed *feed)
{
	feed->by_worker = xcalloc(feed->workers->namer.jobs, sizeof(*feed->by_worker));
}

void pass_feed_free(struct pass_feed *feed)
{
	for (size_t i = 0; feed->by_worker && i < feed->workers->namer.jobs; i++) {
		repeat_finder_destroy(feed->by_worker[i].finder);
		VECTOR_EACH(list, &feed->by_worker[i].lists)
			sample_list_free(list);
		vector_free(&feed->by_worker[i].lists);
	}
	free(feed->by_worker);
	vector_free(&feed->needs);
	vector_free(&feed->kept_stacks);
}

void pass_feed_see_batch(void *context, const struct perf_batch *batch)
{
	pass_see_batch(((struct pass_feed *)context)->pass, batch);
}

void pass_feed_take_job(void *context, const struct job *job, unsigned worker)
{
	struct pass_feed *feed = context;
	struct feed_worker *own = &feed->by_worker[worker];

	own->finder = own->finder ?: repeat_finder_create(&feed->needs);
	VECTOR_PUSH(&own->lists,
		    list_repeats(own->finder, feed->workers->aggregators[worker], job));
}

/* Replaces the stacks from `first` on, which were appended, by ones that are looked up. */
static void keep_stacks(struct pass_feed *feed, size_t first)
{
	struct profile *profile = feed->workers->namer.profile;
	size_t count = profile->stacks.count - first;
	AUTO_FREE struct profile_stack *appended =
		xmemdup(profile->stacks.items + first, count * sizeof(*appended));

	profile->stacks.count = first;
	feed->workers->namer.recording->forests.count = 0;
	feed->kept_stacks.count = 0;

	stack_id *kept = VECTOR_EXTEND(&feed->kept_stacks, count);

	for (size_t i = 0; i < count; i++)
		kept[i] = profile_add_stack(
			profile, appended[i].caller ? kept[appended[i].caller - first] : 0,
			appended[i].frame);
}

static void merge_distinct_samples(struct pass_feed *feed)
{
	struct profile *profile = feed->workers->namer.profile;
	struct recording *recording = feed->workers->namer.recording;
	size_t first_stack = profile->stacks.count;

	workers_merge(feed->workers);
	keep_stacks(feed, first_stack);
	for (size_t i = 0; i < profile->rows.count; i++)
		profile->rows.items[i].stack =
			feed->kept_stacks.items[profile->rows.items[i].stack - first_stack];
	recording_note_ends_by_stack(recording, profile);
}

/* The profile's samples are in time order, but their fields are in that of the lists. */
static void queue_lists(struct pass_feed *feed)
{
	const struct profile *profile = feed->workers->namer.profile;
	struct sample_queue *queue = &feed->pass->samples;
	AUTO_VECTOR VECTOR(struct sample_list) lists = { 0 };
	AUTO_FREE uint32_t *rows = xcalloc(profile->samples.count, sizeof(*rows));
	size_t next = 0;

	VECTOR_EACH(sample, &profile->samples)
		rows[sample->fields] = sample->row;
	for (size_t i = 0; i < feed->workers->namer.jobs; i++) {
		VECTOR_EACH(list, &feed->by_worker[i].lists)
			VECTOR_PUSH(&lists, *list);
		feed->by_worker[i].lists.count = 0;
	}
	VECTOR_SORT_BY_KEY(&lists);
	VECTOR_EACH(list, &lists) {
		VECTOR_EACH(sample, &list->samples) {
			const struct profile_row *row = &profile->rows.items[rows[next++]];

			sample->row = (struct pass_row){ row->event, row->thread, row->stack,
							 row->attributes };
		}
		if (list->occurrences.count)
			VECTOR_PUSH(&queue->lists, *list);
		else
			sample_list_free(list);
	}
	VECTOR_SORT_BY_KEY(&queue->lists);
}

void pass_feed_merge(struct pass_feed *feed)
{
	const struct pass *pass = feed->pass;

	merge_distinct_samples(feed);
	queue_lists(feed);
	profile_clear_rows(feed->workers->namer.profile);
	pass_plan(feed->pass);
	feed->needs.count = 0;
	/* An event that only tracks tasks is not in the profile unless it has samples. */
	VECTOR_EACH(event, &feed->workers->events)
		VECTOR_PUSH(&feed->needs, *event >= pass->events.count ? UINT16_MAX
					  : pass->events.items[*event].is_wanted
						  ? pass->events.items[*event].payload_size
						  : EVENT_IS_UNWANTED);
}
