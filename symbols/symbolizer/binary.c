#include "base/parallel.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/kernel/module_name.h"
#include "symbols/symbolizer/binary_state.h"
#include "symbols/symbolizer/packing.h"
#include "symbols/unwind/jit_rule.h"
#include "symbols/unwind/unwind_table.h"

struct symbol_cache *symbol_cache_create(void)
{
	struct symbol_cache *cache = xcalloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->symbol_dirs.lock, NULL);
	return cache;
}

void symbol_cache_destroy(struct symbol_cache *cache)
{
	if (!cache)
		return;
	directory_index_free(&cache->symbol_dirs.index);
	shared_cache_free(&cache->shared);
	free(cache);
}

static struct symbolizer *create_with_cache(const struct symbol_options *options,
					    const struct symbol_context *context,
					    struct symbol_cache *cache)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->shared = &cache->shared;
	search_paths_init(&symbolizer->search_paths, options, context, &cache->symbol_dirs);
	kernel_init(&symbolizer->kernel, &symbolizer->search_paths, &cache->shared);
	jit_shared_init(&symbolizer->jits, &symbolizer->search_paths);
	pthread_mutex_init(&symbolizer->lock, NULL);
	return symbolizer;
}

struct symbolizer *symbolizer_create(const struct symbol_options *options,
				     const struct symbol_context *context)
{
	struct symbol_cache *cache = options->cache ?: symbol_cache_create();
	struct symbolizer *symbolizer = create_with_cache(options, context, cache);

	symbolizer->own_cache = options->cache ? NULL : cache;
	/* Later inputs mostly find what the first has left in the cache. */
	if (!cache->shared.inputs++ && context->preloads)
		symbolizer->preloader = create_with_cache(options, context, cache);
	return symbolizer;
}

void binary_close_files(struct binary *binary)
{
	unwind_table_close(TAKE(binary->unwind_table));
	debug_info_close(TAKE(binary->dwarf));
	readable_names_free(&binary->readable_names);
	jit_close(&binary->jit);
	vector_free(&binary->elf.variables);
	string_pool_free(&binary->elf.kernel_variables);
	symbol_table_free(&binary->elf.table);
	plt_free(&binary->elf.plt);
	go_table_free(&binary->go);
	elf_file_close(binary->elf.mini_debug_info);
	found_files_free(&binary->files);
	search_log_restart(&binary->log);
	binary->readable_names =
		(struct readable_names){ .no_demangle = binary->readable_names.no_demangle };
	binary->elf = (struct elf_names){ 0 };
	binary->kernel_list = NULL;
	binary->was_sought = binary->dwarf_was_opened = binary->unwind_table_was_opened = false;
}

void symbolizer_close_files(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	symbolizer_end_preloading(symbolizer);
	VECTOR_EACH(each, &symbolizer->binaries) {
		struct binary *binary = *each;

		if (!binary->was_sought && !jit_files_were_sought(&binary->jit.files))
			continue;

		struct binary_status status = binary_status(binary);

		status.file = arena_text(&binary->log.text, status.file);
		status.debug_file = arena_text(&binary->log.text, status.debug_file);
		binary->closed_status = arena_copy(&binary->log.text, &status, sizeof(status));
		binary_close_files(binary);
	}
	jit_shared_close(&symbolizer->jits);
	kernel_close_lists(&symbolizer->kernel);
}

static void binary_destroy(struct binary *binary)
{
	binary_close_files(binary);
	search_log_free(&binary->log);
	free(binary);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	symbolizer_end_preloading(symbolizer);
	VECTOR_EACH(binary, &symbolizer->binaries)
		binary_destroy(*binary);
	vector_free(&symbolizer->binaries);
	jit_shared_free(&symbolizer->jits);
	kernel_free(&symbolizer->kernel);
	search_paths_free(&symbolizer->search_paths);
	symbol_cache_destroy(symbolizer->own_cache);
	free(symbolizer);
}

void symbolizer_set_times(struct symbolizer *symbolizer, uint64_t first, uint64_t last)
{
	struct symbol_context context = symbolizer->search_paths.origin.context;

	/* A longer span comes of a damaged sample. */
	if (context.last_time || last - first > 30 * 24 * 3600 * SECOND)
		return;
	context.first_time = first;
	context.last_time = last;
	symbolizer->search_paths.origin = origin_of(&context);
}

static const char *module_name(struct search_log *log, const char *path)
{
	AUTO_FREE char *name = kernel_module_name(path);

	return arena_text(&log->text, name);
}

static const char *name_of(struct binary *binary)
{
	const char *path = binary->identity.path;

	switch (binary->identity.kind) {
	case BINARY_KERNEL:
		return "[kernel.kallsyms]";
	case BINARY_MODULE:
		return module_name(&binary->log, path);
	case BINARY_KERNEL_CODE:
		return path;
	default:
		return path_base_name(path);
	}
}

struct binary *symbolizer_add(struct symbolizer *symbolizer, const struct binary_identity *identity)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->symbolizer = symbolizer;
	binary->identity = *identity;
	binary->identity.path = arena_text(&binary->log.text, identity->path);
	binary->name = name_of(binary);
	binary->readable_names.no_demangle = symbolizer->search_paths.options->no_demangle;
	pthread_mutex_init(&binary->lock, NULL);
	if (identity->kind == BINARY_KERNEL)
		kernel_identify(&symbolizer->kernel, &binary->identity);
	if (identity->kind == BINARY_JIT) {
		jit_files_init(&binary->jit.files, &symbolizer->jits, &binary->identity,
			       &binary->log);
		binary->jit.lock = &binary->lock;
	}

	LOCK_SCOPE(&symbolizer->lock);

	VECTOR_PUSH(&symbolizer->binaries, binary);
	return binary;
}

