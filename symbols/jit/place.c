/* Turns an address and a time into a position, using the files of a process and its ancestors. */
#include "base/parallel.h"
#include "symbols/jit/position.h"

enum {
	MOST_ANCESTORS = 32
};

/* What one process's own files say of an address. */
struct answer {
	struct jit_place place;
	bool is_listed; /* some code is there at that time, though it may not be known which */
	/* If the file has no times: which it is, and the entry if there is only one candidate. */
	struct undated_file *file;
	uint32_t entry;
};

static const struct code_map *ranges_of(const struct jit *jit, const struct undated_file *file)
{
	return file == &jit->undated_map ? &jit->files.early_map->map.ranges
					 : &jit->files.dump.ranges;
}

static struct symbol entry_in(const struct jit *jit, const struct undated_file *file,
			      uint32_t entry)
{
	return jit_entry(jit, file == &jit->undated_map ? &jit->files.early_map->map : NULL, entry);
}

static bool surely_inherited(struct jit *jit, uint64_t address);

/* A child's sample in code that it may have inherited shows nothing about its own entries. */
static struct entry_dates *date_by_sightings(struct jit *jit, const struct code_map *ranges)
{
	const struct binary_identity *identity = jit->files.identity;
	struct sighting_list all, samples;
	size_t trusted = 0;

	if (!jit_shared_sightings(jit->files.shared, identity->pid, &all, &samples))
		return NULL;

	AUTO_FREE struct address_sighting *sorted = xcalloc(all.count, sizeof(*sorted));
	size_t doubted = all.count;

	VECTOR_EACH(seen, &all) {
		bool is_own = seen->first >= identity->process_start &&
			      !(jit->parent && surely_inherited(jit, seen->address));

		sorted[is_own ? trusted++ : --doubted] = *seen;
	}
	return date_entries(ranges, (struct sighting_list){ sorted, all.count }, trusted, samples);
}

/* It holds the lock while it asks its ancestors, who never ask a descendant. */
static const struct entry_dates *dates_of(struct jit *jit, struct undated_file *file)
{
	if (LIKELY(atomic_load_explicit(&file->was_dated, memory_order_acquire)))
		return file->dates;

	LOCK_SCOPE(jit->lock);

	if (!file->was_dated)
		file->dates = date_by_sightings(jit, ranges_of(jit, file));
	atomic_store_explicit(&file->was_dated, true, memory_order_release);
	return file->dates;
}

/* `answer` has the file, and the position for when no entry is certain. */
static struct answer ask_undated(struct jit *jit, struct answer answer, uint64_t address,
				 uint64_t time)
{
	const struct code_map *ranges = ranges_of(jit, answer.file);
	const struct perf_map *map =
		answer.file == &jit->undated_map ? &jit->files.early_map->map : NULL;
	bool is_reused = code_map_is_reused(ranges, address);
	struct candidates candidates = find_candidates(
		ranges, is_reused ? dates_of(jit, answer.file) : NULL, address, time);

	answer.is_listed = is_reused || candidates.count;
	answer.entry = jit_only_meaning(jit, map, &candidates);
	answer.place.from = candidates.from;
	answer.place.until = candidates.until;
	if (answer.entry != NO_RANGE && (is_reused || !map))
		answer.place.position =
			position_in(map ? IN_MAP : IN_DUMP, answer.entry,
				    address - jit_entry(jit, map, answer.entry).start);
	return answer;
}

static void seek_once(struct jit *jit, const atomic_bool *was_sought,
		      void (*seek)(struct jit_files *))
{
	if (LIKELY(atomic_load_explicit(was_sought, memory_order_acquire)))
		return;

	LOCK_SCOPE(jit->lock);

	seek(&jit->files);
}

static const struct map_file *early_map(struct jit *jit)
{
	seek_once(jit, &jit->files.sought_early_map, jit_files_seek_early_map);
	return jit->files.early_map;
}

static const struct jitdump *dump_of(struct jit *jit)
{
	seek_once(jit, &jit->files.sought_dump, jit_files_seek_dump);
	return &jit->files.dump;
}

static struct answer answer_of_dump(const struct jitdump *dump, struct jit_answer found,
				    uint64_t address)
{
	struct answer answer = { { UNNAMED | address, found.from, found.until },
				 found.code != NO_RANGE };

	if (answer.is_listed)
		answer.place.position = position_in(IN_DUMP, found.code,
						    address - dump->code.items[found.code].start);
	return answer;
}

static struct answer ask_own_files(struct jit *jit, bool has_dump, uint64_t address, uint64_t time)
{
	const struct jitdump *dump = has_dump ? dump_of(jit) : NULL;
	struct answer answer = { { address, 0, UINT64_MAX } };

