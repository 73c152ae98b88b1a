#include "query/short_names.h"

#include <libdeflate.h>

#include "base/parallel.h"
#include "base/text.h"
#include "base/width.h"
#include "profile/labels.h"
#include "query/name_forms.h"

/* What a name keeps or gains so that it differs from the others, from the least to the most. */
enum distinction {
	PLAIN,
	DETAILED,
	SHORT_TAG,
	LONG_TAG,
	WHOLE_NAME
};

enum {
	SHORT_TAG_DIGITS = 3,
	LONG_TAG_DIGITS = 8,
	NAMES_IN_RANGE = 512
};

struct name_ladder {
	const char *forms[2]; /* plain and detailed, each made when it is first needed */
};

static void write_tag(struct output *out, const char *name, unsigned digits)
{
	uint32_t sum = libdeflate_crc32(0, name, strlen(name));

	output_char(out, '#');
	output_padded(out, sum >> (32 - 4 * digits), 16, digits, '0');
}

static void write_in_ascii(struct output *out, const char *text, size_t size)
{
	for (const char *at; (at = memmem(text, size, ELLIPSIS, strlen(ELLIPSIS)));) {
		output_bytes(out, text, (size_t)(at - text));
		output_text(out, "...");
		size -= (size_t)(at - text) + strlen(ELLIPSIS);
		text = at + strlen(ELLIPSIS);
	}
	output_bytes(out, text, size);
}

static const char *make_forms(const struct short_names *names, string_id id, bool detailed,
			      struct arena *memory)
{
	AUTO_OUTPUT struct output written = { 0 }, ascii = { 0 };
	struct output *kept = names->is_ascii ? &ascii : &written;

	write_name_forms(&written, string_pool_text(&names->full, id), detailed);
	if (names->is_ascii)
		write_in_ascii(&ascii, written.bytes, written.size);
	return arena_copy(memory, kept->bytes, kept->size);
}

static const char *forms_of(struct short_names *names, string_id id, bool detailed)
{
	const char **forms = &names->ladders.items[id].forms[detailed];

	return *forms ?: (*forms = make_forms(names, id, detailed, &names->texts));
}

struct new_names {
	struct short_names *names;
	size_t first;
	pthread_mutex_t lock;
};

static void make_plain_forms(void *context, size_t first, size_t end)
{
	struct new_names *added = context;
	struct arena memory = { 0 };

	for (size_t id = added->first + first; id < added->first + end; id++)
		added->names->ladders.items[id] =
			(struct name_ladder){ { make_forms(added->names, id, false, &memory) } };

	LOCK_SCOPE(&added->lock);
	arena_adopt(&added->names->texts, &memory);
}

/* Every name needs its plain forms, so all threads make those. Returns the number of ids. */
static size_t prepare_new_names(struct short_names *names)
{
	struct new_names added = { names, names->ladders.count, PTHREAD_MUTEX_INITIALIZER };
	size_t count = string_pool_count(&names->full);

	VECTOR_EXTEND(&names->ladders, count - added.first);
	parallel_ranges(count - added.first, NAMES_IN_RANGE, make_plain_forms, &added);
	return count;
}

// NOLINTNEXTLINE(misc-no-recursion): it calls itself once at most
static void write_fitting(struct output *out, struct short_names *names, string_id id, size_t width,
			  enum distinction distinction)
{
	const char *name = string_pool_text(&names->full, id),
		   *form = forms_of(names, id, distinction == DETAILED);
	const char *ellipsis = names->is_ascii ? "..." : ELLIPSIS;
	unsigned digits = distinction == SHORT_TAG  ? SHORT_TAG_DIGITS
			  : distinction == LONG_TAG ? LONG_TAG_DIGITS
						    : 0;
	size_t room =
		width ? MAX(width - MIN(width, digits + !!digits), display_width(ellipsis) + 1)
		      : SIZE_MAX;

