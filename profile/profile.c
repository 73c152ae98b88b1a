#include "profile/profile.h"

void profile_init(struct profile *profile, unsigned detail)
{
	*profile = (struct profile){ .detail = detail };
	SET_ADD(&profile->binaries, &(struct profile_binary){ 0 });
	SET_ADD(&profile->functions, &(struct profile_function){ 0 });
	SET_ADD(&profile->attributes, &(struct profile_attribute){ 0 });
	stack_table_init(&profile->stacks);
}

void profile_free(struct profile *profile)
{
	string_pool_free(&profile->strings);
	vector_free(&profile->events);
	set_free(&profile->binaries);
	set_free(&profile->functions);
	set_free(&profile->frames);
	set_free(&profile->stacks);
	set_free(&profile->threads);
	set_free(&profile->attributes);
	set_free(&profile->offered);
	set_free(&profile->rows);
	profile_clear_samples(profile);
	set_free(&profile->problems);
	*profile = (struct profile){ 0 };
}

void event_add(struct profile_event *sum, const struct profile_event *more)
{
	cost_add(&sum->whole, more->whole);
	sum->recorded |= more->recorded;
	sum->counts_unknown |= more->counts_unknown;
	if (sum->frequency != more->frequency)
		sum->frequency = 0;
	if (sum->fixed_period != more->fixed_period)
		sum->fixed_period = 0;
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	return string_pool_add(&profile->strings, text);
}

binary_id profile_add_binary(struct profile *profile, const char *path, const char *name,
			     const char *build_id)
{
	struct profile_binary binary = {
		.path = profile_add_string(profile, path),
		.name = profile_add_string(profile, name),
		.build_id = profile_add_string(profile, build_id),
	};

	return SET_ADD(&profile->binaries, &binary);
}

function_id profile_add_function(struct profile *profile, const char *name,
				 const char *linkage_name, const char *file, uint32_t line)
{
	struct profile_function function = { .name = profile_add_string(profile, name) };

	if (!function.name)
		return 0;
	function.linkage_name = profile_add_string(profile, linkage_name);
	if (function.linkage_name == function.name)
		function.linkage_name = 0;
	if (profile->detail & DETAIL_LINES) {
		function.file = profile_add_string(profile, file);
		function.line = line;
	}
	return SET_ADD(&profile->functions, &function);
}

static struct profile_frame with_wanted_detail(const struct profile *profile,
					       struct profile_frame frame)
{
	if (!(profile->detail & DETAIL_LINES))
		frame.file = frame.line = 0;
	if (!(profile->detail & DETAIL_ADDRESSES)) {
		frame.address = frame.offset = frame.symbol_start = 0;
		frame.flags &= ~FRAME_RETURN;
	}
	return frame;
}

frame_id profile_add_frame(struct profile *profile, struct profile_frame frame)
{
	frame = with_wanted_detail(profile, frame);
	return SET_ADD(&profile->frames, &frame);
}

void profile_add_frames(struct profile *profile, struct profile_frame *frames, size_t count,
			frame_id *ids)
{
	for (size_t i = 0; i < count; i++)
		frames[i] = with_wanted_detail(profile, frames[i]);
	SET_ADD_GROUP(&profile->frames, frames, count, ids);
}

frame_id profile_add_marker(struct profile *profile, const char *name)
{
	function_id function = profile_add_function(profile, name, NULL, NULL, 0);
	struct profile_frame frame = { function, function, .flags = FRAME_MARKER };

	return profile_add_frame(profile, frame);
}

thread_id profile_add_thread(struct profile *profile, const char *comm, int32_t pid, int32_t tid)
{
	struct profile_thread thread = { .comm = profile_add_string(profile, comm) };

	if (profile->detail & DETAIL_THREADS) {
		thread.pid = pid;
		thread.tid = tid;
	}
	return SET_ADD(&profile->threads, &thread);
}

uint32_t profile_add_row(struct profile *profile, struct profile_row row)
{
	struct profile_row empty = { row.event, row.thread, row.stack, row.attributes };
	uint32_t index = SET_ADD_KEYED(&profile->rows, &empty, cost);

	cost_add(&profile->rows.items[index].cost, row.cost);
	return index;
}

void profile_add_sample(struct profile *profile, struct profile_sample sample,
			const struct profile_fields *fields)
{
	if (profile->detail & DETAIL_FIELDS) {
		struct profile_fields copy =
			fields ? *fields : (struct profile_fields){ .cpu = NO_CPU };

		if (copy.payload)
			copy.payload =
				arena_copy(&profile->payloads, copy.payload, copy.payload_size);
		if (copy.branches) {
			size_t size =
				offsetof(struct profile_branches, items[copy.branches->count]);

			copy.branches =
				memcpy(arena_alloc(&profile->payloads, size), copy.branches, size);
		}
		sample.fields = (uint32_t)profile->fields.count;
		VECTOR_PUSH(&profile->fields, copy);
	}
	VECTOR_PUSH(&profile->samples, sample);
}

void profile_clear_samples(struct profile *profile)
{
	vector_free(&profile->samples);
	vector_free(&profile->fields);
	arena_free(&profile->payloads);
}

void profile_clear_rows(struct profile *profile)
{
	profile->rows.count = profile->samples.count = profile->fields.count = 0;
	hash_index_free(&profile->rows.index);
	arena_free(&profile->payloads);
}

void profile_add_problem(struct profile *profile, const char *kind, const char *text,
			 const char *remedy, double share, bool misleading)
{
	struct profile_problem problem = {
		.kind = profile_add_string(profile, kind),
		.text = profile_add_string(profile, text),
		.remedy = profile_add_string(profile, remedy),
		.share = share,
		.misleading = misleading,
	};

	VECTOR_PUSH(&profile->problems, problem);
}