	if (dump && dump->has_times) {
		struct jit_answer found = jitdump_find(dump, dump->pid, address, time);

		if (found.is_ever_used)
			return answer_of_dump(dump, found, address);
	} else if (dump) {
		struct answer unnamed = { { UNNAMED | address }, .file = &jit->undated_dump };
		struct answer found = ask_undated(jit, unnamed, address, time);

		if (found.is_listed)
			return found;
	}
	if (!early_map(jit))
		return answer;
	answer.file = &jit->undated_map;
	return ask_undated(jit, answer, address, time);
}

/*
 * What the nearest ancestor with code at the address had there. A fork copies private memory, so
 * the ancestor's later code is not the child's. Sets `owner` to that ancestor.
 */
static struct answer ask_ancestors(const struct jit *jit, uint64_t address, uint64_t time,
				   struct jit **owner)
{
	bool is_shared = true;

	for (int i = 0; jit->parent && i < MOST_ANCESTORS; i++, jit = jit->parent) {
		is_shared &= jit->fork.shares_memory;
		time = jit->fork.shares_memory ? time : jit->files.identity->process_start;

		struct answer answer =
			ask_own_files(jit->parent, jit->fork.parent_has_dump, address, time);

		if (!answer.is_listed)
			continue;
		answer.place.owner = jit->fork.parent_index;
		if (!is_shared)
			answer.place = (struct jit_place){ answer.place.position, 0, UINT64_MAX,
							   answer.place.owner };
		*owner = jit->parent;
		return answer;
	}
	return (struct answer){ 0 };
}

/* Parent and child both go on to fill the same free addresses, so an entry alone is no proof. */
static bool surely_inherited(struct jit *jit, uint64_t address)
{
	uint64_t forked = jit->files.identity->process_start;
	struct jit *owner = NULL;
	struct answer answer = ask_ancestors(jit, address, forked, &owner);

	if (!answer.is_listed || !answer.file)
		return answer.is_listed;

	const struct entry_dates *dates = dates_of(owner, answer.file);
	uint32_t oldest = code_map_find(ranges_of(owner, answer.file), address, 0).next;

	return dates && dates[oldest].made_by <= forked;
}

/*
 * The child lists code where it inherited some, in a file without times. Its own entry is the
 * answer, unless the file was still being written after the child had first run there.
 */
static struct jit_place weigh_rewrite(struct jit *jit, struct answer own, uint64_t address,
				      uint64_t time)
{
	const struct entry_dates *dates = dates_of(jit, own.file);
	int64_t modified = own.file == &jit->undated_map ? jit->files.early_map->modified
							 : jit->files.dump_modified;

	if (!dates || modified <= origin_latest(&jit->files.shared->search_paths->origin,
						MIN(dates[own.entry].first_seen, NEVER - 1)))
		return own.place;
	if (time >= dates[own.entry].made_by) {
		own.place.from = MAX(own.place.from, dates[own.entry].made_by);
		return own.place;
	}
	return (struct jit_place){ UNNAMED | address, own.place.from,
				   MIN(own.place.until, dates[own.entry].made_by) };
}

/* A child that never opened a dump of its own may go on writing to its parent's. */
static struct answer ask_inherited_dump(const struct jit *jit, uint64_t address, uint64_t time)
{
	int32_t pid = jit->files.identity->pid;

	for (int i = 0; jit->parent && i < MOST_ANCESTORS; i++, jit = jit->parent) {
		const struct jitdump *dump =
			jit->fork.parent_has_dump ? dump_of(jit->parent) : NULL;

		if (dump && dump->has_times && dump->has_several_writers) {
			struct answer answer = answer_of_dump(
				dump, jitdump_find(dump, pid, address, time), address);

			answer.place.owner = jit->fork.parent_index;
			return answer;
		}
	}
	return (struct answer){ { address, 0, UINT64_MAX } };
}

static struct jit_place within(struct jit_place place, struct jit_place other)
{
	place.from = MAX(place.from, other.from);
	place.until = MIN(place.until, other.until);
	return place;
}

static bool names_alike(struct jit *jit, struct answer own, uint64_t address, uint64_t time)
{
	struct jit *owner = NULL;
	struct answer inherited = ask_ancestors(jit, address, time, &owner);

	if (!inherited.file || inherited.entry == NO_RANGE)
		return false;

	const char *names[] = { entry_in(jit, own.file, own.entry).name,
				entry_in(owner, inherited.file, inherited.entry).name };

	return names[0] && names[1] && !strcmp(names[0], names[1]);
}

