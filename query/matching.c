#include "query/matching.h"

#include "base/parallel.h"
#include "profile/labels.h"
#include "query/inferred_callers.h"
#include "query/lost_names.h"
#include "query/pairing.h"
#include "query/source_names.h"

/* All the source names that share a qualified name, and so differ at most in their parameters. */
struct stem {
	string_id name;
	string_id with_parameters; /* the last such source name */
	uint32_t profile;	   /* where that was, plus one */
	bool overloaded; /* one profile has two of those, so they are different functions */
	bool seen_bare;	 /* a function without parameters could be any of them, so they are one */
	uint32_t renamed_to; /* a stem */
	uint32_t rename;     /* the index of the rename that says so, plus one */
};

struct matcher {
	struct matching *matching;
	SET(struct stem) stems;
	SET(struct identity { uint32_t name, level; }) identities; /* in step with the functions */
	bool has_levels;
};

static void read_spellings(struct matching *matching, uint32_t index)
{
	struct matched_profile *matched = &matching->profiles.items[index];
	const struct profile *profile = matched->profile;

	matched->spelling_of_function = xcalloc(profile->functions.count, sizeof(uint32_t));
	for (function_id i = 0; i < profile->functions.count; i++) {
		struct spelling spelling = {
			string_pool_add(&matching->names, function_label(profile, i)),
			string_pool_add(
				&matching->names,
				profile_text(profile, profile->functions.items[i].linkage_name)),
		};
		uint32_t id = SET_ADD_KEYED(&matching->spellings, &spelling, source_name);

		matching->spellings.items[id].profile = index;
		matched->spelling_of_function[i] = id;
	}
}

static void set_source_name(struct matcher *matcher, struct spelling *spelling, const char *source)
{
	struct string_pool *names = &matcher->matching->names;
	struct name_part part = name_stem(source);
	struct stem stem = { string_pool_add_bytes(names, source + part.start, part.length) };

	spelling->source_name = string_pool_add(names, source);
	spelling->stem = SET_ADD_KEYED(&matcher->stems, &stem, with_parameters);
}

static void find_source_name(struct matcher *matcher, struct spelling *spelling, const char *name)
{
	AUTO_OUTPUT struct output source = { 0 };

	write_source_name(&source, name);
	set_source_name(matcher, spelling, output_string(&source));
}

enum {
	SPELLINGS_IN_PART = 256
};

struct spelling_index {
	const struct matching *matching;
	const struct spelling **by_linkage_name;
};

/*
 * perf and older profiles may show as a name what is only a linkage name to us: a mangled one, or
 * an alias such as "__GI___libc_write". Such a function goes by the better name.
 */
static void write_source_names(void *context, size_t part, UNUSED unsigned worker,
			       struct output *out)
{
	const struct spelling_index *index = context;
	const struct matching *matching = index->matching;
	size_t end = MIN((part + 1) * SPELLINGS_IN_PART, matching->spellings.count);
	AUTO_OUTPUT struct output source = { 0 };

	for (size_t i = part * SPELLINGS_IN_PART; i < end; i++) {
		const struct spelling *spelling = &matching->spellings.items[i];
		const struct spelling *better = index->by_linkage_name[spelling->name];

		if (!better || better->profile == spelling->profile)
			better = spelling;
		source.size = 0;
		write_source_name(&source, matched_text(matching, better->name));
		output_text(out, output_string(&source));
		output_char(out, '\0');
	}
}

static void find_source_names(struct matcher *matcher)
{
	struct matching *matching = matcher->matching;
	AUTO_FREE const struct spelling **by_linkage_name =
		xcalloc(string_pool_count(&matching->names), sizeof(*by_linkage_name));
	AUTO_OUTPUT struct output sources = { 0 };

	VECTOR_EACH(spelling, &matching->spellings)
		by_linkage_name[spelling->linkage_name] = spelling;
	parallel_output(&sources, parallel_allowed_jobs(),
			howmany(matching->spellings.count, SPELLINGS_IN_PART), write_source_names,
			&(struct spelling_index){ matching, by_linkage_name });

	const char *source = sources.bytes;

	VECTOR_RESERVE(&matcher->stems, matching->spellings.count);
	VECTOR_EACH(spelling, &matching->spellings) {
		set_source_name(matcher, spelling, source);
		source += strlen(source) + 1;
	}
}

static const struct spelling *spelling_of(const struct matching *matching,
					  const struct matched_profile *matched, function_id id)
{
	return &matching->spellings.items[matched->spelling_of_function[id]];
}

