/* From positions to names. */
#include "base/address_label.h"
#include <fnmatch.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/find/companions.h"
#include "symbols/find/segments.h"
#include "symbols/symbolizer/aliases.h"
#include "symbols/symbolizer/binary_state.h"
#include "symbols/unwind/unwind_table.h"

enum {
	LARGE_TABLE = 64 << 10 /* bytes */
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

static bool write_alias(const void *context, struct output *out, struct symbol symbol)
{
	const struct binary *binary = context;

	return write_shown_name(out, &binary->elf.table, symbol,
				(struct alias_rules){ !binary->readable_names.no_demangle,
						      binary->elf.linker_folds });
}

/* Each of the items begins with a position. */
static void load_elf_names(struct binary *binary, const void *items, size_t count, size_t item_size)
{
	const struct found_files *files = &binary->files;
	struct elf_names *elf = &binary->elf;
	uint64_t address;

	if (elf->is_loaded || !any_file(files))
		return;
	elf->is_loaded = true;
	find_bias(binary);
	elf->linker_folds = linker_can_fold(any_file(files));
	binary->readable_names.write_alias = write_alias;
	binary->readable_names.table = binary;
	if (files->code)
		elf->plt = plt_of(files->code);
	if (files->code && !files->dwarf)
		open_mini_debug_info(binary, files->code);
	if (elf_symbols_size(files->symbols, SHT_SYMTAB) +
		    elf_symbols_size(files->code, SHT_DYNSYM) >
	    LARGE_TABLE)
		for (size_t i = 0; i < count; i++)
			if (address_of(binary, key_of_item(items, i, item_size), &address))
				symbol_table_want(&elf->table, address);
	fill_symbol_table(binary);
}

/* A run of lookups with one symbol, whose readable name has been asked for. */
struct awaited_name {
	struct resolution *first, *end;
	uint32_t id;
	enum name_use use;
};

/* One call of binary_resolve(). */
struct request {
	struct binary *binary;
	struct resolution *lookups;
	size_t count;
	unsigned detail, jobs;
	VECTOR(struct awaited_name) awaited;
};

static void set_symbol(struct request *request, struct resolution *lookup, struct symbol symbol,
		       enum name_use use)
{
	if (!symbol.name)
		return;
	lookup->symbol = lookup->linkage_name = symbol.name;
	lookup->symbol_start = symbol.start;
	lookup->symbol_size = symbol.size;

	struct awaited_name *last = request->awaited.count ? &VECTOR_LAST(&request->awaited) : NULL;

	if (last && last->end == lookup && last->first->symbol == symbol.name &&
	    last->first->symbol_start == symbol.start && last->use == use)
		last->end++;
	else if (use != NAME_BY_ITSELF || may_be_mangled(symbol.name))
		VECTOR_PUSH(&request->awaited,
			    { lookup, lookup + 1,
			      readable_names_ask(&request->binary->readable_names, symbol, use),
			      use });
}

static void make_names_readable(struct request *request)
{
	struct readable_names *names = &request->binary->readable_names;

	readable_names_make(names, request->jobs);
	VECTOR_EACH(run, &request->awaited) {
		const char *readable = readable_names_get(names, run->id);

		for (struct resolution *lookup = run->first; lookup < run->end; lookup++) {
			lookup->symbol = readable;
			if (run->use == NAME_OF_STUB)
				lookup->linkage_name = readable;
		}
	}
	vector_free(&request->awaited);
}

static void name_in_elf(struct request *request, struct resolution *lookup)
{
	struct elf_names *elf = &request->binary->elf;
	struct symbol stub = plt_find(&elf->plt, &elf->table, lookup->address);

	if (stub.name) {
		set_symbol(request, lookup, stub, NAME_OF_STUB);
		return;
	}
	if (!symbol_table_covers(&elf->table, lookup->address)) {
		symbol_table_free(&elf->table);
		fill_symbol_table(request->binary);
	}

	struct symbol symbol = symbol_table_find(&elf->table, lookup->address);

	if (symbol.name)
		set_symbol(request, lookup, symbol, NAME_IN_TABLE);
	else
		set_symbol(request, lookup, go_table_find(&request->binary->go, lookup->address),
			   NAME_BY_ITSELF);
}

static struct symbol function_in_unwind_table(struct binary *binary, uint64_t address)
{
	struct unwind_table *table = binary_open_unwind_table(binary);
	struct cfi_entry entry;

