#include "profile/copy.h"

#include "profile/attributes.h"

struct profile_copier profile_copier_for(struct profile *into, const struct profile *from)
{
	return (struct profile_copier){ into, from,
					xcalloc(from->functions.count, sizeof(uint32_t)),
					xcalloc(from->binaries.count, sizeof(uint32_t)),
					xcalloc(from->frames.count, sizeof(uint32_t)) };
}

void profile_copier_free(struct profile_copier *copier)
{
	free(copier->functions);
	free(copier->binaries);
	free(copier->frames);
}

binary_id copy_binary(const struct profile_copier *copier, binary_id id)
{
	const struct profile *from = copier->from;
	const struct profile_binary *binary = &from->binaries.items[id];

	if (!copier->binaries[id])
		copier->binaries[id] =
			1 + profile_add_binary(copier->into, profile_text(from, binary->path),
					       profile_text(from, binary->name),
					       profile_text(from, binary->build_id));
	return copier->binaries[id] - 1;
}

static function_id copy_function(const struct profile_copier *copier, function_id id)
{
	const struct profile *from = copier->from;
	const struct profile_function *function = &from->functions.items[id];

	if (!copier->functions[id])
		copier->functions[id] =
			1 + profile_add_function(copier->into, profile_text(from, function->name),
						 profile_text(from, function->linkage_name),
						 profile_text(from, function->file),
						 function->line);
	return copier->functions[id] - 1;
}

frame_id copy_frame(const struct profile_copier *copier, frame_id id)
{
	if (copier->frames[id])
		return copier->frames[id] - 1;

	struct profile_frame frame = copier->from->frames.items[id];

	frame.function = copy_function(copier, frame.function);
	frame.symbol = copy_function(copier, frame.symbol);
	frame.binary = copy_binary(copier, frame.binary);
	frame.file = profile_add_string(copier->into, profile_text(copier->from, frame.file));
	copier->frames[id] = 1 + profile_add_frame(copier->into, frame);
	return copier->frames[id] - 1;
}

/* Returns what to add to a stack's id. */
static stack_id append_stacks(const struct profile_copier *copier)
{
	struct profile *into = copier->into;
	const struct profile *part = copier->from;
	stack_id shift = (stack_id)into->stacks.count - 1;

	if (into->stacks.count + part->stacks.count >= MOST_STACKS)
		memory_exhausted();
	/* Even a frame without a stack, so that the profile is the same as from one reader. */
	for (frame_id i = 0; i < part->frames.count; i++)
		copy_frame(copier, i);
	VECTOR_RESERVE(&into->stacks, part->stacks.count);
	for (size_t i = 1; i < part->stacks.count; i++) {
		struct profile_stack stack = part->stacks.items[i];

		stack_table_append(&into->stacks, stack.caller ? stack.caller + shift : 0,
				   copy_frame(copier, stack.frame));
	}
	return shift;
}

void append_part(const struct profile_copier *copier)
{
	struct profile *into = copier->into;
	const struct profile *part = copier->from;
	AUTO_FREE thread_id *threads = xcalloc(part->threads.count, sizeof(*threads));
	AUTO_FREE attributes_id *sets = xcalloc(part->attributes.count, sizeof(*sets));
	stack_id shift = append_stacks(copier);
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
