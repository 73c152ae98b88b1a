#include "symbols/kernel/kernel.h"

#include "base/parallel.h"
#include "base/text.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/kernel/layout.h"

#define LIVE_LIST "/proc/kallsyms"
#define KERNEL_NAME "[kernel.kallsyms]"

enum {
	PAGE = 4096
};

void kernel_init(struct kernel *kernel, struct search_paths *search_paths,
		 struct shared_cache *cache)
{
	*kernel = (struct kernel){ .search_paths = search_paths,
				   .cache = cache,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .identity = { .kind = BINARY_KERNEL, .path = KERNEL_NAME } };
}

static void close_list(struct kernel_list *list)
{
	shared_cache_release(list->symbols);
	search_log_restart(&list->log);
	*list = (struct kernel_list){ .log = list->log };
}

void kernel_close_lists(struct kernel *kernel)
{
	close_list(&kernel->best);
	close_list(&kernel->live);
	for (size_t i = 0; i < COUNT_OF(kernel->packed); i++)
		close_list(&kernel->packed[i]);
}

void kernel_free(struct kernel *kernel)
{
	kernel_close_lists(kernel);
	search_log_free(&kernel->best.log);
	search_log_free(&kernel->live.log);
	for (size_t i = 0; i < COUNT_OF(kernel->packed); i++)
		search_log_free(&kernel->packed[i].log);
}

void kernel_identify(struct kernel *kernel, const struct binary_identity *identity)
{
	LOCK_SCOPE(&kernel->lock);

	kernel->identity = *identity;
}

static struct build_id build_id_in_sysfs(const char *path)
{
	AUTO(file_contents_free) struct file_contents notes = { 0 };

	error_free(file_read_regular(path, 1 << 20, &notes, NULL));
	return build_id_in_notes(cursor_over(notes.bytes, notes.size, false));
}

struct build_id running_build_id(void)
{
	return build_id_in_sysfs("/sys/kernel/notes");
}

/* The symbol whose run-time address the recording holds, or NULL. */
static const char *reference_symbol(const struct binary_identity *identity)
{
	size_t length = strlen(KERNEL_NAME);

	if (!identity->offset)
		return NULL;
	return starts_with(identity->path, KERNEL_NAME) && identity->path[length]
		       ? identity->path + length
		       : "_text";
}

uint64_t kernel_slide(const struct binary_identity *identity, const struct elf_file *vmlinux)
{
	const char *reference = reference_symbol(identity);
	uint64_t address = reference ? elf_symbol_value(vmlinux, reference) : 0;

	return address ? identity->offset - address : 0;
}

/* Why the running kernel cannot be the recorded one, going by the header alone; or NULL. */
static const char *objection_to_running(const struct kernel *kernel)
{
	const struct origin *origin = &kernel->search_paths->origin;
	const struct build_id running = running_build_id(), *recorded = &kernel->identity.build_id;

	if (recorded->size && running.size) {
		if (!build_id_equal(recorded, &running))
			return "this machine runs another kernel: the build id differs";
	} else if (origin->other_release) {
		return "this machine runs another kernel: the release differs";
	}
	if (!kernel->identity.offset && !(origin->may_be_this_boot && origin->same_host))
		return "the kernel's address was not recorded, and may have been another";
	return NULL;
}

static const char *objection_to_list(const struct kernel *kernel, struct kernel_list *list)
{
	const char *reference = reference_symbol(&kernel->identity);

	if (!list->symbols->entries.count)
		return "it holds no addresses, as when kernel.kptr_restrict hides them";
	if (reference) {
		uint64_t address = kallsyms_address_of(list->symbols, reference);

		if (!address && !list->is_given)
			return "it lacks the symbol whose address was recorded";
		list->slide = address ? kernel->identity.offset - address : 0;
	}
	return list->has_recorded_id ? NULL
				     : objection_to_list_layout(&kernel->search_paths->origin,
								&kernel->identity, list);
}

static void try_list(const struct kernel *kernel, struct kernel_list *list, const char *path,
		     bool is_given, bool has_recorded_id)
{
	if (list->path)
		return;

	struct error *error = kallsyms_get(kernel->cache, path, &list->symbols);

	if (path == kernel->search_paths->options->kallsyms
		    ? search_log_given_failed(&list->log, path, error)
		    : search_log_failed(&list->log, path, error))
		return;
	list->is_given = is_given;
	list->has_recorded_id = has_recorded_id;
	list->slide = 0;

	const char *objection = objection_to_list(kernel, list);

	if (objection) {
		search_log_refuse(&list->log, path, objection);
		shared_cache_release(TAKE(list->symbols));
	} else {
		list->path = search_log_note(&list->log, path, "used for symbols");
	}
}