static void find_overloads(struct matcher *matcher, uint32_t index)
{
	const struct matched_profile *matched = &matcher->matching->profiles.items[index];

	for (function_id i = 1; i < matched->profile->functions.count; i++) {
		const struct spelling *spelling = spelling_of(matcher->matching, matched, i);
		struct stem *stem = &matcher->stems.items[spelling->stem];

		if (spelling->source_name == stem->name) {
			stem->seen_bare = true;
			continue;
		}
		stem->overloaded |= stem->profile == index + 1 &&
				    stem->with_parameters != spelling->source_name;
		stem->with_parameters = spelling->source_name;
		stem->profile = index + 1;
	}
}

/* A rename applies to all overloads, and makes them one. */
static void read_renames(struct matcher *matcher, const rename_list *renames)
{
	matcher->matching->renames_used = xcalloc(renames->count, sizeof(bool));
	for (uint32_t i = 0; i < renames->count; i++) {
		struct spelling from, to;

		find_source_name(matcher, &from, renames->items[i].from);
		find_source_name(matcher, &to, renames->items[i].to);
		matcher->stems.items[from.stem].renamed_to = to.stem;
		matcher->stems.items[from.stem].rename = i + 1;
		matcher->stems.items[to.stem].seen_bare = true;
	}
}

static matched_id add_function(struct matcher *matcher, string_id key,
			       struct matched_function function)
{
	struct identity identity = { key, matcher->has_levels ? function.level : 0 };
	matched_id id = SET_ADD(&matcher->identities, &identity);

	if (id == matcher->matching->functions.count)
		VECTOR_PUSH(&matcher->matching->functions, function);
	return id;
}

static matched_id add_named(struct matcher *matcher, const struct matched_profile *matched,
			    const struct profile_frame *frame)
{
	const struct spelling *spelling = spelling_of(matcher->matching, matched, frame->function);
	const struct stem *stem = &matcher->stems.items[spelling->stem];
	struct matched_function function = { spelling->source_name, 0, frame->level, true };

	if (stem->rename && matched->is_base) {
		matcher->matching->renames_used[stem->rename - 1] = true;
		stem = &matcher->stems.items[stem->renamed_to];
	}
	if (stem->overloaded && !stem->seen_bare)
		return add_function(matcher, function.name, function);
	function.name = stem->overloaded ? stem->name : stem->with_parameters ?: stem->name;
	return add_function(matcher, stem->name, function);
}

static matched_id add_unnamed(struct matcher *matcher, string_id binary, enum level level)
{
	const char *name = binary ? matched_text(matcher->matching, binary) : UNKNOWN_LABEL;
	AUTO_FREE char *label = xasprintf(name[0] == '[' ? "%s" : "[%s]", name);
	string_id id = string_pool_add(&matcher->matching->names, label);

	return add_function(matcher, id, (struct matched_function){ id, 0, level });
}

/* These are the evidence for pairing, which the other frames depend on. */
static void match_named_frames(struct matcher *matcher, struct matched_profile *matched)
{
	const struct profile *profile = matched->profile;

	matched->of_frame = xcalloc(profile->frames.count, sizeof(*matched->of_frame));
	for (frame_id i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];

		if (!frame_is_unnamed(profile, frame) &&
		    !(frame->flags & (FRAME_MARKER | FRAME_THREAD)))
			matched->of_frame[i] = add_named(matcher, matched, frame);
	}
}

/* The first frame of a folded stack is a function, unless its name is known to be a thread's. */
static void match_other_frames(struct matcher *matcher, struct matched_profile *matched,
			       const name_set *threads)
{
	const struct profile *profile = matched->profile;

	for (frame_id i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		string_id name = spelling_of(matcher->matching, matched, frame->function)->name;
		string_id binary = matched->binaries[frame->binary];

		if ((frame->flags & FRAME_MARKER) ||
		    ((frame->flags & FRAME_THREAD) && SET_FIND(threads, &name) != SET_ABSENT))
			continue;
		if (!matched->of_frame[i])
			matched->of_frame[i] = frame_is_unnamed(profile, frame)
						       ? add_unnamed(matcher, binary, frame->level)
						       : add_named(matcher, matched, frame);

		struct matched_function *function =
			&matcher->matching->functions.items[matched->of_frame[i]];

		function->binary = binary ?: function->binary;
		function->level = binary ? frame->level : function->level;
	}
}

void match_profiles(struct matching *matching, const rename_list *renames)
{
	struct matcher matcher = { matching, .has_levels = true };

	for (uint32_t i = 0; i < matching->profiles.count; i++) {
		read_spellings(matching, i);
		matcher.has_levels &= matching->profiles.items[i].has_levels;
	}
	find_source_names(&matcher);
	for (uint32_t i = 0; i < matching->profiles.count; i++)
		find_overloads(&matcher, i);
	read_renames(&matcher, renames);
	add_function(&matcher, 0, (struct matched_function){ 0 });
	VECTOR_EACH(matched, &matching->profiles)
		match_named_frames(&matcher, matched);

	AUTO_SET name_set threads = pair_names(matching);

	VECTOR_EACH(matched, &matching->profiles)
		match_other_frames(&matcher, matched, &threads);
	matching->pooled_binary = pool_lost_names(matching);
	matching->omits_inferred_callers = level_inferred_callers(matching);
	set_free(&matcher.stems);
	set_free(&matcher.identities);
}

