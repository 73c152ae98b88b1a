#include "symbols/kernel/kallsyms.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/mman.h>

#include "base/lines.h"
#include "base/sort.h"
#include "symbols/hex.h"

enum {
	PAGE = 4096,
	/* No function is this long, so such a distance to the next symbol is a gap. */
	LONGEST_FUNCTION = 1 << 20,
	USUAL_LINE = 36,
	LARGEST_LIST = 256 << 20,
	MOST_MODULES = 65535
};

struct kallsyms_entry {
	uint64_t address;
	uint32_t name; /* an offset in the text */
	uint16_t length : 14;
	bool is_code : 1, is_writable : 1;
	uint16_t module;
};

static uint16_t note_module(struct kallsyms *list, const char *name, size_t length,
			    uint64_t code_address)
{
	string_id module = string_pool_add_bytes(&list->modules, name, length);

	while (list->module_starts.count <= module)
		VECTOR_PUSH(&list->module_starts, 0);

	uint64_t *start = &list->module_starts.items[module];

	if (code_address && (!*start || code_address < *start))
		*start = code_address;
	return (uint16_t)module;
}

static const char *drop_blanks(const char *start, const char *end)
{
	while (end > start && is_blank(end[-1]))
		end--;
	return end;
}

/* Absolute symbols have no address in the code, and ARM's $x and $d only mark its kind. */
ALWAYS_INLINE void add_entry(struct kallsyms *list, uint64_t address, char type, const char *name,
			     size_t length, const char *module, const char *end)
{
	const char kind = (char)(type | 0x20);
	const bool is_code = (kind == 't') | (kind == 'w');

	if (!address) {
		list->has_hidden_addresses = true;
		return;
	}
	if (!length || length >= KALLSYMS_NAME_SIZE || *name == '$' || kind == 'a')
		return;
	/* Modules are found again by C string, and a NUL would make two of them one. */
	if (module && (list->module_starts.count > MOST_MODULES ||
		       memchr(module, '\0', (size_t)(end - module))))
		return;

	uint16_t id =
		module ? note_module(list, module, (size_t)(end - module), is_code ? address : 0)
		       : 0;

	*VECTOR_EXTEND(&list->entries, 1) =
		(struct kallsyms_entry){ address, (uint32_t)(name - list->text), length,
					 is_code, (kind == 'd') | (kind == 'b'), id };
}

static void parse_any_line(struct kallsyms *list, const char *line, const char *end)
{
	uint64_t address;

	end = drop_blanks(line, end);

	const char *type = read_hex_field(skip_blanks(line, end), end, &address);

	if (!type || end - type < 3 || !is_blank(type[1]))
		return;

	const char *name = skip_blanks(type + 2, end);
	const char *module = end[-1] == ']' ? memrchr(name, '[', (size_t)(end - name)) : NULL;

	add_entry(list, address, *type, name,
		  (size_t)((module ? drop_blanks(name, module) : end) - name), module, end);
}

/*
 * Nearly all lines are a 64-bit kernel's own, "ffffffff81000000 T name", and begin with the same
 * eight digits as the line before. Those are read at fixed columns.
 */
static void parse_lines(struct kallsyms *list, struct lines lines)
{
	enum {
		TYPE_AT = 17,
		NAME_AT = 19
	};
	const char *known_digits = "00000000";
	uint64_t known_value = 0;
	size_t length;

	for (const char *line; (line = lines_next_span(&lines, &length));) {
		uint64_t address = known_value, high = 0;

		if (LIKELY(length > NAME_AT && !memcmp(line, known_digits, 8) &&
			   line[TYPE_AT - 1] == ' ' && line[TYPE_AT] > ' ' &&
			   line[NAME_AT - 1] == ' ' && line[NAME_AT] > ' ' &&
			   line[length - 1] > ' ' && line[length - 1] != ']' &&
			   append_eight_digits(line + 8, &address))) {
			add_entry(list, address, line[TYPE_AT], line + NAME_AT, length - NAME_AT,
				  NULL, NULL);
			continue;
		}
		parse_any_line(list, line, line + length);
		if (length >= 8 && append_eight_digits(line, &high)) {
			known_digits = line;
			known_value = high;
		}
	}
}

static struct error *get_text(struct kallsyms *list, const char *path)
{
	AUTO_CLOSE int descriptor = -1;
	struct stat status;

	TRY(file_open_regular(path, &descriptor, &status));
	if (status.st_size && status.st_size <= LARGEST_LIST) {
		void *text = mmap(NULL, (size_t)status.st_size, PROT_READ,
				  MAP_PRIVATE | MAP_POPULATE, descriptor, 0);

		if (text == MAP_FAILED)
			return error_new("%s", strerror(errno));
		list->text = text;
		list->mapped_size = (size_t)status.st_size;
		return NULL;
	}
	/* /proc/kallsyms claims to be empty. */
	TRY(file_read_rest(descriptor, LARGEST_LIST, &list->copy));
	list->text = list->copy.bytes;
	return NULL;
}

struct error *kallsyms_read(struct kallsyms *list, const char *path)
{
	*list = (struct kallsyms){ 0 };
	TRY(get_text(list, path));

	size_t size = list->mapped_size ?: list->copy.size;