static const struct kernel_list *live_list(struct kernel *kernel)
{
	struct kernel_list *list = &kernel->live;

	if (!list->was_sought) {
		const char *objection = objection_to_running(kernel);

		if (objection)
			search_log_refuse(&list->log, LIVE_LIST, objection);
		else
			try_list(kernel, list, LIVE_LIST, false,
				 kernel->identity.build_id.size && running_build_id().size);
	}
	list->was_sought = list->is_live = true;
	return list;
}

bool kernel_may_be_running(struct kernel *kernel)
{
	LOCK_SCOPE(&kernel->lock);

	return !objection_to_running(kernel);
}

const struct kernel_list *kernel_running_list(struct kernel *kernel)
{
	LOCK_SCOPE(&kernel->lock);
	const struct kernel_list *list = live_list(kernel);

	return list->path ? list : NULL;
}

const struct kernel_list *kernel_packed_list(struct kernel *kernel, struct search_log *log,
					     struct kernel_list packed)
{
	LOCK_SCOPE(&kernel->lock);
	struct kernel_list *list = &kernel->packed[packed.is_live];

	if (!list->was_sought) {
		try_list(kernel, list, packed.path, true, true);
		list->was_sought = true;
		list->is_given = packed.is_given;
		list->is_live = packed.is_live;
		list->has_recorded_id = packed.has_recorded_id;
	}
	search_log_append(log, &list->log);
	return list->path ? list : NULL;
}

static void try_given_lists(struct kernel *kernel)
{
	struct kernel_list *list = &kernel->best;
	const char *given = kernel->search_paths->options->kallsyms;
	const char *recording = kernel->search_paths->origin.context.recording_path;
	const struct build_id *recorded = &kernel->identity.build_id;
	bool is_live = given && !strcmp(given, LIVE_LIST);
	struct build_id running = is_live ? running_build_id() : (struct build_id){ 0 };

	if (recorded->size && running.size && !build_id_equal(recorded, &running))
		search_log_refuse(&list->log, given, objection_to_running(kernel));
	else if (given)
		try_list(kernel, list, given, true, recorded->size && running.size);
	if (recording)
		try_list(kernel, list,
			 arena_format(&list->log.text, "%s/kcore_dir/kallsyms", recording), true,
			 false);
}

/* A copy may be from any boot, so it is of no use unless the slide can be worked out. */
static void try_cached_lists(struct kernel *kernel)
{
	struct search_paths *search_paths = kernel->search_paths;
	struct kernel_list *list = &kernel->best;
	bool has_id = kernel->identity.build_id.size;
	struct build_id id = has_id ? kernel->identity.build_id : running_build_id();
	AUTO_VECTOR path_list paths = { 0 };

	if (list->path || !id.size || !kernel->identity.offset ||
	    (!has_id && objection_to_running(kernel)))
		return;
	for (size_t i = !search_paths->home_cache; i <= search_paths->caches.count; i++)
		try_list(kernel, list,
			 arena_format(&list->log.text, "%s/.build-id/%s/kallsyms",
				      i ? search_paths->caches.items[i - 1]
					: search_paths->home_cache,
				      build_id_path(&id).text),
			 false, has_id);
	if (!list->path)
		directory_index_with_name(search_paths_index(search_paths), "kallsyms", &paths);
	VECTOR_EACH(path, &paths)
		if (strstr(*path, build_id_text(&id).hex))
			try_list(kernel, list, *path, false, has_id);
}

/* The kernel's own list, which may have no path. What was tried goes to `log`, if that is given. */
static const struct kernel_list *best_list(struct kernel *kernel, struct search_log *log)
{
	if (!kernel->best.was_sought) {
		try_given_lists(kernel);
		try_cached_lists(kernel);
		kernel->best.was_sought = true;
	}
	if (log)
		search_log_append(log, &kernel->best.log);
	if (kernel->best.path)
		return &kernel->best;

	const struct kernel_list *live = live_list(kernel);

	if (log)
		search_log_append(log, &live->log);
	return live;
}