	while (display_width(form) > room && *next_form(form))
		form = next_form(form);
	/* Details are worth less than the name and its class; without them, a tag will follow. */
	if (distinction == DETAILED &&
	    (display_width(form) > room || starts_with(form, ellipsis))) {
		write_fitting(out, names, id, width, PLAIN);
	} else if (distinction == WHOLE_NAME) {
		output_text(out, name);
	} else if (display_width(form) <= room) {
		output_text(out, form);
	} else {
		output_bytes(out, form, bytes_within_width(form, room - display_width(ellipsis)));
		output_text(out, ellipsis);
	}
	if (digits)
		write_tag(out, name, digits);
}

const char *const *short_names_fit(struct short_names *names, size_t width)
{
	size_t count = prepare_new_names(names);
	const char **fitted = arena_alloc(&names->texts, count * sizeof(*fitted));
	AUTO_FREE struct {
		string_id text; /* 0 until it has been written */
		enum distinction distinction;
	} *states = xcalloc(count, sizeof(*states));
	AUTO(string_pool_free) struct string_pool texts = { 0 };
	AUTO_VECTOR VECTOR(uint32_t) users = { 0 }; /* by text: how many names have ever had it */
	AUTO_OUTPUT struct output text = { 0 };

	VECTOR_RESERVE(&users, count);
	VECTOR_RESERVE(&texts.strings, count);
	for (bool has_changed = true; has_changed;) {
		for (string_id id = 1; id < count; id++) {
			if (states[id].text)
				continue;
			text.size = 0;
			write_fitting(&text, names, id, width, states[id].distinction);
			states[id].text = string_pool_add(&texts, output_string(&text));
			while (users.count <= states[id].text)
				VECTOR_PUSH(&users, 0);
			users.items[states[id].text]++;
		}
		has_changed = false;
		for (string_id id = 1; id < count; id++) {
			if (users.items[states[id].text] == 1 ||
			    !strcmp(string_pool_text(&texts, states[id].text),
				    string_pool_text(&names->full, id)))
				continue;
			states[id].text = 0;
			states[id].distinction++;
			has_changed = true;
		}
	}
	for (string_id id = 0; id < count; id++)
		fitted[id] = arena_string(&names->texts, string_pool_text(&texts, states[id].text),
					  string_pool_length(&texts, states[id].text));
	return fitted;
}

/* Which name each text could stand for. */
struct claims {
	struct string_pool texts;
	VECTOR(string_id) owners; /* by text; 0 if there are several */
	bool *is_up_to_date;	  /* by name: it has lost no text since its ladder was written */
};

/* Returns whether no other name has claimed the text so far. */
static bool claim(struct claims *claims, const char *text, string_id id)
{
	string_id claimed = string_pool_add(&claims->texts, text);

	while (claims->owners.count <= claimed)
		VECTOR_PUSH(&claims->owners, id);

	string_id *owner = &claims->owners.items[claimed];

	if (*owner != id) {
		claims->is_up_to_date[*owner] = false;
		*owner = 0;
	}
	return *owner == id;
}

static void add_rung(struct output *ladder, size_t *last_width, const char *form)
{
	size_t width = display_width(form);

	if (width >= *last_width)
		return;
	*last_width = width;
	output_bytes(ladder, form, strlen(form) + 1);
}

/* The last step drops the mark that says that there was a scope. */
static const char *step_down(const char *form)
{
	return !*next_form(form) && starts_with(form, ELLIPSIS) && form[strlen(ELLIPSIS)]
		       ? form + strlen(ELLIPSIS)
		       : next_form(form);
}

/* Claims each form that it considers, and writes those that no other name has claimed. */
static void write_ladder(struct output *ladder, struct short_names *names, struct claims *claims,
			 string_id id, struct output *tagged)
{
	const char *name = string_pool_text(&names->full, id), *plain = forms_of(names, id, false);
	size_t width = SIZE_MAX;

	if (strcmp(plain, name) != 0 && !claim(claims, plain, id))
		for (const char *form = forms_of(names, id, true); *form; form = next_form(form))
			if (!starts_with(form, ELLIPSIS) && claim(claims, form, id))
				add_rung(ladder, &width, form);
	for (const char *form = plain; *form; form = step_down(form)) {
		bool is_own = !strcmp(form, name) || claim(claims, form, id);

		if (is_own)
			add_rung(ladder, &width, form);
		for (int is_long = 0; !is_own && is_long < 2; is_long++) {
			tagged->size = 0;
			output_text(tagged, form);
			write_tag(tagged, name, is_long ? LONG_TAG_DIGITS : SHORT_TAG_DIGITS);
			if ((is_own = claim(claims, output_string(tagged), id)))
				add_rung(ladder, &width, tagged->bytes);
		}
	}
	if (!ladder->size)
		add_rung(ladder, &width, name);
	output_char(ladder, '\0');
}