	TRY(text_refuse_wide(list->text, size));
	/* Some bytes of a large binary file would pass for a line. */
	if (list->text && memchr(list->text, '\0', MIN(size, USUAL_LINE)))
		return error_new("is not plain text, as a copy of /proc/kallsyms would be");
	VECTOR_RESERVE(&list->entries, size / USUAL_LINE);
	parse_lines(list, lines_over(list->text, size));
	if (!list->entries.count && !list->has_hidden_addresses)
		return error_new(
			size ? "is not a copy of /proc/kallsyms: no line is ADDRESS TYPE NAME"
			     : "is empty");
	VECTOR_SORT_BY_KEY(&list->entries);
	return NULL;
}

void kallsyms_free(struct kallsyms *list)
{
	if (list->mapped_size)
		munmap((void *)list->text, list->mapped_size);
	file_contents_free(&list->copy);
	vector_free(&list->entries);
	string_pool_free(&list->modules);
	vector_free(&list->module_starts);
	*list = (struct kallsyms){ 0 };
}

ALWAYS_INLINE bool is_named(const struct kallsyms *list, const struct kallsyms_entry *entry,
			    const char *name, size_t length)
{
	return entry->length == length && !memcmp(list->text + entry->name, name, length);
}

uint64_t kallsyms_address_of(const struct kallsyms *list, const char *name)
{
	size_t length = strlen(name);

	VECTOR_EACH(entry, &list->entries)
		if (!entry->module && is_named(list, entry, name, length))
			return entry->address;
	return 0;
}

uint64_t kallsyms_module_start(const struct kallsyms *list, const char *module)
{
	for (string_id id = 1; id < list->module_starts.count; id++)
		if (!strcmp(string_pool_text(&list->modules, id), module))
			return list->module_starts.items[id];
	return 0;
}

static struct symbol symbol_of(const struct kallsyms *list, const struct kallsyms_entry *entry,
			       struct arena *names)
{
	if (!entry || !entry->is_code || is_named(list, entry, "_etext", strlen("_etext")) ||
	    is_named(list, entry, "_einittext", strlen("_einittext")))
		return (struct symbol){ 0 };

	const struct kallsyms_entry *next = entry + 1;
	bool is_last = entry == &VECTOR_LAST(&list->entries) || next->module != entry->module ||
		       next->address - entry->address > LONGEST_FUNCTION;

	return (struct symbol){ arena_string(names, list->text + entry->name, entry->length),
				entry->address,
				is_last ? PAGE - entry->address % PAGE
					: next->address - entry->address };
}

struct symbol kallsyms_find(const struct kallsyms *list, uint64_t address,
			    struct kallsyms_finder *finder, const char **module)
{
	/* Of several names for one address this is the last, as in perf. */
	const struct kallsyms_entry *entry = VECTOR_FLOOR(&list->entries, address);

	if (entry != finder->entry)
		*finder = (struct kallsyms_finder){ finder->names, entry,
						    symbol_of(list, entry, finder->names) };
	*module = "";
	if (!entry || address - finder->symbol.start >= finder->symbol.size)
		return (struct symbol){ 0 };
	*module = string_pool_text(&list->modules, entry->module);
	return finder->symbol;
}

static struct error *make_list(void *value, const void *path, size_t *bytes)
{
	struct kallsyms *list = value;

	TRY(kallsyms_read(list, path));
	*bytes = list->mapped_size + list->copy.size +
		 list->entries.count * sizeof(*list->entries.items);
	return NULL;
}

static void free_list(void *list)
{
	kallsyms_free(list);
}

struct error *kallsyms_get(struct shared_cache *cache, const char *path,
			   const struct kallsyms **list)
{
	static const struct cached_kind kind = { sizeof(**list), make_list, free_list };
	AUTO_FREE char *key = xasprintf("kallsyms %s", path);

	return shared_cache_get(cache, key, &kind, path, (const void **)list);
}

/* The linker marks the bounds of sections. Without CONFIG_KALLSYMS_ALL, no other data is listed. */
static bool is_section_bound(const char *name)
{
	static const char *const patterns[] = { "__start_*", "__stop_*",  "__end_*",
						"_*_start",  "_*_begin",  "_*_stop",
						"_*_end",    "_[se]data", "_end" };

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

struct symbol kallsyms_find_variable(const struct kallsyms *list, uint64_t address,
				     char name[static KALLSYMS_NAME_SIZE])
{
	enum {
		MOST_ALIASES = 16
	};
	const struct kallsyms_entry *last = VECTOR_FLOOR(&list->entries, address);

	/* A variable ends where the kernel's next symbol starts. */
	if (!last || last == &VECTOR_LAST(&list->entries) || last[1].module)
		return (struct symbol){ 0 };
	for (size_t i = 0; i < MOST_ALIASES && i <= (size_t)(last - list->entries.items); i++) {
		const struct kallsyms_entry *entry = last - i;

		*(char *)mempcpy(name, list->text + entry->name, entry->length) = '\0';
		if (entry->address == last->address && entry->is_writable && !entry->module &&
		    !is_section_bound(name))
			return (struct symbol){ name, entry->address,
						last[1].address - entry->address };
	}
	return (struct symbol){ 0 };
}
