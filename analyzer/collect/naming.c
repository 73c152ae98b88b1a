#include "analyzer/collect/naming.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "formats/profile/labels.h"

void namer_free(struct namer *namer)
{
	set_free(&namer->locations);
	vector_free(&namer->frames);
}

uint32_t namer_add(struct namer *namer, struct location location)
{
	struct named_location sought = { location };

	return SET_ADD_KEYED(&namer->locations, &sought, first_frame);
}

/* The new locations of one binary. */
struct lookup {
	uint64_t rank; /* the largest first, so that no thread is left with it at the end */
	struct recorded_binary *binary;
	struct resolution *places;
	size_t count;
};

struct lookups {
	const struct namer *namer;
	VECTOR(struct lookup) list;
};

static void resolve_binary(void *context, size_t index, UNUSED unsigned worker)
{
	const struct lookups *lookups = context;
	const struct lookup *lookup = &lookups->list.items[index];
	unsigned detail = lookups->namer->profile->detail;

	binary_resolve(lookup->binary->binary, lookup->places, lookup->count,
		       (detail & DETAIL_INLINES ? RESOLVE_INLINES : 0) |
			       (detail & DETAIL_LINES ? RESOLVE_LINES : 0),
		       lookups->namer->jobs);
}

static void add_frame(struct namer *namer, struct named_location *named, frame_id frame)
{
	if (!named->frame_count++)
		named->first_frame = (uint32_t)namer->frames.count;
	VECTOR_PUSH(&namer->frames, frame);
}

static struct profile_frame bare_frame(struct location location)
{
	return (struct profile_frame){
		.level = location.kind & CHAIN_LEVEL_MASK,
		.flags = location.kind & CHAIN_IS_RETURN ? FRAME_RETURN : 0,
		.address = location.position,
		.offset = location.position,
	};
}

/* Neighbouring places mostly lie in one function, whose long name then need not be hashed again. */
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

static void add_frames(struct namer *namer, const struct recorded_binary *binary,
		       const struct resolution *place, struct last_function last[REMEMBERED_DEPTHS])
{
	static const struct source_frame no_source;
	struct profile *profile = namer->profile;
	struct named_location *named = &namer->locations.items[place->tag];
	const struct source_frame *outer =
		place->frame_count ? &place->frames[place->frame_count - 1] : &no_source;
	struct profile_frame frame = bare_frame(named->location);

	frame.binary = binary->id;
	frame.address = place->address;
	frame.symbol_start = place->symbol_start;
	if (binary_identity(binary->binary)->kind == BINARY_JIT) {
		frame.flags |= FRAME_JIT;
		frame.offset = place->address;
	}
	frame.symbol =
		place->symbol
			? add_function(profile, last, place->symbol, place->linkage_name, outer)
			: add_function(profile, last, outer->function, outer->linkage_name, outer);
	frame.function = frame.symbol;

	/* Without inlined frames, the line is still that of the instruction, as perf has it. */
	size_t count = profile->detail & DETAIL_INLINES ? MAX(place->frame_count, 1) : 1;

	for (size_t depth = 0; depth < count; depth++) {
		const struct source_frame *source =
			place->frame_count ? &place->frames[count - 1 - depth] : &no_source;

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
		add_frame(namer, named, profile_add_frame(profile, frame));
	}
}

static void add_binary(struct profile *profile, struct recorded_binary *binary)
{
	binary->resolved = true;
	binary->id = profile_add_binary(profile, recorded_path(binary->binary),
					binary_name(binary->binary),
					recorded_build_id(binary->binary).hex);
}

struct sorted_location {
	uint64_t key;
	uint32_t index;
};
typedef VECTOR(struct sorted_location) sorted_locations;

/* Names those outside any binary on the way. */
static sorted_locations sort_by_binary(struct namer *namer)
{
	sorted_locations sorted = { 0 };

	for (; namer->named < namer->locations.count; namer->named++) {
		struct named_location *named = &namer->locations.items[namer->named];

		if (named->location.binary)
			VECTOR_PUSH(&sorted, { named->location.position, (uint32_t)namer->named });
		else if (named->location.kind & CHAIN_IS_TRUNCATION)
			add_frame(namer, named,
				  profile_add_marker(namer->profile, TRUNCATED_LABEL));
		else
			add_frame(namer, named,
				  profile_add_frame(namer->profile, bare_frame(named->location)));
	}
	VECTOR_SORT_BY_KEY(&sorted);
	VECTOR_EACH(item, &sorted)
		item->key = namer->locations.items[item->index].location.binary;
	VECTOR_SORT_BY_KEY(&sorted);
	return sorted;
}

void namer_resolve(struct namer *namer)
{
	AUTO_VECTOR sorted_locations sorted = sort_by_binary(namer);
	AUTO_FREE struct resolution *places = xcalloc(sorted.count, sizeof(*places));
	struct lookups lookups = { namer };

	for (size_t i = 0; i < sorted.count; i++) {
		struct sorted_location item = sorted.items[i];

		if (!i || item.key != sorted.items[i - 1].key)
			VECTOR_PUSH(&lookups.list,
				    { UINT64_MAX, &namer->recording->binaries.items[item.key - 1],
				      &places[i] });
		places[i].position = namer->locations.items[item.index].location.position;
		places[i].tag = item.index;
		VECTOR_LAST(&lookups.list).count++;
		VECTOR_LAST(&lookups.list).rank--;
	}
	VECTOR_SORT_BY_KEY(&lookups.list);
	parallel_for(namer->jobs, lookups.list.count, resolve_binary, &lookups);
	VECTOR_EACH(lookup, &lookups.list) {
		struct last_function last[REMEMBERED_DEPTHS] = { 0 };

		if (!lookup->binary->resolved)
			add_binary(namer->profile, lookup->binary);
		for (size_t i = 0; i < lookup->count; i++)
			add_frames(namer, lookup->binary, &lookup->places[i], last);
	}
	vector_free(&lookups.list);
}
