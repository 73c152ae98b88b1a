#include "analyzer/ingest/load/merge.h"

#include "analyzer/ingest/load/merge_events.h"
#include "analyzer/ingest/load/merge_problems.h"
#include "profile/attributes.h"
#include "profile/copy.h"
#include "profile/labels.h"
#include "query/costs.h"

struct merger {
	struct profile *into;
	const struct profile *from;
	struct merge_options options;
	uint32_t *events; /* the index in `into` of each event of `from` */
	/* The same plus 1, or 0 for an item that has not been copied yet. */
	uint32_t *threads, *stacks, *sets;
	struct profile_copier copier;
	bool *dropped; /* by string: whether attributes of that name are left out */
	attribute_list attributes;
	VECTOR(stack_id) path;
	struct key_reader reader;
	struct output label;
};

static string_id copy_string(const struct merger *merger, string_id id)
{
	return profile_add_string(merger->into, profile_text(merger->from, id));
}

static stack_id copy_stack(struct merger *merger, stack_id stack)
{
	const struct profile_stack *stacks = merger->from->stacks.items;

	for (; !merger->stacks[stack]; stack = stacks[stack].caller)
		VECTOR_PUSH(&merger->path, stack);

	stack_id copy = merger->stacks[stack] - 1;

	while (merger->path.count) {
		stack = merger->path.items[--merger->path.count];

		frame_id frame = copy_frame(&merger->copier, stacks[stack].frame);

		copy = merger->options.appends
			       ? stack_table_append(&merger->into->stacks, copy, frame)
			       : profile_add_stack(merger->into, copy, frame);
		merger->stacks[stack] = copy + 1;
	}
	return copy;
}

static string_id group_of(struct merger *merger, const struct profile_row *row)
{
	const struct key *key = merger->options.group_by;
	struct key_subject subject = {
		&merger->reader, row,
		&merger->from->frames.items[self_frame(merger->from, row->stack)]
	};

	merger->label.size = 0;
	write_value(&merger->label, key_value(key, &subject));
	return profile_add_string(merger->into, merger->label.size ? output_string(&merger->label)
								   : key_missing(key));
}

static thread_id copy_thread(struct merger *merger, const struct profile_row *row)
{
	if (merger->threads[row->thread] && !merger->options.group_by)
		return merger->threads[row->thread] - 1;

	struct profile_thread thread = merger->from->threads.items[row->thread];

	thread.comm = copy_string(merger, thread.comm);
	thread.group = merger->options.group_by ? group_of(merger, row)
						: copy_string(merger, thread.group);
	if (!(merger->into->detail & DETAIL_THREADS))
		thread.pid = thread.tid = 0;
	merger->threads[row->thread] = SET_ADD(&merger->into->threads, &thread) + 1;
	return merger->threads[row->thread] - 1;
}

static attributes_id copy_attributes(struct merger *merger, attributes_id set)
{
	attribute_list *list = &merger->attributes;

	if (!merger->sets[set]) {
		list->count = 0;
		attribute_list_add(list, merger->from, set, merger->dropped);
		merger->sets[set] =
			profile_add_attributes(merger->into, list->items, list->count) + 1;
	}
	return merger->sets[set] - 1;
}

/* A key may also be typed as EVENT.NAME. */
static bool is_asked_for(const name_list *keys, const char *label)
{
	VECTOR_EACH(key, keys)
		if (!strcmp(*key, label) || !strcmp((strrchr(*key, '.') ?: ".") + 1, label))
			return true;
	return false;
}

/* A label that no key asks for would multiply the rows by the number of hosts. */
static bool *find_dropped(const struct profile *from, struct merge_options options)
{
	size_t count = string_pool_count(&from->strings);
	bool *dropped = memset(xcalloc(count, sizeof(*dropped)), options.drops_attributes, count);

	VECTOR_EACH(offered, &from->offered)
		if (offered->is_label)
			dropped[offered->name] = options.label_keys &&
						 !is_asked_for(options.label_keys,
							       profile_text(from, offered->name));
	return dropped;
}

