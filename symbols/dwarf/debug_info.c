#include "symbols/dwarf/debug_info.h"

#include "base/parallel.h"
#include "symbols/dwarf/members.h"
#include "symbols/dwarf/reader.h"
#include "symbols/dwarf/relocate.h"
#include "symbols/dwarf/units.h"
#include "symbols/elf/code_sections.h"

enum {
	/* Each reader first has to list the units for itself. */
	BYTES_WORTH_A_READER = 512 << 10
};

struct debug_info {
	struct debug_source source;
	struct variable_types variables;
	struct elf_file *common_file;
	const char *missing_common_file;
	uint64_t code_start, code_end;
	struct unit_index units;
	struct debug_reader *readers[PARALLEL_MOST_JOBS]; /* opened when a worker needs one */
};

static void find_code(struct debug_info *info, const struct elf_file *file)
{
	AUTO_VECTOR code_sections sections = { 0 };

	code_sections_list(file, &sections);
	info->code_start = UINT64_MAX;
	VECTOR_EACH(section, &sections) {
		if (section->end) {
			info->code_start = MIN(info->code_start, section->start);
			info->code_end = MAX(info->code_end, section->end);
		}
	}
}

/* The section holds a path, then a build id. */
const char *debug_common_file_link(const struct elf_file *file, struct build_id *id)
{
	struct cursor link = elf_file_section_bytes(file, ".gnu_debugaltlink");
	const char *path = cursor_string(&link);

	*id = whole_build_id_from(link.pos, cursor_left(&link));
	return path;
}

static void open_common_file(struct debug_info *info, const struct elf_file *file,
			     const struct debug_companions *companions)
{
	struct build_id id;
	const char *path = debug_common_file_link(file, &id);

	if (!id.size || !companions->open)
		return;
	info->common_file = companions->open(companions->context, path, &id);
	if (info->common_file)
		debug_sections_find(&info->source.common, info->common_file);
	else
		info->missing_common_file = path;
}

struct debug_info *debug_info_open(const struct elf_file *file,
				   const struct debug_companions *companions, bool demangle)
{
	struct debug_sections sections;

	debug_sections_find(&sections, file);
	if (!sections.of[DEBUG_INFO].size || !debug_can_relocate(file))
		return NULL;
	if (file->header.e_type == ET_REL)
		debug_relocate(&sections, file);

	struct debug_info *info = xcalloc(1, sizeof(*info));

	info->source.own = sections;
	info->source.demangle = demangle;
	/* libdw follows references to a DWARF 5 supplement into the wrong file. */
	info->source.only_lines = elf_file_section(file, ".debug_sup", NULL);
	info->source.binary_path = xstrdup(companions->binary_path ?: file->path);
	info->source.find_split_file = companions->find_split_file;
	info->source.context = companions->context;
	open_common_file(info, file, companions);
	info->source.own.cache = info->source.common.cache = companions->cache;
	find_code(info, file);
	return info;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < COUNT_OF(info->readers); i++)
		debug_reader_close(info->readers[i]);
	unit_index_free(&info->units);
	set_free(&info->variables.by_address);
	debug_sections_free(&info->source.own);
	debug_sections_free(&info->source.common);
	elf_file_close(info->common_file);
	free(info->source.binary_path);
	free(info);
}

static struct debug_reader *reader_for(struct debug_info *info, unsigned worker)
{
	if (!info->readers[worker])
		info->readers[worker] = debug_reader_open(&info->source);
	return info->readers[worker];
}

struct unit_task {
	uint64_t order; /* the largest unit goes first, so that it does not end last */
	uint64_t unit;
	struct unit_lookups lookups;
};

struct batch {
	struct debug_info *info;
	unsigned detail;
	VECTOR(struct unit_lookup) lookups; /* by unit, then by address */
	VECTOR(struct unit_task) tasks;
	uint64_t bytes; /* in all their units */
};

static void add_task(struct batch *batch, uint64_t unit, struct unit_lookups lookups)
{
	Dwarf_Die entry;
	size_t size = dwarf_offdie(batch->info->readers[0]->dwarf, unit, &entry)
			      ? bytes_left_in_unit(&entry)
			      : 0;

	VECTOR_PUSH(&batch->tasks, { ~(uint64_t)size, unit, lookups });
	/* A skeleton is tiny, but stands for a file. */
	batch->bytes += MAX(size, BYTES_WORTH_A_READER / 32);
}

struct lookup_in_unit {
	uint64_t unit, lookup;
};

