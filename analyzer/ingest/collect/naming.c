#include "analyzer/ingest/collect/naming.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "profile/labels.h"

struct name_request {
	struct location location; /* sorted by its first word, the position */
	location_name *name;
};

/* What one call of namer_ask() asked for. */
struct request_list {
	const char *items;
	size_t count, item_size;
	location_name *names;
};

void namer_free(struct namer *namer)
{
	vector_free(&namer->lists);
	vector_free(&namer->frames);
}

void namer_ask(struct namer *namer, const void *items, size_t count, size_t item_size,
	       location_name *names)
{
	VECTOR_PUSH(&namer->lists, { items, count, item_size, names });
}

/* The requests in one binary. */
struct lookup {
	uint64_t rank;
	struct recorded_binary *binary; /* NULL for those in none */
	struct name_request *requests;
	size_t count;
};

typedef VECTOR(struct resolution) resolutions;

struct lookups {
	struct namer *namer;
	VECTOR(struct lookup) list;
	pthread_mutex_t lock; /* for the profile and the namer's frames */
};

unsigned resolve_detail_for(unsigned detail)
{
	return (detail & DETAIL_INLINES ? RESOLVE_INLINES : 0) |
	       (detail & DETAIL_LINES ? RESOLVE_LINES : 0);
}

/* Resolves the first `most` positions. Returns how many of the requests have those. */
static size_t resolve(const struct namer *namer, struct lookup lookup, size_t most,
		      resolutions *found)
{
	size_t count = 0;

	found->count = 0;
	VECTOR_RESERVE(found, MIN(lookup.count, most));
	for (; count < lookup.count; count++) {
		uint64_t position = lookup.requests[count].location.position;

		if (count && position == lookup.requests[count - 1].location.position)
			continue;
		if (found->count == most)
			break;
		VECTOR_PUSH(found, { .position = position });
	}
	if (lookup.binary)
		binary_resolve(lookup.binary->binary, found->items, found->count,
			       resolve_detail_for(namer->profile->detail), namer->jobs);
	return count;
}

static struct profile_frame bare_frame(struct location location)
{
	return (struct profile_frame){
		.level = location.kind & CHAIN_LEVEL_MASK,
		.flags = (location.kind & CHAIN_IS_RETURN ? FRAME_RETURN : 0) |
			 (location.kind & CHAIN_IS_INFERRED ? FRAME_INFERRED : 0),
		.address = location.position,
		.offset = location.position,
	};
}

/* Neighbouring addresses mostly share a function, so its long name is hashed only once. */
struct last_function {
	const char *name, *file;
	uint32_t line;
	function_id id;
};

static function_id add_function(struct profile *profile, struct last_function *last,
				const char *name, const char *linkage_name,
				const struct source_frame *source)
{
	if (name != last->name || source->declared_file != last->file ||
	    source->declared_line != last->line)
		*last = (struct last_function){
			name,
			source->declared_file,
			source->declared_line,
			profile_add_function(profile, name, linkage_name, source->declared_file,
					     source->declared_line),
		};
	return last->id;
}

enum {
	REMEMBERED_DEPTHS = 8
};

/* The last of the namer's frames, which get their ids together so that the cache misses overlap. */
struct waiting_frames {
	struct profile_frame items[SET_GROUP];
	size_t count;
};

static void add_waiting_frames(struct namer *namer, struct waiting_frames *waiting)
{
	frame_id ids[SET_GROUP];

	profile_add_frames(namer->profile, waiting->items, waiting->count, ids);
	for (size_t i = 0; i < waiting->count; i++)
		namer->frames.items[namer->frames.count - waiting->count + i].frame = ids[i];
	waiting->count = 0;
}

static void queue_frame(struct namer *namer, struct waiting_frames *waiting,
			struct profile_frame frame, bool is_last)
{
	VECTOR_PUSH(&namer->frames, { 0, frame.symbol != 0, is_last });
	waiting->items[waiting->count++] = frame;
	if (waiting->count == SET_GROUP)
		add_waiting_frames(namer, waiting);
}

