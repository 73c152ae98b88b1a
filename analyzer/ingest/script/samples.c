#include "analyzer/ingest/script/samples.h"

#include "analyzer/ingest/script/attributes.h"
#include "base/text.h"
#include "formats/perf/header.h"
#include "formats/script/read/frame.h"
#include "query/events.h"

#define NAMELESS_EVENT "unknown"

enum {
	/* With the field "tod", no two samples begin alike. */
	MOST_KNOWN_TASKS = 1 << 20,
	MOST_KNOWN_PAYLOADS = 1 << 12,
};

static void forget_tasks(struct sample_table *table)
{
	string_pool_free(&table->task_texts);
	vector_free(&table->tasks);
}

void sample_table_free(struct sample_table *table)
{
	VECTOR_EACH(event, &table->events) {
		vector_free(&event->fields);
		string_pool_free(&event->field_names);
	}
	forget_tasks(table);
	vector_free(&table->header.events);
	vector_free(&table->events);
	string_pool_free(&table->event_names);
	set_free(&table->processes);
	vector_free(&table->fields);
	vector_free(&table->attributes);
	string_pool_free(&table->payloads);
	output_free(&table->scratch);
	vector_free(&table->times);
	vector_free(&table->held);
	vector_free(&table->unnamed_samples);
}

static bool is_clock(const char *name)
{
	return starts_with(name, "cpu-clock") || starts_with(name, "task-clock") ||
	       starts_with(name, "offcpu-time");
}

static void set_tracepoint(struct sample_table *table, uint32_t index)
{
	struct profile_event *event = &table->profile->events.items[index];

	table->events.items[index].is_tracepoint = true;
	event->recorded |= RECORDED_TRACEPOINT;
	if (table->profile->detail & DETAIL_FIELDS)
		describe_text_payload(table->profile, event);
}

static void add_event(struct sample_table *table, struct declared_event declared, bool is_declared)
{
	struct profile *profile = table->profile;
	const struct text_layout *layout = table->layout;
	const char *name = profile_text(profile, declared.name);

	declared.is_clock |= is_clock(name);
	string_pool_add(&table->event_names, name);
	VECTOR_PUSH(&table->events, { declared, is_declared });
	VECTOR_PUSH(
		&profile->events,
		{ declared.name, declared.is_clock ? UNIT_NANOSECONDS : UNIT_COUNT,
		  .frequency = declared.frequency, .fixed_period = declared.fixed_period,
		  .recorded =
			  RECORDED_AS_TEXT | (table->lacks_pids ? RECORDED_NO_PIDS : 0) |
			  (layout->anchor == ANCHOR_TIME ? RECORDED_TIME : 0) |
			  (is_declared && layout->has_cpus && !declared.lacks_cpus ? RECORDED_CPU
										   : 0) |
			  (layout->has_chains && !declared.lacks_chains ? RECORDED_CHAIN : 0) });
	if (declared.is_tracepoint)
		set_tracepoint(table, (uint32_t)table->events.count - 1);
}

/* They go first, so that the events have the order that they have in the recording. */
static void add_declared_events(struct sample_table *table)
{
	for (; table->declared_count < table->header.events.count; table->declared_count++) {
		struct declared_event declared = table->header.events.items[table->declared_count];
		const char *name = profile_text(table->profile, declared.name);

		if (*name && table->events.count < MOST_EVENTS &&
		    !string_pool_find(&table->event_names, name, strlen(name)) &&
		    (table->layout->has_events || table->header.events.count == 1))
			add_event(table, declared, true);
	}
}

uint32_t sample_table_find_event(struct sample_table *table, struct slice name)
{
	if (UNLIKELY(table->declared_count < table->header.events.count))
		add_declared_events(table);
	if (!table->events.count)
		return SET_ABSENT;
	if (slice_is_empty(name))
		return 0;

	const struct pooled_string *last = &table->event_names.strings.items[table->last_event];

	if (last->length == slice_size(name) && !memcmp(last->text, name.start, last->length))
		return table->last_event;
	return string_pool_find(&table->event_names, name.start, slice_size(name)) - 1;
}

