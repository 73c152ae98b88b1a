/* A binary through all that naming does with it: as a program, as a module and as vmlinux. */
#include "symbols/binary.h"
#include "tests/fuzz/fuzz.h"

static void name_everything(const char *path, enum binary_kind kind)
{
	struct symbol_options options = { .vmlinux = path };
	struct symbol_context context = { .kernel_release = "another" };
	struct binary_identity identity = { .kind = kind, .path = path, .length = 0x1000 };
	struct symbolizer *symbolizer = symbolizer_create(&options, &context);
	struct binary *binary = symbolizer_add(symbolizer, &identity);
	struct resolution places[512] = { 0 };

	for (size_t i = 0; i < COUNT_OF(places); i++)
		places[i].position = i * 12;
	binary_resolve(binary, places, COUNT_OF(places), 0, 1);
	for (const struct resolution *place = places; place < places + COUNT_OF(places); place++)
		if (place->symbol)
			assert(strlen(place->symbol) < 1 << 24 &&
			       place->address - place->symbol_start < place->symbol_size);
	assert(binary_status(binary).attempt_count);
	symbolizer_destroy(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size).path;

	name_everything(path, BINARY_FILE);
	name_everything(path, size % 2 ? BINARY_MODULE : BINARY_KERNEL);
	return 0;
}
