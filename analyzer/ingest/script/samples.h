/* From the heading of a sample to its event, thread and attributes, and so to a row. */
#pragma once

#include "analyzer/ingest/request.h"
#include "base/output.h"
#include "formats/script/read/header.h"
#include "formats/script/read/layout.h"
#include "formats/script/read/payload.h"

/* Beside each of the profile's events. The first sample settles what the others must have. */
struct text_event {
	struct declared_event declared;
	bool is_declared, has_samples, has_periods, is_tracepoint;
	uint64_t implied_period; /* for samples without one */
	bool has_chains;	 /* some sample has had one */
	bool lacks_periods;	 /* they would have differed from sample to sample */
	/* A field of its payloads, in the order of their ids in `field_names`. */
	VECTOR(struct text_field {
		const char *attribute;
		enum value_type type;
		bool is_wanted;
	}) fields;
	struct string_pool field_names;
};

struct text_sample {
	struct profile_row row; /* its cost is that of this sample */
	uint64_t time, ip;
	int32_t cpu;
	string_id payload; /* in `payloads`; only with DETAIL_FIELDS */
};

/* Set the first group, and leave the rest zero. */
struct sample_table {
	const struct load_request *request;
	const struct text_layout *layout;
	struct profile *profile;

	struct text_header header;
	size_t declared_count; /* of the header's events, those that have been added */
	VECTOR(struct text_event) events;
	struct string_pool event_names; /* an id is one more than its event */
	uint32_t last_event;

	struct string_pool task_texts;
	VECTOR(struct known_task {
		struct task task; /* without its comm */
		thread_id thread;
	}) tasks; /* by id in `task_texts` */
	SET(struct task_process { int32_t tid, pid; }) processes;
	bool lacks_pids;

	bool has_begun;
	bool wants_cpus, wants_times, wants_trace, wants_fields;
	printed_fields fields;
	VECTOR(struct attribute) attributes;
	struct string_pool payloads;
	struct output scratch;

	/* Rows are added a group at a time, so that their cache misses overlap. */
	struct profile_row waiting_rows[SET_GROUP];
	size_t waiting_count;

	time_ranges times; /* the selected ones, in nanoseconds */
	/* Times in percent are known only at the end, unless the header gives the length. */
	bool holds_samples;
	VECTOR(struct text_sample) held;
	/* By binary: the selected samples whose own function has no name. */
	VECTOR(uint64_t) unnamed_samples;
};

void sample_table_free(struct sample_table *table);

/* SET_ABSENT if no sample or header has named it yet. */
uint32_t sample_table_find_event(struct sample_table *table, struct slice name);
/* Whether the text after the event's name is a payload, as far as can be told from the heading. */
bool heading_has_payload(struct sample_table *table, uint32_t event, const struct heading *heading);
/* NULL if the heading lacks the id that the others have. */
const struct known_task *sample_table_task(struct sample_table *table, struct slice text);
void sample_table_set_process(struct sample_table *table, int32_t pid, int32_t tid);

/* Fills in all but the stack. `event` may be SET_ABSENT. `payload.start` is NULL if it has none. */
MUST_USE struct error *sample_table_begin(struct sample_table *table, const struct heading *heading,
					  uint32_t event, const struct known_task *task,
					  struct slice payload, struct text_sample *sample);
void sample_table_add(struct sample_table *table, const struct text_sample *sample);
void sample_table_count_unnamed(struct sample_table *table, binary_id binary, uint64_t samples);
/* Adds the waiting rows to the profile. */
void sample_table_flush(struct sample_table *table);
/* After the last sample. */
void sample_table_finish(struct sample_table *table);
