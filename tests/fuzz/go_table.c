/* Takes an ELF file, and asks its Go tables about the first addresses of the code. */
#include "symbols/go/line_table.h"
#include "symbols/unwind/unwind_table.h"
#include "tests/fuzz/fuzz.h"

enum {
	ADDRESSES = 64
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO(arena_free) struct arena memory = { 0 };

	error_free(elf_file_from_bytes("input", data, size, &file));
	if (!file)
		return 0;

	AUTO(go_table_free) struct go_table table = go_table_of(file);
	struct unwind_table *frames = unwind_table_open(file, NULL);

	for (uint64_t i = 0; i < ADDRESSES; i++) {
		struct resolution place = { .address = table.text + i };
		struct symbol symbol = go_table_find(&table, place.address);
		union rule_draft draft = { .room = { 0 } };
		struct cfi_entry entry;

		if (unwind_table_entry(frames, place.address, &entry))
			cfi_read_rule(&entry, place.address, &draft.rule, &memory);
		go_table_add_frames(&table, &place, RESOLVE_INLINES | RESOLVE_LINES, &memory);
		assert(!symbol.name == !place.frame_count);
		for (const struct source_frame *frame = place.frames; place.frame_count--; frame++)
			assert(strlen(frame->function) && (!frame->file || strlen(frame->file)));
	}
	unwind_table_close(frames);
	return 0;
}