static void plan(struct batch *batch, const struct unit_lookups *all)
{
	AUTO_FREE uint64_t *units = xreallocarray(NULL, all->count, sizeof(*units));
	AUTO_VECTOR VECTOR(struct lookup_in_unit) order = { 0 };
	struct unit_lookups run = *all;

	unit_index_find(&batch->info->units, batch->info->readers[0]->dwarf, all, units);
	for (size_t i = 0; i < all->count; i++)
		if (units[i] != NO_UNIT)
			VECTOR_PUSH(&order, { units[i], i });
	VECTOR_SORT_BY_KEY(&order);
	run.items = VECTOR_EXTEND(&batch->lookups, order.count);
	run.count = 0;
	for (size_t i = 0; i < order.count; i++) {
		run.items[run.count++] = all->items[order.items[i].lookup];
		if (i + 1 == order.count || order.items[i + 1].unit != order.items[i].unit) {
			add_task(batch, order.items[i].unit, run);
			run.items += run.count;
			run.count = 0;
		}
	}
	VECTOR_SORT_BY_KEY(&batch->tasks);
}

static void run_task(void *context, size_t index, unsigned worker)
{
	struct batch *batch = context;
	struct unit_task *task = &batch->tasks.items[index];
	struct debug_reader *reader = reader_for(batch->info, worker);

	if (reader)
		debug_reader_resolve(reader, task->unit, &task->lookups, batch->detail);
}

bool debug_info_inflate(struct debug_info *info, unsigned detail, unsigned jobs)
{
	unsigned wanted = SECTIONS_FOR_ENTRIES | (detail & RESOLVE_LINES ? SECTIONS_FOR_LINES : 0);
	bool holds_any = false;

	debug_sections_inflate(&info->source.own, wanted, jobs);
	debug_sections_inflate(&info->source.common, wanted, jobs);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		holds_any |= info->source.own.of[i].shared || info->source.common.of[i].shared;
	return holds_any;
}

void debug_info_resolve(struct debug_info *info, struct resolution *lookups, size_t count,
			unsigned detail, unsigned jobs)
{
	if (!count)
		return;
	debug_info_inflate(info, detail, jobs);
	if (!reader_for(info, 0))
		return;

	AUTO_FREE struct unit_lookup *sorted = xreallocarray(NULL, count, sizeof(*sorted));
	struct batch batch = { info, detail };

	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct unit_lookup){ lookups[i].address, &lookups[i], NO_SCOPE };
	sort_by_key(sorted, count, sizeof(*sorted));
	plan(&batch, &(struct unit_lookups){ sorted, count, info->code_start, info->code_end });
	parallel_for(MIN(jobs, 1 + batch.bytes / BYTES_WORTH_A_READER), batch.tasks.count, run_task,
		     &batch);
	vector_free(&batch.lookups);
	vector_free(&batch.tasks);
}

uint64_t debug_info_write_member(struct debug_info *info, struct output *out, uint64_t variable,
				 uint64_t offset)
{
	debug_info_inflate(info, 0, 1);
	if (info->source.only_lines || !reader_for(info, 0))
		return offset;
	return write_member_path(out, &info->variables, reader_for(info, 0), variable, offset);
}

const char *debug_info_missing_split_file(const struct debug_info *info)
{
	const char *first = info->missing_common_file;

	for (size_t i = 0; i < COUNT_OF(info->readers); i++) {
		const char *name = info->readers[i] ? info->readers[i]->split_files.missing : NULL;

		if (name && (!first || strcmp(name, first) < 0))
			first = name;
	}
	return first;
}

void debug_info_list_companions(const struct debug_info *info,
				void (*take)(void *context, const char *path), void *context)
{
	if (info->common_file)
		take(context, info->common_file->path);
	for (size_t i = 0; i < COUNT_OF(info->readers); i++) {
		const struct debug_reader *reader = info->readers[i];

		if (reader)
			VECTOR_EACH(path, &reader->split_files.used)
				take(context, string_pool_text(&reader->split_files.paths, *path));
	}
}

const uint8_t *debug_info_checksum(const struct debug_info *info, const char *path)
{
	for (size_t i = 0; i < COUNT_OF(info->readers); i++) {
		if (!info->readers[i])
			continue;
		VECTOR_EACH(lines, &info->readers[i]->line_tables) {
			const uint8_t *checksum = line_table_checksum(&lines->table, path);

			if (checksum)
				return checksum;
		}
	}
	return NULL;
}