const struct binary_identity *binary_identity(const struct binary *binary)
{
	return &binary->identity;
}

const char *binary_name(const struct binary *binary)
{
	return binary->name;
}

void binary_set_build_id(struct binary *binary, const struct build_id *id)
{
	LOCK_SCOPE(&binary->lock);

	if (binary->was_sought)
		return;
	binary->identity.build_id = *id;
	if (binary->identity.kind == BINARY_KERNEL)
		kernel_identify(&binary->symbolizer->kernel, &binary->identity);
}

void binary_extend_mapping(struct binary *binary, uint64_t end)
{
	LOCK_SCOPE(&binary->lock);

	if (!binary->was_sought)
		binary->identity.length = end - binary->identity.start;
}

struct build_id binary_build_id(struct binary *binary)
{
	LOCK_SCOPE(&binary->lock);
	const struct found_files *files = &binary->files;

	return binary->identity.build_id.size && !files->recorded_id_is_wrong
		       ? binary->identity.build_id
		       : files->build_id;
}

void binary_find_files(struct binary *binary)
{
	if (binary->was_sought)
		return;
	binary->was_sought = true;

	struct search_paths *search_paths = &binary->symbolizer->search_paths;
	struct kernel *kernel = &binary->symbolizer->kernel;
	AUTO(search_end)
	struct search search =
		search_begin(search_paths, &binary->identity, &binary->log, &binary->files);
	bool is_packed = binary_take_packed_files(binary, &search);

	if (is_packed && binary->identity.kind != BINARY_FILE)
		return;
	switch (binary->identity.kind) {
	case BINARY_FILE:
		/* A debug file that the pack lacks may be here. */
		if (is_packed)
			search_by_build_id(&search);
		else
			search_everywhere(&search);
		if (binary->files.code && !(binary->files.symbols && binary->files.dwarf))
			binary->go = go_table_of(binary->files.code);
		break;
	case BINARY_VDSO:
		kernel_search_vdso(kernel, &search);
		break;
	case BINARY_KERNEL:
		binary->kernel_list = kernel_search(kernel, &search);
		break;
	case BINARY_MODULE:
		binary->kernel_list = kernel_search_module(kernel, &search, binary->name);
		break;
	case BINARY_JIT:
		jit_files_seek_map(&binary->jit.files);
		break;
	case BINARY_KERNEL_CODE:
	case BINARY_OPAQUE:
		break;
	}
}

struct elf_symbols binary_linked_symbols(const struct binary *binary)
{
	const struct elf_file *file = binary->files.symbols ?: binary->files.code;

	if (!file || file->header.e_type == ET_REL || binary->kernel_list)
		return (struct elf_symbols){ 0 };
	return elf_symbols_of_type(file, binary->files.symbols ? SHT_SYMTAB : SHT_DYNSYM);
}

void binary_add_jitdump(struct binary *binary, const char *path)
{
	LOCK_SCOPE(&binary->lock);

	if (!binary->jit.files.recorded_dump)
		binary->jit.files.recorded_dump = arena_text(&binary->log.text, path);
}

void binary_add_jit_region(struct binary *binary, uint64_t start, uint64_t end)
{
	LOCK_SCOPE(&binary->lock);

	jit_files_add_region(&binary->jit.files, start, end);
}

void binary_inherit_jit(struct binary *child, struct binary *parent, struct jit_fork fork)
{
	child->jit.parent = &parent->jit;
	child->jit.fork = fork;
	child->jit.files.is_fork = true;
}

struct jit_place binary_jit_place(struct binary *binary, struct jit_query query)
{
	return jit_place(&binary->jit, query);
}

bool binary_jit_is_reused(struct binary *binary, uint64_t start, uint64_t end)
{
	return jit_is_reused(&binary->jit, start, end);
}

bool binary_has_unwind_records(struct binary *binary, bool has_dump)
{
	return jit_has_unwind_records(&binary->jit, has_dump);
}

const struct jit_code *binary_code_to_unwind(struct binary *binary, struct jit_place place,
					     uint64_t *offset)
{
	const struct jit_code *code = jit_code_of_place(&binary->jit, place, offset);

	return code && code->eh_frame_size ? code : NULL;
}

void binary_set_runtime(struct binary *binary, enum runtime runtime)
{
	binary->runtime = runtime;
}

enum runtime binary_runtime(const struct binary *binary)
{
	return binary->runtime;
}

struct unwind_table *binary_open_unwind_table(struct binary *binary)
{
	if (binary->identity.kind != BINARY_FILE && binary->identity.kind != BINARY_VDSO)
		return NULL;
	binary_find_files(binary);
	if (!binary->unwind_table_was_opened && binary->files.code)
		binary->unwind_table = unwind_table_open(
			binary->files.code, binary->files.dwarf ?: binary->files.symbols);
	binary->unwind_table_was_opened = true;
	return binary->unwind_table;
}

struct unwind_table *binary_unwind_table(struct binary *binary)
{
	LOCK_SCOPE(&binary->lock);

	return binary_open_unwind_table(binary);
}
