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

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->symbolizer)
		symbolizer_destroy(recording->symbolizer);
	source_destroy(recording->source);
	perf_facts_free(&recording->facts);
	vector_free(&recording->binaries);
	vector_free(&recording->endings);
	vector_free(&recording->forests);
	vector_free(&recording->name_costs.binaries);
	vector_free(&recording->stacks.breaks);
	free(recording);
}
