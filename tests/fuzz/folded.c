#include "formats/folded/read.h"

#include "tests/fuzz/support/converting.h"

static struct error *read_input(struct input *input, unsigned detail, struct profile *profile)
{
	AUTO(text_reader_free) struct text_reader text = { input };

	return folded_read(&text, detail, 1, profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_conversion(data, size, folded_recognises, read_input);
	return 0;
}