bool heading_has_payload(struct sample_table *table, uint32_t event, const struct heading *heading)
{
	const struct text_event *known = event == SET_ABSENT ? NULL : &table->events.items[event];

	if (known && (known->has_samples || known->is_declared))
		return known->is_tracepoint;

	AUTO_FREE char *name = xstrndup(heading->event.start, slice_size(heading->event));
	struct slice rest = heading->rest;
	uint64_t address;

	/* Old perf prints a tracepoint's name without its subsystem. */
	if (event_is_tracepoint(name) && !strchr(name, '=') && !starts_with(name, "mem:"))
		return true;
	return !heading->has_period && !slice_is_empty(rest) &&
	       !take_address(&rest, table->layout->is_squeezed ? 0 : ADDRESS_COLUMNS, &address);
}

static void note_missing_pid(struct sample_table *table)
{
	if (!table->lacks_pids)
		VECTOR_EACH(event, &table->profile->events)
			event->recorded |= RECORDED_NO_PIDS;
	table->lacks_pids = true;
}

const struct known_task *sample_table_task(struct sample_table *table, struct slice text)
{
	if (table->tasks.count == MOST_KNOWN_TASKS)
		forget_tasks(table);
	if (!table->tasks.count)
		VECTOR_PUSH(&table->tasks, { { .cpu = NO_CPU }, (thread_id)SET_ABSENT });

	string_id id = string_pool_add_bytes(&table->task_texts, text.start, slice_size(text));

	if (id == table->tasks.count)
		VECTOR_PUSH(&table->tasks, { .thread = (thread_id)SET_ABSENT });

	struct known_task *known = &table->tasks.items[id];

	if (LIKELY(known->thread != SET_ABSENT))
		return known;

	struct task *task = &known->task;

	*task = parse_task(text, table->layout->ids);
	if (table->layout->ids && !task->has_id)
		return NULL;

	uint32_t process =
		SET_FIND_KEYED(&table->processes, &(struct task_process){ task->tid }, pid);

	if (!task->has_pid && task->tid <= 0)
		task->pid = task->tid;
	else if (!task->has_pid && process != SET_ABSENT)
		task->pid = table->processes.items[process].pid;
	else if (!task->has_pid)
		note_missing_pid(table);
	known->thread = profile_add_thread(
		table->profile,
		profile_text(table->profile, profile_add_slice(table->profile, task->comm)),
		task->pid, task->tid);
	task->comm = (struct slice){ 0 };
	return known;
}

void sample_table_set_process(struct sample_table *table, int32_t pid, int32_t tid)
{
	struct task_process *known =
		SET_ENTRY(&table->processes, (&(struct task_process){ tid, pid }), pid);

	/* The kernel has given the tid to a thread of another process. */
	if (known->pid != pid)
		forget_tasks(table);
	known->pid = pid;
}

static void begin_first_sample(struct sample_table *table)
{
	const time_ranges *selected = &table->request->selection->times;

	table->has_begun = true;
	choose_text_attributes(table);
	VECTOR_EACH(range, selected)
		table->holds_samples |= range->relative && !table->header.last_time;
	if (!table->holds_samples)
		table->times = time_ranges_absolute(selected, table->header.first_time,
						    table->header.last_time);
}

/* Without periods, a sample weighs what the header says, or else 1. */
static void begin_event(struct sample_table *table, uint32_t index, const struct heading *heading,
			bool is_tracepoint)
{
	struct text_event *event = &table->events.items[index];
	struct profile_event *described = &table->profile->events.items[index];
	const struct declared_event *declared = &event->declared;

	if (is_tracepoint)
		set_tracepoint(table, index);
	event->has_periods = heading->has_period;
	if (heading->has_period) {
		described->recorded |= RECORDED_PERIOD;
		return;
	}
	event->implied_period = declared->is_clock && declared->frequency
					? 1000000000 / declared->frequency
					: declared->fixed_period;
	/* These few tracepoints weigh the time that they tell of. */
	event->lacks_periods = is_tracepoint ? strstr(profile_text(table->profile, declared->name),
						      "sched_stat_") != NULL
					     : !event->implied_period;
	if (!event->implied_period)
		described->unit = UNIT_COUNT;
	event->implied_period = MAX(event->implied_period, 1);
}

struct error *sample_table_begin(struct sample_table *table, const struct heading *heading,
				 uint32_t event, const struct known_task *task,
				 struct slice payload, struct text_sample *sample)
{
	if (UNLIKELY(!table->has_begun))
		begin_first_sample(table);
	if (UNLIKELY(event == SET_ABSENT)) {
		struct slice name =
			slice_is_empty(heading->event) ? slice_of(NAMELESS_EVENT) : heading->event;

		if (table->events.count == MOST_EVENTS)
			return error_new("has more than %d events", MOST_EVENTS);
		event = (uint32_t)table->events.count;
		add_event(table, (struct declared_event){ profile_add_slice(table->profile, name) },
			  false);
	}