	if (!table || !unwind_table_entry(table, address, &entry))
		return (struct symbol){ 0 };

	AUTO_FREE char *label = address_label(binary->name, entry.start);

	return (struct symbol){ arena_text(&binary->readable_names.text, label), entry.start,
				entry.size };
}

/* Stripping leaves the unwind tables, which have an entry for each function. */
static void label_unnamed_functions(struct request *request)
{
	struct symbol function = { 0 };

	for (size_t i = 0; i < request->count; i++) {
		struct resolution *lookup = &request->lookups[i];
		uint64_t address;

		if (lookup->symbol || !address_of(request->binary, lookup->position, &address))
			continue;
		if (address - function.start >= function.size)
			function = function_in_unwind_table(request->binary, address);
		lookup->label = function.name;
		lookup->symbol_start = function.start;
		lookup->symbol_size = function.size;
	}
}

static struct elf_file *open_companion(void *context, const char *path, const struct build_id *id)
{
	struct binary *binary = context;

	return find_companion(&binary->symbolizer->search_paths, &binary->log, binary->files.dwarf,
			      path, id);
}

static void list_split_files(void *context, const char *path, struct arena *text, path_list *paths)
{
	const struct binary *binary = context;

	find_split_files(&binary->symbolizer->search_paths, &binary->files, path, text, paths);
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	const struct search_paths *search_paths = &binary->symbolizer->search_paths;
	const struct elf_file *file = binary->files.dwarf;

	if (!binary->dwarf_was_opened && file) {
		const struct elf_file *code = binary->files.code ?: file;
		bool is_cached =
			!search_paths->options->pack && !strcmp(path_base_name(code->path), "elf");
		struct debug_companions companions = {
			open_companion, binary, is_cached ? binary->identity.path : code->path,
			list_split_files, binary->symbolizer->shared
		};

		binary->dwarf =
			debug_info_open(file, &companions, !search_paths->options->no_demangle);
	}
	binary->dwarf_was_opened = true;
	return binary->dwarf;
}

/* A position outside the segments is no address, so DWARF gets the runs between such. */
static void add_dwarf_frames(const struct request *request)
{
	struct binary *binary = request->binary;
	uint64_t address;

	for (size_t i = 0, run = 0; i <= request->count; i++) {
		if (i < request->count &&
		    address_of(binary, request->lookups[i].position, &address))
			continue;
		if (i > run && binary_debug_info(binary))
			debug_info_resolve(binary->dwarf, request->lookups + run, i - run,
					   request->detail, request->jobs);
		run = i + 1;
	}
}

/* `perf inject --jit` misreads V8's line tables. V8 names its code "KIND:name FILE:LINE". */
static bool has_garbled_lines(const struct request *request)
{
	const char *name = request->count ? request->lookups[0].linkage_name : NULL;

	return name && is_injected_jit_file(&request->binary->identity) &&
	       !fnmatch("@(JS|Eval|Script|Function|LazyCompile):[!:]*", name, FNM_EXTMATCH);
}

static void resolve_in_elf(struct request *request)
{
	struct resolution *lookups = request->lookups;

	load_elf_names(request->binary, lookups, request->count, sizeof(*lookups));
	for (size_t i = 0; i < request->count; i++)
		if (address_of(request->binary, lookups[i].position, &lookups[i].address))
			name_in_elf(request, &lookups[i]);
	make_names_readable(request);
	label_unnamed_functions(request);
	if (request->detail && !has_garbled_lines(request))
		add_dwarf_frames(request);
	for (size_t i = 0;
	     request->detail && request->binary->go.function_count && i < request->count; i++)
		if (lookups[i].symbol && !lookups[i].frame_count)
			go_table_add_frames(&request->binary->go, &lookups[i], request->detail,
					    &request->binary->log.text);
}

static void add_jit_frame(struct binary *binary, struct resolution *lookup)
{
	struct source_frame frame = { lookup->symbol, lookup->linkage_name };

	if (lookup->symbol && jit_find_line(&binary->jit, lookup->position, &frame)) {
		lookup->frames = arena_copy(&binary->log.text, &frame, sizeof(frame));
		lookup->frame_count = 1;
	}
}

static void resolve_in_jit(struct request *request)
{
	struct binary *binary = request->binary;
	struct resolution *lookups = request->lookups;

	for (size_t i = 0; i < request->count; i++)
		set_symbol(request, &lookups[i],
			   jit_find(&binary->jit, lookups[i].position, &lookups[i].address),
			   NAME_BY_ITSELF);
	make_names_readable(request);
	for (size_t i = 0; i < request->count && request->detail & RESOLVE_LINES; i++)
		add_jit_frame(binary, &lookups[i]);
}

/* Without a list, the binary is one piece of code that the kernel made and named. */
static void resolve_in_kernel(struct request *request)
{
	struct binary *binary = request->binary;
	const struct binary_identity *identity = &binary->identity;
	const char *module = identity->kind == BINARY_MODULE ? binary->name : NULL;
	struct kallsyms_finder finder = { &binary->log.text };

	for (size_t i = 0; i < request->count; i++) {
		struct resolution *lookup = &request->lookups[i];
		struct symbol symbol = { identity->path, identity->start, identity->length };

		if (binary->kernel_list)
			symbol = kernel_list_find(binary->kernel_list, module, lookup->position,
						  &finder);
		set_symbol(request, lookup, symbol, NAME_BY_ITSELF);
	}
	make_names_readable(request);
}

/* For what no file has named. */
static void resolve_in_recording(struct request *request)
{
	const struct binary_identity *identity = &request->binary->identity;

	for (size_t i = 0; i < request->count && identity->recorded_symbols.count; i++) {
		struct resolution *lookup = &request->lookups[i];
		uint64_t address = lookup->position - identity->recorded_bias;
		const struct named_range *found =
			VECTOR_FLOOR(&identity->recorded_symbols, address);

		/* An interpreted caller's address is exact, but has had 1 taken off like any
		 * other's. */
		if (!found || address - found->start >= found->size) {
			address += address % 2;
			found = VECTOR_FLOOR(&identity->recorded_symbols, address);
		}
		if (lookup->symbol || !found || address - found->start >= found->size)
			continue;
		lookup->address = address;
		lookup->label = NULL;
		set_symbol(request, lookup,
			   (struct symbol){ found->name, found->start, found->size },
			   NAME_BY_ITSELF);
	}
	make_names_readable(request);
}

static bool is_named_by_kernel(const struct binary *binary)
{
	return binary->kernel_list || binary->identity.kind == BINARY_KERNEL_CODE;
}

void binary_expect(struct binary *binary, const void *items, size_t count, size_t item_size)
{
	LOCK_SCOPE(&binary->lock);

	if (binary->identity.kind == BINARY_JIT)
		return;
	binary_find_files(binary);
	if (!is_named_by_kernel(binary))
		load_elf_names(binary, items, count, item_size);
}

void binary_resolve(struct binary *binary, struct resolution *lookups, size_t count,
		    unsigned detail, unsigned jobs)
{
	LOCK_SCOPE(&binary->lock);
	struct request request = { binary, lookups, count, detail, jobs };

	for (size_t i = 0; i < count; i++)
		lookups[i].address = lookups[i].position;
	if (binary->identity.kind == BINARY_JIT) {
		resolve_in_jit(&request);
		return;
	}
	binary_find_files(binary);
	if (is_named_by_kernel(binary))
		resolve_in_kernel(&request);
	else
		resolve_in_elf(&request);
	resolve_in_recording(&request);
}
