#include "analyzer/ingest/health/recording.h"

#include "analyzer/ingest/source/source.h"

const char *recorded_path(const struct binary *binary)
{
	const struct binary_identity *identity = binary_identity(binary);

	return identity->kind == BINARY_KERNEL ? binary_name(binary) : identity->path;
}

struct build_id_text recorded_build_id(struct binary *binary)
{
	struct build_id id = binary_build_id(binary);

	return build_id_text(&id);
}

const char *recording_name_kernel_address(void *recording, uint64_t address, uint64_t *start)
{
	struct binary *kernel = ((struct recording *)recording)->kernel;
	struct resolution found = { address };

	if (kernel)
		binary_resolve(kernel, &found, 1, 0, 1);
	*start = address - (found.address - found.symbol_start);
	return found.symbol;
}

void recording_note_ends_by_stack(struct recording *recording, const struct profile *profile)
{
	size_t more = profile->stacks.count - recording->stack_ends.count;

	memset(VECTOR_EXTEND(&recording->stack_ends, more), STACK_NOT_WALKED, more);
	for (size_t i = 0; i < recording->row_ends.count; i++) {
		uint8_t *end = &recording->stack_ends.items[profile->rows.items[i].stack];

		*end = MAX(*end, recording->row_ends.items[i]);
	}
	recording->row_ends.count = 0;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->symbolizer)
		symbolizer_destroy(recording->symbolizer);
	source_destroy(recording->source);
	perf_facts_free(&recording->facts);
	vector_free(&recording->binaries);
	vector_free(&recording->row_ends);
	vector_free(&recording->stack_ends);
	vector_free(&recording->forests);
	vector_free(&recording->name_costs.binaries);
	vector_free(&recording->stacks.breaks);
	free(recording);
}
