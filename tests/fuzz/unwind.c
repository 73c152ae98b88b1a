/*
 * Takes an ELF file, and unwinds from all over its code, with a stack that leads back into it. Then
 * it looks for the callers that frame pointers would skip after each of its first calls.
 */
#include "symbols/unwind/unwinder.h"

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/gap.h"
#include "tests/fuzz/fuzz.h"

enum {
	STARTS = 128,
	STACK_WORDS = 64,
	STACK_START = 0x70000000
};

struct space {
	struct binary *binary;
	size_t size;
};

static bool find_mapping(const void *context, uint64_t address, struct code_mapping *mapping)
{
	const struct space *space = context;

	*mapping = (struct code_mapping){ .binary = space->binary };
	return address < space->size;
}

static const char *uname_of(const struct elf_file *file)
{
	if (file->header.e_machine == EM_AARCH64)
		return "aarch64";
	return file->header.e_machine == EM_RISCV ? "riscv64" : "x86_64";
}

static void unwind_from_everywhere(const struct elf_file *file, const GElf_Shdr *text,
				   const struct space *space)
{
	struct unwinder *unwinder = unwinder_create();
	uint64_t registers[33], stack[STACK_WORDS];
	struct unwind_sample sample = {
		.architecture = uname_of(file),
		.is_32_bit = file->header.e_ident[EI_CLASS] == ELFCLASS32,
		.register_mask = (1ull << COUNT_OF(registers)) - 1,
		.registers = (const uint8_t *)registers,
		.stack = (const uint8_t *)stack,
		.stack_size = sizeof(stack),
		.space = space,
		.find_mapping = find_mapping,
	};

	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = i % 4 == 2 ? STACK_START + 8 * (i + 4)
				      : text->sh_offset + text->sh_size * i / STACK_WORDS;
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		registers[i] = STACK_START;
	for (size_t i = 0; i < STARTS; i++) {
		/* Each processor's pc, and arm64's link register. */
		registers[0] = registers[30] = registers[32] =
			text->sh_offset + text->sh_size * i / STARTS;
		registers[8] = file->header.e_machine == EM_RISCV ? STACK_START + 32 : registers[0];
		if (unwind(unwinder, &sample).count > UNWIND_MOST_FRAMES)
			abort();
		unwind_frameless_caller(unwinder, &sample);
	}
	unwinder_destroy(unwinder);
}

static void fill_gaps_after_calls(const GElf_Shdr *text, struct binary *binary)
{
	AUTO(linker_free) struct linker linker = { 0 };
	AUTO(call_graph_free) struct call_graph graph = { &linker };
	struct call_edge call;

	VECTOR_PUSH(&linker.binaries, binary);
	for (size_t i = 0; i < MIN(text->sh_size, 32 * STARTS); i++) {
		struct code_point caller = { binary, text->sh_offset + i };
		struct code_point callee = { binary, text->sh_offset + i * 7 % text->sh_size };

		if (!call_before(&graph.index, caller, &call))
			continue;

		uint32_t id = function_around(&graph.index, callee);

		if (id == NO_FUNCTION)
			frame_record_by_rule(&graph, callee, i % 2);
		else
			function_lacks_record(&graph.index, id, callee.position);
		find_gap(&graph, callee, caller);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	GElf_Shdr text;

	error_free(elf_file_from_bytes("input", data, size, &file));
	if (!file || !elf_file_section(file, ".text", &text))
		return 0;

	struct symbol_options options = { 0 };
	struct symbolizer *symbolizer = symbolizer_create(&options, &(struct symbol_context){ 0 });
	struct binary_identity identity = { BINARY_FILE, fuzz_file(data, size).path,
					    file->build_id };
	struct binary *binary = symbolizer_add(symbolizer, &identity);

	unwind_from_everywhere(file, &text, &(struct space){ binary, size });
	fill_gaps_after_calls(&text, binary);
	symbolizer_destroy(symbolizer);
	return 0;
}
