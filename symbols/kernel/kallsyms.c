#include "symbols/kernel/kallsyms.h"

#include "base/sort.h"
#include "symbols/hex.h"

enum {
	PAGE = 4096,
	/* No function is this long, so such a distance to the next symbol is a gap. */
	LONGEST_FUNCTION = 1 << 20,
	USUAL_LINE = 36
};

struct kallsyms_entry {
	uint64_t address;
	uint32_t name; /* an offset in the text */
	string_id module : 31;
	bool is_code : 1;
};

static char *end_word(char *word)
{
	char *end = word + strcspn(word, " \t");

	if (*end)
		*end++ = '\0';
	while (is_blank(*end))
		end++;
	return end;
}

static void note_module(struct kallsyms *list, struct kallsyms_entry *entry, char *name)
{
	end_word(name);
	entry->module = string_pool_add(&list->modules, name);
	while (list->module_starts.count <= entry->module)
		VECTOR_PUSH(&list->module_starts, 0);

	uint64_t *start = &list->module_starts.items[entry->module];

	if (entry->is_code && (!*start || entry->address < *start))
		*start = entry->address;
}

static void parse_line(struct kallsyms *list, char *line, size_t length)
{
	struct kallsyms_entry entry = { 0 };
	char *last = line + length - 1;

	while (is_blank(*line))
		line++;

	char *type = read_hex_field(line, &entry.address);

	if (!type || !entry.address || !type[0] || !is_blank(type[1]))
		return;

	char *name = type + 2;

	while (is_blank(*name))
		name++;
	/* Absolute symbols are no places, and ARM's $x and $d are no names. */
	if (!*name || *name == '$' || (*type | 0x20) == 'a')
		return;
	entry.name = (uint32_t)(name - list->text.bytes);
	entry.is_code = (*type | 0x20) == 't' || (*type | 0x20) == 'w';
	if (*last == ']' || is_blank(*last)) {
		char *module = end_word(name);

		if (*module == '[')
			note_module(list, &entry, module);
	}
	VECTOR_PUSH(&list->entries, entry);
}

struct kallsyms kallsyms_parse(struct file_contents text)
{
	struct kallsyms list = { .text = text };
	struct lines lines = lines_over(text.bytes, text.size);
	size_t length;

	VECTOR_RESERVE(&list.entries, text.size / USUAL_LINE);
	for (char *line; (line = lines_next(&lines, &length));)
		if (length)
			parse_line(&list, line, length);

	/* The kernel's own symbols come in order; those of modules do not. */
	for (size_t i = 1; i < list.entries.count; i++) {
		if (list.entries.items[i].address < list.entries.items[i - 1].address) {
			VECTOR_SORT_BY_KEY(&list.entries);
			break;
		}
	}
	return list;
}

void kallsyms_free(struct kallsyms *list)
{
	file_contents_free(&list->text);
	vector_free(&list->entries);
	string_pool_free(&list->modules);
	vector_free(&list->module_starts);
}

uint64_t kallsyms_address_of(const struct kallsyms *list, const char *name)
{
	VECTOR_EACH(entry, &list->entries)
		if (!entry->module && !strcmp(list->text.bytes + entry->name, name))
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

struct symbol kallsyms_find(const struct kallsyms *list, uint64_t address, const char **module)
{
	/* Of several names for one address this is the last, as in perf. */
	const struct kallsyms_entry *entry = VECTOR_FLOOR(&list->entries, address);

	*module = "";
	if (!entry || !entry->is_code)
		return (struct symbol){ 0 };

	const char *name = list->text.bytes + entry->name;
	const struct kallsyms_entry *next = entry + 1;
	bool is_last = entry == &VECTOR_LAST(&list->entries) || next->module != entry->module ||
		       next->address - entry->address > LONGEST_FUNCTION;
	uint64_t size = is_last ? PAGE - entry->address % PAGE : next->address - entry->address;

	if (address - entry->address >= size || !strcmp(name, "_etext") ||
	    !strcmp(name, "_einittext"))
		return (struct symbol){ 0 };
	*module = string_pool_text(&list->modules, entry->module);
	return (struct symbol){ name, entry->address, size };
}