	struct text_event *known = &table->events.items[event];

	if (UNLIKELY(!known->has_samples))
		begin_event(table, event, heading, payload.start);
	if (task->task.cpu != NO_CPU)
		table->profile->events.items[event].recorded |= RECORDED_CPU;
	*sample = (struct text_sample){
		.row = { event, task->thread,
			 .cost = cost_of(1, heading->has_period ? heading->period
								: known->implied_period) },
		.time = heading->time,
		.cpu = task->task.cpu,
	};
	sample->row.attributes = add_text_attributes(table, sample, payload);
	if (payload.start && table->profile->detail & DETAIL_FIELDS)
		sample->payload = add_text_payload(table, payload);
	known->has_samples = true;
	table->last_event = event;
	return NULL;
}

void sample_table_flush(struct sample_table *table)
{
	struct profile_row empty[SET_GROUP];
	uint32_t ids[SET_GROUP];

	for (size_t i = 0; i < table->waiting_count; i++) {
		empty[i] = table->waiting_rows[i];
		empty[i].cost = cost_of(0, 0);
	}
	SET_ADD_GROUP_KEYED(&table->profile->rows, empty, table->waiting_count, ids, cost);
	for (size_t i = 0; i < table->waiting_count; i++)
		cost_add(&table->profile->rows.items[ids[i]].cost, table->waiting_rows[i].cost);
	table->waiting_count = 0;
}

void sample_table_count_unnamed(struct sample_table *table, binary_id binary, uint64_t samples)
{
	while (table->unnamed_samples.count <= binary)
		VECTOR_PUSH(&table->unnamed_samples, 0);
	table->unnamed_samples.items[binary] += samples;
}

static void add_if_selected(struct sample_table *table, const struct text_sample *sample)
{
	struct profile *profile = table->profile;
	const number_list *cpus = &table->request->selection->cpus;

	if (!time_ranges_have(&table->times, sample->time) ||
	    (cpus->count && !number_list_has(cpus, sample->cpu)))
		return;

	const struct profile_frame *leaf = profile_leaf(profile, sample->row.stack);

	cost_add(&profile->events.items[sample->row.event].whole, sample->row.cost);
	if (!leaf->symbol)
		sample_table_count_unnamed(table, leaf->binary, 1);
	if (!(profile->detail & DETAIL_TIMES)) {
		table->waiting_rows[table->waiting_count++] = sample->row;
		if (table->waiting_count == SET_GROUP)
			sample_table_flush(table);
		return;
	}

	uint32_t row = profile_add_row(profile, sample->row);
	struct profile_fields fields = { sample->ip, .cpu = sample->cpu };

	if (sample->payload) {
		fields.payload =
			(const uint8_t *)string_pool_text(&table->payloads, sample->payload);
		fields.payload_size =
			(uint32_t)string_pool_length(&table->payloads, sample->payload) + 1;
	}
	profile_add_sample(profile,
			   (struct profile_sample){ sample->time, sample->row.cost.period, row },
			   &fields);
}

void sample_table_add(struct sample_table *table, const struct text_sample *sample)
{
	struct profile_origin *origin = &table->profile->origin;

	origin->first_time =
		origin->sample_records++ ? MIN(origin->first_time, sample->time) : sample->time;
	origin->last_time = MAX(origin->last_time, sample->time);
	if (table->holds_samples) {
		VECTOR_PUSH(&table->held, *sample);
		return;
	}
	add_if_selected(table, sample);
	if (table->payloads.strings.count > MOST_KNOWN_PAYLOADS)
		string_pool_free(&table->payloads);
}

void sample_table_finish(struct sample_table *table)
{
	struct profile_origin *origin = &table->profile->origin;

	add_declared_events(table);
	if (table->holds_samples)
		table->times = time_ranges_absolute(&table->request->selection->times,
						    origin->first_time, origin->last_time);
	VECTOR_EACH(sample, &table->held)
		add_if_selected(table, sample);
	sample_table_flush(table);
	origin->duration = origin->last_time - origin->first_time;
	if (table->header.wall_clock_offset && origin->first_time)
		origin->wall_time = origin->first_time + table->header.wall_clock_offset;
}
