#include "profile/copy.h"

#include "profile/attributes.h"

binary_id profile_copy_binary(struct profile *into, const struct profile *from, binary_id id)
{
	const struct profile_binary *binary = &from->binaries.items[id];

	return profile_add_binary(into, profile_text(from, binary->path),
				  profile_text(from, binary->name),
				  profile_text(from, binary->build_id));
}

static function_id copy_function(struct profile *into, const struct profile *from, function_id id)
{
	const struct profile_function *function = &from->functions.items[id];

	return profile_add_function(into, profile_text(from, function->name),
				    profile_text(from, function->linkage_name),
				    profile_text(from, function->file), function->line);
}

frame_id profile_copy_frame(struct profile *into, const struct profile *from, frame_id id)
{
	struct profile_frame frame = from->frames.items[id];
	bool is_own_symbol = frame.symbol == frame.function;

	frame.function = copy_function(into, from, frame.function);
	frame.symbol = is_own_symbol ? frame.function : copy_function(into, from, frame.symbol);
	frame.binary = profile_copy_binary(into, from, frame.binary);
	frame.file = profile_add_string(into, profile_text(from, frame.file));
	return profile_add_frame(into, frame);
}

/* Returns what to add to a stack's id. */
static stack_id append_stacks(struct profile *into, const struct profile *part)
{
	AUTO_FREE frame_id *frames = xcalloc(part->frames.count, sizeof(*frames));
	stack_id shift = (stack_id)into->stacks.count - 1;

	if (into->stacks.count + part->stacks.count >= MOST_STACKS)
		memory_exhausted();
	for (frame_id i = 0; i < part->frames.count; i++)
		frames[i] = profile_copy_frame(into, part, i);
	VECTOR_RESERVE(&into->stacks, part->stacks.count);
	for (size_t i = 1; i < part->stacks.count; i++) {
		struct profile_stack stack = part->stacks.items[i];

		stack_table_append(&into->stacks, stack.caller ? stack.caller + shift : 0,
				   frames[stack.frame]);
	}
	return shift;
}

void profile_append_part(struct profile *into, const struct profile *part)
{
	AUTO_FREE thread_id *threads = xcalloc(part->threads.count, sizeof(*threads));
	AUTO_FREE attributes_id *sets = xcalloc(part->attributes.count, sizeof(*sets));
	stack_id shift = append_stacks(into, part);
	uint32_t first_row = (uint32_t)into->rows.count;

	for (thread_id i = 0; i < part->threads.count; i++) {
		struct profile_thread thread = part->threads.items[i];

		threads[i] = profile_add_thread(into, profile_text(part, thread.comm), thread.pid,
						thread.tid);
	}
	for (attributes_id i = 1; i < part->attributes.count; i++)
		sets[i] = profile_copy_attributes(into, part, i);
	VECTOR_RESERVE(&into->rows, part->rows.count);
	VECTOR_EACH(row, &part->rows)
		VECTOR_PUSH(&into->rows, { row->event, threads[row->thread], row->stack + shift,
					   sets[row->attributes], row->cost });
	VECTOR_EACH(sample, &part->samples)
		profile_add_sample(into,
				   (struct profile_sample){ sample->time, sample->period,
							    sample->row + first_row },
				   part->fields.count ? &part->fields.items[sample->fields] : NULL);
	for (size_t i = 0; i < part->events.count; i++)
		cost_add(&into->events.items[i].whole, part->events.items[i].whole);
}