static struct jit_place place_in_child(struct jit *jit, struct jit_query query)
{
	uint64_t address = query.address, time = query.time;
	struct answer own = ask_own_files(jit, query.has_dump, address, time);
	struct jit *owner;

	if (own.is_listed) {
		bool is_rewrite = query.is_inherited && own.file && own.entry != NO_RANGE &&
				  surely_inherited(jit, address) &&
				  !names_alike(jit, own, address, time);

		return is_rewrite ? weigh_rewrite(jit, own, address, time) : own.place;
	}

	struct answer other = ask_inherited_dump(jit, address, time);

	own.place = within(own.place, other.place);
	if (!other.is_listed && query.is_inherited)
		other = ask_ancestors(jit, address, time, &owner);
	if (other.is_listed)
		return within(other.place, own.place);
	/* In shared memory, the parent may yet put code there. */
	if (jit->fork.shares_memory)
		own.place = within(own.place, (struct jit_place){ 0, time, time + 1 });
	own.place.is_unlisted = true;
	return own.place;
}

bool jit_is_reused(struct jit *jit, uint64_t start, uint64_t end)
{
	return early_map(jit) && code_map_has_reuse(&jit->files.early_map->map.ranges, start, end);
}

/* A file says the same of all addresses between two neighbouring bounds of its entries. */
static void narrow_neighbours(struct jit_place *place, const struct code_map *ranges,
			      uint64_t address)
{
	const uint64_t *bounds = ranges->bounds.items;
	size_t passed = count_keys_up_to(bounds, ranges->bounds.count, sizeof(*bounds), address);

	if (passed)
		place->below = (uint16_t)MIN(place->below, address - bounds[passed - 1]);
	if (passed < ranges->bounds.count)
		place->above = (uint16_t)MIN(place->above, bounds[passed] - 1 - address);
}

static struct jit_place with_neighbours(struct jit *jit, struct jit_query query,
					struct jit_place place)
{
	/* Within these limits neither the address nor the position runs into other bits. */
	if (place.position != UNNAMED) {
		place.below = MIN((uint16_t)query.address, (uint16_t)place.position);
		place.above = MIN((uint16_t)~query.address, (uint16_t)~place.position);
	}
	if (query.has_dump)
		narrow_neighbours(&place, &dump_of(jit)->ranges, query.address);
	/* A map that has not been sought yet had no say in the answer. */
	if (jit->files.sought_early_map && early_map(jit))
		narrow_neighbours(&place, &early_map(jit)->map.ranges, query.address);
	return place;
}

struct jit_place jit_place(struct jit *jit, struct jit_query query)
{
	if (UNLIKELY(query.address & TAGS))
		return (struct jit_place){ UNNAMED, 0, UINT64_MAX, .is_unlisted = true };
	/* Injected files are as good as the dump, except that perf misreads V8's lines. */
	if (query.is_injected && !dump_of(jit)->lines.is_from_v8)
		return (struct jit_place){ query.address, 0, UINT64_MAX, .is_unlisted = true };
	if (jit->parent)
		return place_in_child(jit, query);

	struct answer answer = { { query.address, 0, UINT64_MAX }, .is_listed = true };

	/* Most addresses are their own position, and can wait to be looked up once, when named. */
	if (query.has_dump || query.is_in_file ||
	    jit_is_reused(jit, query.address, query.address + 1))
		answer = ask_own_files(jit, query.has_dump, query.address, query.time);
	answer.place.is_unlisted = !answer.is_listed;
	return with_neighbours(jit, query, answer.place);
}

bool jit_has_unwind_records(struct jit *jit, bool has_dump)
{
	for (int i = 0; jit && i <= MOST_ANCESTORS;
	     i++, has_dump = jit->fork.parent_has_dump, jit = jit->parent)
		if (has_dump && dump_of(jit)->has_unwind_records)
			return true;
	return false;
}

const struct jit_code *jit_code_of_place(const struct jit *jit, struct jit_place place,
					 uint64_t *offset)
{
	const struct jit *child = jit;

	for (int i = 0; child->parent && i < MOST_ANCESTORS; i++, child = child->parent)
		if (child->fork.parent_index == place.owner)
			jit = child->parent;
	*offset = (uint32_t)place.position;
	return jit_code_at(jit, place.position);
}

uint64_t jit_position_beside(const struct jit *jit, const struct jit_code *code, uint64_t address)
{
	const struct jitdump *dump = &jit->files.dump;

	return answer_of_dump(dump, jitdump_find(dump, code->pid, address, code->time), address)
		.place.position;
}