static void merge_rows(struct merger *merger)
{
	const struct profile *from = merger->from;
	struct profile *into = merger->into;
	AUTO_FREE uint32_t *rows = xcalloc(from->rows.count, sizeof(*rows));

	for (size_t i = 0; i < from->rows.count; i++) {
		const struct profile_row *row = &from->rows.items[i];
		struct profile_row copy = { merger->events[row->event], copy_thread(merger, row),
					    copy_stack(merger, row->stack),
					    copy_attributes(merger, row->attributes), row->cost };

		copy.cost.period =
			with_decimals(row->cost.period, from->events.items[row->event].decimals,
				      into->events.items[copy.event].decimals);
		rows[i] = merger->options.appends ? (uint32_t)into->rows.count
						  : profile_add_row(into, copy);
		if (merger->options.appends)
			VECTOR_PUSH(&into->rows, copy);
	}
	VECTOR_RESERVE(&into->samples, into->detail & DETAIL_TIMES ? from->samples.count : 0);
	for (size_t i = 0; i < from->samples.count && (into->detail & DETAIL_TIMES); i++) {
		struct profile_sample sample = from->samples.items[i];

		profile_add_sample(
			into,
			(struct profile_sample){ sample.time, sample.period, rows[sample.row] },
			from->fields.count ? &from->fields.items[sample.fields] : NULL);
		if (into->fields.count)
			EACH_BRANCH_END(end, VECTOR_LAST(&into->fields).branches)
		end->frame = copy_frame(&merger->copier, end->frame);
	}
}

static uint64_t earliest(uint64_t a, uint64_t b)
{
	return a && b ? MIN(a, b) : MAX(a, b);
}

/* Such a profile stands for no input, or for one that could not be read. */
static bool is_blank(const struct profile *profile)
{
	return !profile->events.count && !profile->origin.sample_records;
}

/* Call it before the events are merged. */
static void merge_origin(const struct merger *merger)
{
	bool is_first = is_blank(merger->into);
	const struct profile_origin *from = &merger->from->origin;
	struct profile_origin *into = &merger->into->origin;
	const string_id *theirs[] = ORIGIN_STRINGS(from);
	string_id *ours[] = ORIGIN_STRINGS(into);

	if (!is_first && is_blank(merger->from))
		return;
	for (size_t i = 0; i < COUNT_OF(ours); i++) {
		if (is_first)
			*ours[i] = copy_string(merger, *theirs[i]);
		else if (strcmp(profile_text(merger->into, *ours[i]),
				profile_text(merger->from, *theirs[i])) != 0)
			*ours[i] = 0;
	}
	into->cpu_count = is_first || into->cpu_count == from->cpu_count ? from->cpu_count : 0;
	into->has_old_names |= from->has_old_names;
	into->wall_time = earliest(into->wall_time, from->wall_time);
	into->first_time = earliest(into->first_time, from->first_time);
	into->last_time = MAX(into->last_time, from->last_time);
	into->duration = saturating_add(into->duration, from->duration);
	into->sample_records = saturating_add(into->sample_records, from->sample_records);
}

void merge_profile(struct profile *into, const struct profile *from, struct merge_options options)
{
	AUTO_FREE uint32_t *threads = xcalloc(from->threads.count, sizeof(*threads));
	AUTO_FREE uint32_t *stacks = xcalloc(from->stacks.count, sizeof(*stacks));
	AUTO_FREE uint32_t *sets = xcalloc(from->attributes.count, sizeof(*sets));
	AUTO_FREE bool *dropped = find_dropped(from, options);
	struct merger merger = { into,	  from,
				 options, NULL,
				 threads, stacks,
				 sets,	  profile_copier_for(into, from),
				 dropped, .reader = { from } };

	stacks[0] = 1;
	merge_problems(into, from);
	merge_origin(&merger);
	merger.events = merge_events(into, from);
	VECTOR_EACH(offered, &from->offered) {
		struct offered_attribute copy = *offered;

		copy.name = copy_string(&merger, offered->name);
		SET_ADD(&into->offered, &copy);
	}
	merge_rows(&merger);
	free(merger.events);
	profile_copier_free(&merger.copier);
	vector_free(&merger.attributes);
	vector_free(&merger.path);
	key_reader_free(&merger.reader);
	output_free(&merger.label);
}

void merge_finish(struct profile *profile)
{
	struct attribute no_cpu = { "cpu" };

	/* Only some of the inputs may have had these. */
	if (!(profile->detail & DETAIL_THREADS))
		VECTOR_EACH(thread, &profile->threads)
			thread->pid = thread->tid = 0;
	if (!(profile->detail & DETAIL_CPUS) && profile->attributes.count > 1)
		profile_edit_attributes(profile, &(attribute_list){ &no_cpu, 1 });
	order_merged_events(profile);
	finish_merged_problems(profile);
}
