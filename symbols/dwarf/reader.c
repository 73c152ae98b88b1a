#include "symbols/dwarf/reader.h"

#include <dwarf.h>

#include "base/parallel.h"
#include "symbols/dwarf/handle.h"

enum {
	LINES_WORTH_A_THREAD = 128 << 10 /* bytes of a line program */
};

struct debug_reader *debug_reader_open(const struct debug_source *source)
{
	Dwarf *dwarf = debug_handle_open(&source->own, source->binary_path);

	if (!dwarf)
		return NULL;

	struct debug_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct debug_reader){ source, dwarf, .names.demangle = source->demangle };
	reader->split_files = (struct split_files){ &source->own, source->binary_path,
						    source->find_split_file, source->context };
	if (source->common.of[DEBUG_INFO].size || source->common.of[DEBUG_STR].size)
		reader->common = debug_handle_open(&source->common, NULL);
	if (reader->common)
		dwarf_setalt(dwarf, reader->common);
	return reader;
}

void debug_reader_close(struct debug_reader *reader)
{
	if (!reader)
		return;
	split_files_close(&reader->split_files);
	debug_handle_close(reader->dwarf);
	debug_handle_close(reader->common);
	function_names_free(&reader->names);
	VECTOR_EACH(lines, &reader->line_tables)
		line_table_close(&lines->table);
	set_free(&reader->line_tables);
	arena_free(&reader->results);
	free(reader);
}

static uint64_t number_or(Dwarf_Attribute *attribute, uint64_t otherwise)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) == 0 ? number : otherwise;
}

/* dwarf_formudata() would check it against .debug_line, which libdw is not shown. */
static uint64_t line_table_offset(Dwarf_Die *unit, const struct debug_sections *sections)
{
	Dwarf_Attribute offset;
	uint8_t size;

	if (!dwarf_attr(unit, DW_AT_stmt_list, &offset) ||
	    !dwarf_cu_die(unit->cu, unit, NULL, NULL, NULL, &size, NULL, NULL))
		return UINT64_MAX;

	struct cursor value = debug_section_at(sections, DEBUG_INFO,
					       (uintptr_t)offset.valp -
						       (uintptr_t)sections->of[DEBUG_INFO].bytes);
	uint64_t number = size == 8 ? cursor_u64(&value) : cursor_u32(&value);

	return value.overrun ? UINT64_MAX : number;
}

/* Good until the next call. */
static struct line_table *line_table_of(struct debug_reader *reader, Dwarf_CU *unit)
{
	size_t count = reader->line_tables.count;
	struct unit_lines *lines =
		SET_ENTRY(&reader->line_tables, &(struct unit_lines){ unit }, table);
	const struct debug_sections *sections = dwarf_cu_getdwarf(unit) == reader->dwarf
							? &reader->source->own
							: &reader->source->common;
	Dwarf_Die entry;

	if (reader->line_tables.count > count &&
	    dwarf_cu_die(unit, &entry, NULL, NULL, NULL, NULL, NULL, NULL))
		line_table_open(&lines->table, sections, line_table_offset(&entry, sections),
				debug_own_string(&entry, DW_AT_comp_dir));
	return &lines->table;
}

/* A file's number counts in the unit where it stands. A split unit uses its skeleton's table. */
static const char *path_of(struct debug_reader *reader, Dwarf_Die *skeleton, Dwarf_Attribute *file)
{
	if (!file)
		return NULL;

	Dwarf *dwarf = dwarf_cu_getdwarf(file->cu);
	Dwarf_CU *unit =
		dwarf == reader->dwarf || dwarf == reader->common ? file->cu : skeleton->cu;

	return line_table_path(line_table_of(reader, unit), number_or(file, UINT64_MAX),
			       &reader->results);
}