static void search_vmlinux(struct search *search)
{
	static const struct {
		const char *before, *after;
	} usual[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/boot/vmlinux-", "" },
		{ "/boot/vmlinux-", ".gz" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const char *root = search->search_paths->root,
		   *release = search->search_paths->origin.context.kernel_release;

	search_by_build_id(search);
	for (size_t i = 0; release && i < COUNT_OF(usual); i++)
		search_path(search, TRUST_NOTHING, "%s%s%s%s", root, usual[i].before, release,
			    usual[i].after);
	search_path(search, TRUST_NOTHING, "%s/boot/vmlinux", root);
	search_path(search, TRUST_NOTHING, "vmlinux");
}

static void search_given_vmlinux(const struct kernel *kernel, struct search *search,
				 const char *path)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;

	if (search_log_given_failed(search->log, path, elf_file_open(path, &file)))
		return;

	const char *objection = search->found->build_id.size
					? NULL
					: objection_to_vmlinux_layout(&kernel->search_paths->origin,
								      &kernel->identity, file);

	if (objection)
		search_log_refuse(search->log, path, objection);
	else
		search_offer(search, TAKE(file), TRUST_USER);
}

const struct kernel_list *kernel_search(struct kernel *kernel, struct search *search)
{
	LOCK_SCOPE(&kernel->lock);
	const struct symbol_options *options = kernel->search_paths->options;
	struct found_files *found = search->found;
	const struct kernel_list *list = NULL;

	if (options->vmlinux)
		search_given_vmlinux(kernel, search, options->vmlinux);
	if (!found->symbols && (options->kallsyms || !found->build_id.size)) {
		list = best_list(kernel, search->log);
		if (list->path && list->is_given)
			return list;
		if (list->path && !found->build_id.size)
			found->build_id = running_build_id();
	}
	if (found->build_id.size && kernel->identity.offset)
		search_vmlinux(search);
	if (found->symbols)
		return NULL;
	list = list ?: best_list(kernel, search->log);
	return list->path ? list : NULL;
}

/* Modules do not move with the kernel, so each must be where the recording had it. */
static bool holds_module(const struct kernel_list *list, struct search *search, const char *name)
{
	const struct binary_identity *identity = search->identity;

	if (!list->path)
		return false;

	uint64_t start = kallsyms_module_start(list->symbols, name);

	if (!start) {
		search_log_note(search->log, list->path, "does not list the module");
		return false;
	}
	if (list->slide || start - identity->start >= (list->is_given ? identity->length : PAGE)) {
		search_log_refuse(search->log, list->path,
				  "the module was loaded at another address, as after a restart");
		return false;
	}
	if (list->is_live && identity->build_id.size) {
		AUTO_FREE char *path = xasprintf("/sys/module/%.*s/notes/.note.gnu.build-id",
						 (int)strlen(name) - 2, name + 1);
		struct build_id loaded = build_id_in_sysfs(path);

		if (loaded.size && !build_id_equal(&loaded, &identity->build_id)) {
			search_log_refuse(search->log, list->path,
					  "the build id of the loaded module differs");
			return false;
		}
	}
	search_log_note(search->log, list->path, "used for symbols");
	return true;
}

static const struct kernel_list *list_with_module(struct kernel *kernel, struct search *search,
						  const char *name)
{
	LOCK_SCOPE(&kernel->lock);
	const struct kernel_list *list = best_list(kernel, NULL);

	if (!list->path)
		best_list(kernel, search->log);
	if (holds_module(list, search, name))
		return list;
	return !list->is_live && holds_module(live_list(kernel), search, name) ? &kernel->live
									       : NULL;
}

const struct kernel_list *kernel_search_module(struct kernel *kernel, struct search *search,
					       const char *name)
{
	/* A list knows the addresses of all sections, so it goes first where it is surely right. */
	bool prefers_list =
		!search->identity->build_id.size || kernel->search_paths->options->kallsyms;
	const struct kernel_list *list =
		prefers_list ? list_with_module(kernel, search, name) : NULL;

	if (!list)
		search_everywhere(search);
	return prefers_list || search->found->symbols ? list
						      : list_with_module(kernel, search, name);
}

struct symbol kernel_list_find(const struct kernel_list *list, const char *module, uint64_t address,
			       struct kallsyms_finder *finder)
{
	const char *holder;
	struct symbol symbol = kallsyms_find(list->symbols, address - list->slide, finder, &holder);
	/* Code that had no mapping of its own can be named only from the same boot. */
	bool is_same_boot = !list->slide && (list->is_given || list->is_live);

	symbol.start += list->slide;
	return (module ? !strcmp(holder, module) : !*holder || is_same_boot) ? symbol
									     : (struct symbol){ 0 };
}

bool kernel_is_running(struct kernel *kernel)
{
	LOCK_SCOPE(&kernel->lock);
	const struct origin *origin = &kernel->search_paths->origin;
	const struct build_id running = running_build_id(), *recorded = &kernel->identity.build_id;

	if (recorded->size && running.size)
		return build_id_equal(recorded, &running);
	if (origin->same_host && origin->same_release && origin->may_be_this_boot)
		return true;

	const struct kernel_list *list = best_list(kernel, NULL);

	return list->path && !list->is_given;
}
