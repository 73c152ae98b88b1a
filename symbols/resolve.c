/* From positions to names. */
#include "base/parallel.h"
#include "symbols/binary_state.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/find/companions.h"
#include "symbols/find/verify.h"

enum {
	LARGE_TABLE = 64 << 10 /* bytes */
};

struct readable_name {
	const char *raw; /* compared by address */
	uint64_t is_stub;
	const char *readable;
};

static const struct elf_file *any_file(const struct found_files *files)
{
	return files->symbols ?: files->code ?: files->dwarf;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that .dynsym lacks. */
static void open_mini_debug_info(struct binary *binary, const struct elf_file *file)
{
	struct cursor packed = elf_file_section_bytes(file, ".gnu_debugdata");

	if (!cursor_left(&packed))
		return;

	AUTO_FREE char *name = xasprintf("%s (.gnu_debugdata)", file->path);
	struct elf_file **inner = &binary->elf.mini_debug_info;

	if (!search_log_failed(&binary->log, name,
			       elf_file_from_bytes(name, packed.pos, cursor_left(&packed), inner)))
		search_log_note(&binary->log, name, "used for symbols");
}

static void find_bias(struct binary *binary)
{
	const struct binary_identity *identity = &binary->identity;
	const struct elf_file *file = any_file(&binary->files);
	struct elf_names *elf = &binary->elf;
	uint64_t address;

	if (identity->kind == BINARY_KERNEL || identity->kind == BINARY_MODULE) {
		elf->has_bias = true;
		elf->bias = identity->kind == BINARY_KERNEL ? kernel_slide(identity, file)
							    : identity->start;
	} else if (!binary->files.code && address_of_mapping(identity, file, &address)) {
		/* A debug file alone: its offsets are not those of the file that ran. */
		elf->has_bias = true;
		elf->bias = identity->offset - address;
	}
}

static bool address_of(const struct binary *binary, uint64_t position, uint64_t *address)
{
	if (!binary->elf.has_bias)
		return binary->files.code &&
		       elf_file_address_of(binary->files.code, position, address);
	*address = position - binary->elf.bias;
	return true;
}

static void fill_symbol_table(struct binary *binary)
{
	const struct found_files *files = &binary->files;
	struct elf_names *elf = &binary->elf;

	if (files->symbols)
		symbol_table_add(&elf->table, files->symbols, SHT_SYMTAB);
	/* A .symtab holds the exported names too, unless `strip` has thinned it out. */
	if (elf_symbols_size(files->code, SHT_DYNSYM) >
	    elf_symbols_size(files->symbols, SHT_SYMTAB))
		symbol_table_add(&elf->table, files->code, SHT_DYNSYM);
	if (elf->mini_debug_info)
		symbol_table_add(&elf->table, elf->mini_debug_info, SHT_SYMTAB);
	symbol_table_finish(&elf->table);
}

static void load_elf_names(struct binary *binary, const struct resolution *places, size_t count)
{
	const struct found_files *files = &binary->files;
	struct elf_names *elf = &binary->elf;
	uint64_t address;

	if (elf->is_loaded || !any_file(files))
		return;
	elf->is_loaded = true;
	find_bias(binary);
	if (files->code)
		elf->plt = plt_of(files->code);
	if (files->code && !files->dwarf)
		open_mini_debug_info(binary, files->code);
	if (elf_symbols_size(files->symbols, SHT_SYMTAB) +
		    elf_symbols_size(files->code, SHT_DYNSYM) >
	    LARGE_TABLE)
		for (size_t i = 0; i < count; i++)
			if (address_of(binary, places[i].position, &address))
				symbol_table_want(&elf->table, address);
	fill_symbol_table(binary);
}

/* What follows an @ is a version, which is not part of the mangled name. */
static const char *make_readable(struct binary *binary, const char *raw, bool is_stub,
				 struct output *scratch)
{
	const char *version = strchrnul(raw, '@');
	AUTO_FREE char *bare = xstrndup(raw, (size_t)(version - raw));

	scratch->size = 0;
	if (binary->symbolizer->places.options->no_demangle || !demangle(scratch, bare)) {
		if (!is_stub)
			return raw;
		output_text(scratch, bare);
	}
	output_text(scratch, is_stub ? "@plt" : version);
	return arena_string(&binary->log.text, scratch->bytes, scratch->size);
}

static void set_symbol(struct binary *binary, struct resolution *place, struct symbol symbol,
		       bool is_stub, struct output *scratch)
{
	if (!symbol.name)
		return;
	place->symbol = place->linkage_name = symbol.name;
	place->symbol_start = symbol.start;
	place->symbol_size = symbol.size;
	if (!is_stub && symbol.name[0] != '_')
		return;

	struct readable_name key = { symbol.name, is_stub };
	struct readable_name *name = SET_ENTRY(&binary->readable_names, &key, readable);

	if (!name->readable)
		name->readable = make_readable(binary, symbol.name, is_stub, scratch);
	place->symbol = name->readable;
	if (is_stub)
		place->linkage_name = name->readable;
}

/* Returns whether the place has an address in the file. */
static bool resolve_in_elf(struct binary *binary, struct resolution *place, struct output *scratch)
{
	struct elf_names *elf = &binary->elf;

	if (!address_of(binary, place->position, &place->address))
		return false;

	struct symbol stub = plt_find(&elf->plt, &elf->table, place->address);

	if (!stub.name && !symbol_table_covers(&elf->table, place->address)) {
		symbol_table_free(&elf->table);
		fill_symbol_table(binary);
	}
	set_symbol(binary, place, stub.name ? stub : symbol_table_find(&elf->table, place->address),
		   stub.name, scratch);
	return true;
}

static struct elf_file *open_companion(void *context, const char *path, const struct build_id *id)
{
	struct binary *binary = context;

	return find_companion(&binary->symbolizer->places, &binary->log, binary->files.dwarf, path,
			      id);
}

static void list_split_files(void *context, const char *path, struct arena *text, path_list *paths)
{
	const struct binary *binary = context;

	find_split_files(&binary->symbolizer->places, &binary->files, path, text, paths);
}

static struct debug_info *dwarf_of(struct binary *binary)
{
	const struct places *places = &binary->symbolizer->places;
	const struct elf_file *file = binary->files.dwarf;

	if (!binary->dwarf_was_opened && file) {
		const struct elf_file *code = binary->files.code ?: file;
		bool is_cached = !strcmp(path_base_name(code->path), "elf");
		struct debug_companions companions = { open_companion, binary,
						       is_cached ? binary->identity.path
								 : code->path,
						       list_split_files };

		binary->dwarf = debug_info_open(file, &companions, !places->options->no_demangle);
	}
	binary->dwarf_was_opened = true;
	return binary->dwarf;
}

static void resolve_all_in_elf(struct binary *binary, struct resolution *places, size_t count,
			       unsigned detail, unsigned jobs, struct output *scratch)
{
	size_t run = 0;

	load_elf_names(binary, places, count);
	/* A position outside the segments is no address, so DWARF gets the runs between such. */
	for (size_t i = 0; i <= count; i++) {
		if (i < count && resolve_in_elf(binary, &places[i], scratch))
			continue;
		if (detail && i > run && dwarf_of(binary))
			debug_info_resolve(binary->dwarf, places + run, i - run, detail, jobs);
		run = i + 1;
	}
}

static void resolve_in_jit(struct binary *binary, struct resolution *place, unsigned detail,
			   struct output *scratch)
{
	struct source_frame frame = { 0 };

	if (jit_needs_map(place->position))
		binary_find_files(binary);
	set_symbol(binary, place,
		   jit_find(&binary->jit, place->position, &place->address,
			    detail & RESOLVE_LINES ? &frame : NULL),
		   false, scratch);
	if (frame.file && place->symbol) {
		frame.function = place->symbol;
		frame.linkage_name = place->linkage_name;
		place->frames = arena_copy(&binary->log.text, &frame, sizeof(frame));
		place->frame_count = 1;
	}
}

static struct symbol find_in_kernel(struct binary *binary, uint64_t address)
{
	const struct binary_identity *identity = &binary->identity;
	const struct kernel_list *list = binary->kernel_list;

	if (!list)
		return (struct symbol){ identity->path, identity->start, identity->length };

	struct symbol symbol =
		kernel_list_find(list, identity->kind == BINARY_MODULE ? binary->name : NULL,
				 address - list->slide, &binary->log.text);

	symbol.start += list->slide;
	return symbol;
}

void binary_resolve(struct binary *binary, struct resolution *places, size_t count, unsigned detail,
		    unsigned jobs)
{
	LOCK_SCOPE(&binary->lock);
	AUTO_OUTPUT struct output scratch = { 0 };
	enum binary_kind kind = binary->identity.kind;

	for (size_t i = 0; i < count; i++)
		places[i].address = places[i].position;
	if (kind == BINARY_JIT) {
		for (size_t i = 0; i < count; i++)
			resolve_in_jit(binary, &places[i], detail, &scratch);
		return;
	}
	binary_find_files(binary);
	if (binary->kernel_list || kind == BINARY_KERNEL_CODE)
		for (size_t i = 0; i < count; i++)
			set_symbol(binary, &places[i], find_in_kernel(binary, places[i].position),
				   false, &scratch);
	else
		resolve_all_in_elf(binary, places, count, detail, jobs, &scratch);
}