static void add_frames(struct namer *namer, struct waiting_frames *waiting,
		       const struct recorded_binary *binary, struct location location,
		       const struct resolution *resolution,
		       struct last_function last[REMEMBERED_DEPTHS])
{
	static const struct source_frame no_source;
	struct profile *profile = namer->profile;
	const struct source_frame *outer =
		resolution->frame_count ? &resolution->frames[resolution->frame_count - 1]
					: &no_source;
	struct profile_frame frame = bare_frame(location);

	frame.binary = binary->id;
	frame.address = resolution->address;
	frame.symbol_start = resolution->symbol_start;
	if (binary_identity(binary->binary)->kind == BINARY_JIT) {
		frame.flags |= FRAME_JIT;
		if (!(profile->detail & DETAIL_JIT_VERSIONS))
			frame.offset = resolution->address;
	}
	frame.symbol = resolution->symbol ? add_function(profile, last, resolution->symbol,
							 resolution->linkage_name, outer)
					  : add_function(profile, last, outer->function,
							 outer->linkage_name, outer);
	frame.function = frame.symbol;
	if (!frame.symbol)
		frame.function = add_function(profile, last, resolution->label, NULL, &no_source);

	/* Without inlined frames, the line is still that of the instruction, as perf has it. */
	size_t known = location.kind & CHAIN_IS_WHOLE_FUNCTION ? 0 : resolution->frame_count;
	size_t count = profile->detail & DETAIL_INLINES ? MAX(known, 1) : 1;

	for (size_t depth = 0; depth < count; depth++) {
		const struct source_frame *source =
			known ? &resolution->frames[count - 1 - depth] : &no_source;

		if (depth) {
			frame.function =
				add_function(profile, &last[MIN(depth, REMEMBERED_DEPTHS - 1)],
					     source->function, source->linkage_name, source);
			frame.flags |= FRAME_INLINED;
		}
		if (profile->detail & DETAIL_LINES) {
			frame.file = profile_add_string(profile, source->file);
			frame.line = source->line;
		}
		queue_frame(namer, waiting, frame, depth + 1 == count);
	}
}

static void add_binary(struct profile *profile, struct recorded_binary *binary)
{
	binary->resolved = true;
	binary->id = profile_add_binary(profile, recorded_path(binary->binary),
					binary_name(binary->binary),
					recorded_build_id(binary->binary).hex);
}

static void add_unmapped(struct namer *namer, struct waiting_frames *waiting,
			 struct location location)
{
	const char *marker = location.kind & CHAIN_IS_GAP ? SKIPPED_LABEL : TRUNCATED_LABEL;

	if (!(location.kind & (CHAIN_IS_TRUNCATION | CHAIN_IS_GAP)))
		return queue_frame(namer, waiting, bare_frame(location), true);
	add_waiting_frames(namer, waiting);
	VECTOR_PUSH(&namer->frames,
		    { profile_add_marker(namer->profile, marker), .is_last = true });
}

/* Most addresses have the frames of the one before, unless the profile tells them apart. */
static bool look_alike(const struct profile *profile, const struct resolution *a,
		       const struct resolution *b)
{
	return a == b || (!(profile->detail & DETAIL_ADDRESSES) && a->symbol == b->symbol &&
			  a->linkage_name == b->linkage_name && a->label == b->label &&
			  !a->frame_count && !b->frame_count);
}

/* Answers the first `count` requests. */
static void answer(struct namer *namer, const struct lookup *lookup, size_t count,
		   const resolutions *found)
{
	struct last_function last[REMEMBERED_DEPTHS] = { 0 };
	const struct resolution *resolution = found->items;
	struct waiting_frames waiting = { 0 };
	location_name name = 0;

	if (lookup->binary && !lookup->binary->resolved)
		add_binary(namer->profile, lookup->binary);
	for (size_t i = 0; i < count; i++) {
		const struct name_request *request = &lookup->requests[i];
		const struct resolution *previous = resolution;
		const struct resolution *later = MIN(resolution + LOOK_AHEAD, &VECTOR_LAST(found));

		__builtin_prefetch(later->symbol);
		__builtin_prefetch(later->linkage_name);
		resolution += resolution->position != request->location.position;
		if (!i || request->location.kind != request[-1].location.kind ||
		    !look_alike(namer->profile, previous, resolution)) {
			name = (location_name)namer->frames.count;
			if (lookup->binary)
				add_frames(namer, &waiting, lookup->binary, request->location,
					   resolution, last);
			else
				add_unmapped(namer, &waiting, request->location);
		}
		*request->name = name;
	}
	add_waiting_frames(namer, &waiting);
}