void matching_free(struct matching *matching)
{
	VECTOR_EACH(matched, &matching->profiles) {
		free(matched->of_frame);
		free(matched->spelling_of_function);
		free(matched->binaries);
		free(matched->comms);
	}
	vector_free(&matching->profiles);
	string_pool_free(&matching->names);
	vector_free(&matching->functions);
	set_free(&matching->spellings);
	set_free(&matching->pairs);
	free(matching->renames_used);
}

static bool fits_function(const name_patterns *patterns, const char *name, const char *linkage_name)
{
	VECTOR_EACH(pattern, patterns)
		if (pattern_matches_function(pattern, name, linkage_name))
			return true;
	return !patterns->count;
}

static bool fits_binary(const name_patterns *patterns, const char *name)
{
	AUTO_OUTPUT struct output family = { 0 };

	write_binary_family(&family, name);
	VECTOR_EACH(pattern, patterns)
		if (name_pattern_matches(pattern, name) ||
		    name_pattern_matches(pattern, output_string(&family)))
			return true;
	return !patterns->count;
}

/* By the name that all profiles have for it: whether a binary fits by any of its names or paths. */
static bool *fitting_binaries(const struct matching *matching, const name_patterns *patterns)
{
	bool *fits = xcalloc(string_pool_count(&matching->names), sizeof(*fits));

	VECTOR_EACH(matched, &matching->profiles) {
		const struct profile *profile = matched->profile;

		for (binary_id i = 1; i < profile->binaries.count; i++)
			fits[matched->binaries[i]] |=
				fits_binary(patterns, binary_label(profile, i)) ||
				fits_binary(patterns,
					    profile_text(profile, profile->binaries.items[i].path));
	}
	fits[0] = !patterns->count;
	return fits;
}

struct frame_set select_frames(const struct matching *matching, const name_patterns *functions,
			       const name_patterns *binaries)
{
	AUTO_FREE bool *binary_fits = fitting_binaries(matching, binaries);
	AUTO_FREE bool *spelling_fits = xcalloc(matching->spellings.count, sizeof(bool));
	AUTO_FREE bool *fits_anywhere = xcalloc(matching->functions.count, sizeof(bool));
	struct frame_set set = { 0 };

	VECTOR_RESERVE(&set.of_profile, matching->profiles.count);
	for (size_t i = 0; i < matching->spellings.count; i++)
		spelling_fits[i] = fits_function(
			functions, matched_text(matching, matching->spellings.items[i].name),
			matched_text(matching, matching->spellings.items[i].linkage_name));
	/* Code without a name is typed as comparisons show it: "[libz.so.1]". */
	for (matched_id i = 1; i < matching->functions.count; i++)
		fits_anywhere[i] =
			!matching->functions.items[i].has_name &&
			fits_function(functions,
				      matched_text(matching, matching->functions.items[i].name),
				      "");
	VECTOR_EACH(matched, &matching->profiles) {
		bool *frames = xcalloc(matched->profile->frames.count, sizeof(*frames));

		for (frame_id i = 0; i < matched->profile->frames.count; i++) {
			function_id function = matched->profile->frames.items[i].function;

			frames[i] = spelling_fits[matched->spelling_of_function[function]];
			fits_anywhere[matched->of_frame[i]] |= frames[i];
		}
		VECTOR_PUSH(&set.of_profile, frames);
	}
	VECTOR_EACH(matched, &matching->profiles) {
		bool *frames = set.of_profile.items[matched - matching->profiles.items];
		AUTO_FREE bool *fits_here = xcalloc(matching->functions.count, sizeof(bool));

		for (frame_id i = 0; i < matched->profile->frames.count; i++)
			fits_here[matched->of_frame[i]] |= frames[i];
		for (frame_id i = 0; i < matched->profile->frames.count; i++) {
			matched_id id = matched->of_frame[i];
			/* Folded stacks name no binaries, but another profile may know it. */
			string_id binary =
				matched->binaries[matched->profile->frames.items[i].binary]
					?: matching->functions.items[id].binary;

			frames[i] = id && binary_fits[binary] &&
				    (fits_here[id] ? frames[i] : fits_anywhere[id]);
			set.count += frames[i];
		}
	}
	return set;
}

void frame_set_free(struct frame_set *set)
{
	VECTOR_EACH(frames, &set->of_profile)
		free(*frames);
	vector_free(&set->of_profile);
}