/* Here `file` and `line` are where the function was called, if it was inlined. */
static struct source_frame describe(struct debug_reader *reader, Dwarf_Die *skeleton,
				    Dwarf_Die *entry, unsigned detail)
{
	struct function_name name = function_name(&reader->names, entry);
	struct source_frame frame = { .function = name.readable, .linkage_name = name.linkage };
	Dwarf_Attribute value;

	if (!(detail & RESOLVE_LINES))
		return frame;
	frame.file = path_of(reader, skeleton, dwarf_attr(entry, DW_AT_call_file, &value));
	frame.line = number_or(dwarf_attr(entry, DW_AT_call_line, &value), 0);
	frame.declared_file =
		path_of(reader, skeleton, dwarf_attr_integrate(entry, DW_AT_decl_file, &value));
	frame.declared_line = number_or(dwarf_attr_integrate(entry, DW_AT_decl_line, &value), 0);
	return frame;
}

/* Names can be in a file that is missing. Such inlined code counts as its caller's. */
static uint32_t drop_nameless(struct source_frame *frames, uint32_t count)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (frames[i].function || i + 1 == count) {
			frames[kept++] = frames[i];
		} else {
			frames[i + 1].file = frames[i].file;
			frames[i + 1].line = frames[i].line;
		}
	}
	return kept;
}

/* Without RESOLVE_INLINES there is one frame: the outermost function, at the innermost line. */
static void give_frames(struct debug_reader *reader, const struct unit_lookup *lookup,
			const scope_vector *scopes, const struct source_frame *described,
			struct source_frame at, unsigned detail)
{
	bool inlines = detail & RESOLVE_INLINES && lookup->scope != NO_SCOPE;
	uint32_t count = inlines ? scopes->items[lookup->scope].depth : 1;
	struct source_frame *frames = arena_alloc(&reader->results, count * sizeof(*frames));

	frames[0] = at;
	for (uint32_t scope = lookup->scope, i = 0; scope != NO_SCOPE;
	     scope = scopes->items[scope].caller, i += inlines) {
		frames[i] = described[scope];
		frames[i].file = at.file;
		frames[i].line = at.line;
		if (inlines)
			at = described[scope];
	}
	lookup->resolution->frames = frames;
	lookup->resolution->frame_count = drop_nameless(frames, count);
}

struct unit_search {
	struct debug_reader *reader;
	Dwarf_Die *unit;
	struct line_table *lines;
	const struct unit_lookups *lookups;
	scope_vector *scopes;
};

/* One unit can be a whole program. The search of its lines needs no libdw, so it can run apart. */
static void search_unit(void *context, size_t index, UNUSED unsigned worker)
{
	const struct unit_search *search = context;
	struct debug_reader *reader = search->reader;

	if (index)
		line_table_find(search->lines, search->lookups);
	else if (!reader->source->only_lines)
		scopes_find(&reader->names.layouts, search->unit, search->lookups, search->scopes);
}

void debug_reader_resolve(struct debug_reader *reader, uint64_t offset,
			  const struct unit_lookups *lookups, unsigned detail)
{
	AUTO_VECTOR scope_vector scopes = { 0 };
	Dwarf_Die skeleton;

	if (!dwarf_offdie(reader->dwarf, offset, &skeleton) ||
	    !dwarf_diecu(&skeleton, &skeleton, NULL, NULL))
		return;

	Dwarf_Die unit = split_files_full_unit(&reader->split_files, &skeleton);
	struct line_table *lines =
		detail & RESOLVE_LINES ? line_table_of(reader, skeleton.cu) : NULL;
	bool is_large = lines && cursor_left(&lines->program) >= LINES_WORTH_A_THREAD;

	parallel_for(is_large ? parallel_allowed_jobs() : 1, lines ? 2 : 1, search_unit,
		     &(struct unit_search){ reader, &unit, lines, lookups, &scopes });

	AUTO_FREE struct source_frame *described = xcalloc(scopes.count + 1, sizeof(*described));

	for (size_t i = 0; i < scopes.count; i++)
		if (detail & RESOLVE_INLINES || scopes.items[i].caller == NO_SCOPE)
			described[i] = describe(reader, &skeleton, &scopes.items[i].entry, detail);
	for (size_t i = 0; i < lookups->count; i++) {
		const struct unit_lookup *lookup = &lookups->items[i];
		struct source_frame at = { .line = lookup->line };

		if (lookup->has_row)
			at.file = line_table_path(line_table_of(reader, skeleton.cu), lookup->file,
						  &reader->results);
		if (lookup->scope != NO_SCOPE || at.file)
			give_frames(reader, lookup, &scopes, described, at, detail);
	}
}