const char *const *short_names_ladders(struct short_names *names)
{
	size_t count = prepare_new_names(names);
	const char **ladders = arena_alloc(&names->texts, count * sizeof(*ladders));
	AUTO_OUTPUT struct output ladder = { 0 }, tagged = { 0 };
	struct claims claims = { .is_up_to_date = xcalloc(count, sizeof(bool)) };

	ladders[0] = "\0";
	for (string_id id = 1; id < count; id++)
		claim(&claims, string_pool_text(&names->full, id), id);
	/* A name learns of a later one's claim in the next round, and then makes new claims. */
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (string_id id = 1; id < count; id++) {
			if (claims.is_up_to_date[id])
				continue;
			claims.is_up_to_date[id] = has_changed = true;
			ladder.size = 0;
			write_ladder(&ladder, names, &claims, id, &tagged);
			ladders[id] = arena_copy(&names->texts, ladder.bytes, ladder.size);
		}
	}
	free(claims.is_up_to_date);
	string_pool_free(&claims.texts);
	vector_free(&claims.owners);
	return ladders;
}

void short_names_free(struct short_names *names)
{
	string_pool_free(&names->full);
	vector_free(&names->ladders);
	arena_free(&names->texts);
}

void write_short_name(struct output *out, const char *name)
{
	AUTO_OUTPUT struct output forms = { 0 };

	write_name_forms(&forms, name, false);
	output_text(out, forms.bytes);
}

/* Takes the tag off `typed` if it is that of `name`. */
static void drop_tag(struct output *typed, const char *name)
{
	static const unsigned lengths[] = { SHORT_TAG_DIGITS, LONG_TAG_DIGITS };
	const char *mark = strrchr(output_string(typed), '#');

	for (size_t i = 0; mark && i < COUNT_OF(lengths); i++) {
		AUTO_OUTPUT struct output tag = { 0 };

		write_tag(&tag, name, lengths[i]);
		if (!strcmp(mark, output_string(&tag)))
			typed->size -= tag.size;
	}
}

bool is_short_name_of(const char *typed, const char *name)
{
	AUTO_SHORT_NAMES struct short_names names = { .is_ascii = true };
	AUTO_OUTPUT struct output sought = { 0 };
	string_id id = short_names_add(&names, name);

	prepare_new_names(&names);
	write_in_ascii(&sought, typed, strlen(typed));
	drop_tag(&sought, name);

	const char *text = output_string(&sought);
	bool is_cut = sought.size > 3 && !strcmp(text + sought.size - 3, "...");

	for (int detailed = 0; detailed < 2; detailed++)
		for (const char *form = forms_of(&names, id, detailed); *form;
		     form = next_form(form))
			if (!strcmp(form, text) ||
			    (is_cut && !*next_form(form) && !strncmp(form, text, sought.size - 3)))
				return true;
	return false;
}

const char *const *short_function_names(struct short_names *names, const struct profile *profile)
{
	const char **by_function =
		arena_alloc(&names->texts, profile->functions.count * sizeof(*by_function));
	AUTO_FREE string_id *ids = xcalloc(profile->functions.count, sizeof(*ids));

	for (function_id i = 0; i < profile->functions.count; i++)
		ids[i] = short_names_add(names, function_label(profile, i));

	const char *const *fitted = short_names_fit(names, 0);

	for (function_id i = 0; i < profile->functions.count; i++)
		by_function[i] = fitted[ids[i]];
	return by_function;
}