static void name_binary(void *context, size_t index, UNUSED unsigned worker)
{
	/* A block of this size stays in the cache, but DWARF is best searched in one go. */
	enum {
		POSITIONS_AT_ONCE = 8192
	};
	struct lookups *lookups = context;
	struct namer *namer = lookups->namer;
	struct lookup left = lookups->list.items[index];
	size_t most = resolve_detail_for(namer->profile->detail) ? SIZE_MAX : POSITIONS_AT_ONCE;
	AUTO_VECTOR resolutions found = { 0 };

	sort_by_key(left.requests, left.count, sizeof(*left.requests));
	if (left.binary)
		binary_expect(left.binary->binary, left.requests, left.count,
			      sizeof(*left.requests));
	while (left.count) {
		size_t count = resolve(namer, left, most, &found);

		LOCK_SCOPE(&lookups->lock);
		answer(namer, &left, count, &found);
		left.requests += count;
		left.count -= count;
	}
}

/* The longest first, so that no thread is left with it at the end. Any kernel has many symbols. */
static uint64_t rank_of(const struct namer *namer, const struct recorded_binary *binary,
			size_t count)
{
	return binary && binary->binary == namer->recording->kernel ? 0 : ~(uint64_t)count;
}

struct request_sorter {
	const struct namer *namer;
	size_t binaries;
	uint32_t *next; /* by list and binary: a count, which is then added up to an index */
	struct name_request *requests;
};

static const struct location *location_in(const struct request_list *list, size_t index)
{
	return (const void *)(list->items + index * list->item_size);
}

static void count_list(void *context, size_t index, UNUSED unsigned worker)
{
	const struct request_sorter *sorter = context;
	const struct request_list *list = &sorter->namer->lists.items[index];
	uint32_t *counts = sorter->next + index * sorter->binaries;

	for (size_t i = 0; i < list->count; i++)
		counts[location_in(list, i)->binary]++;
}

static void scatter_list(void *context, size_t index, UNUSED unsigned worker)
{
	const struct request_sorter *sorter = context;
	const struct request_list *list = &sorter->namer->lists.items[index];
	uint32_t *next = sorter->next + index * sorter->binaries;

	for (size_t i = 0; i < list->count; i++)
		sorter->requests[next[location_in(list, i)->binary]++] =
			(struct name_request){ *location_in(list, i), &list->names[i] };
}

/* Returns the requests, with those of each binary together, and lists those groups. */
static struct name_request *group_by_binary(const struct namer *namer, struct lookups *lookups)
{
	/* With some room between the lists' counts, so that they share no cache line. */
	size_t binaries = namer->recording->binaries.count + 1 + 16, total = 0;
	AUTO_FREE uint32_t *next = xcalloc(namer->lists.count * binaries, sizeof(*next));

	VECTOR_EACH(list, &namer->lists)
		total += list->count;

	struct request_sorter sorter = { namer, binaries, next,
					 xreallocarray(NULL, total, sizeof(struct name_request)) };

	parallel_for(namer->jobs, namer->lists.count, count_list, &sorter);
	for (size_t i = 0, end = 0; i <= namer->recording->binaries.count; i++) {
		struct recorded_binary *binary =
			i ? &namer->recording->binaries.items[i - 1] : NULL;
		size_t start = end;

		for (size_t at = i; at < namer->lists.count * binaries; at += binaries) {
			end += next[at];
			next[at] = (uint32_t)end - next[at];
		}
		if (end > start)
			VECTOR_PUSH(&lookups->list, { rank_of(namer, binary, end - start), binary,
						      sorter.requests + start, end - start });
	}
	parallel_for(namer->jobs, namer->lists.count, scatter_list, &sorter);
	return sorter.requests;
}

void namer_resolve(struct namer *namer)
{
	struct lookups lookups = { namer, .lock = PTHREAD_MUTEX_INITIALIZER };
	UNUSED AUTO_FREE struct name_request *grouped = group_by_binary(namer, &lookups);

	vector_free(&namer->lists);
	VECTOR_SORT_BY_KEY(&lookups.list);
	parallel_for(namer->jobs, lookups.list.count, name_binary, &lookups);
	vector_free(&lookups.list);
}
