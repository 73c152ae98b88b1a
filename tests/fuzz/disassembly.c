#include "symbols/disassembly/disassembly.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct code code = { .address = 0x10, .size = 0x40, .machine = { EM_X86_64, true } };
	AUTO(disassembly_free) struct disassembly result = { 0 };
	AUTO_FREE char *printed = memcpy(xmalloc(size + 1), data, size);

	error_free(disassembly_parse(&code, printed, size, &result));
	VECTOR_EACH(instruction, &result.instructions) {
		assert(instruction->address - code.address < code.size);
		assert(instruction->mnemonic_length <= strlen(instruction->text));
		assert(instruction->target_at <= strlen(instruction->text));
	}
	return 0;
}
