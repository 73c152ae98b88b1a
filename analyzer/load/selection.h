/* Which samples and frames the user wants. All zeros selects everything. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "formats/profile/profile.h"

typedef VECTOR(char *) name_list;

struct number_range {
	int64_t first, last;
};
typedef VECTOR(struct number_range) number_list;

/* Any of several extended regular expressions, each found anywhere in a name. */
typedef VECTOR(regex_t *) pattern_list;

/* Nanoseconds, or hundredths of a millionth of the recording's length if `relative`. */
struct time_range {
	uint64_t first, last;
	bool relative;
};
enum {
	TIME_RANGE_WHOLE = 100000000
};

struct selection {
	/* Samples. `dsos`, `symbols` and `levels` are about the sampled place. */
	name_list events, comms, dsos, symbols;
	number_list pids, tids, cpus;
	unsigned levels; /* a bit for each enum level */
	VECTOR(struct time_range) times;
	pattern_list focus, ignore;

	/* Frames. */
	pattern_list hide, root;
	bool collapse_recursion;
	unsigned max_stack;
};

void selection_free(struct selection *selection);

/* Parsers for the options' values. Each adds to its list. */
MUST_USE struct error *name_list_parse(name_list *list, const char *text);
MUST_USE struct error *number_list_parse(number_list *list, const char *text);
MUST_USE struct error *pattern_list_parse(pattern_list *list, const char *text);
MUST_USE struct error *selection_parse_times(struct selection *selection, const char *text);
MUST_USE struct error *selection_parse_levels(struct selection *selection, const char *text);
void name_list_free(name_list *list);
void pattern_list_free(pattern_list *list);

/* An empty list has every name and number. */
bool name_list_has(const name_list *list, const char *name);
bool number_list_has(const number_list *list, int64_t number);
/* An empty list matches nothing. */
bool pattern_list_matches(const pattern_list *list, const char *name);

typedef VECTOR(struct time_range) time_ranges;

/* The selection's times in nanoseconds, sorted and apart, for a recording of that span. */
time_ranges selection_absolute_times(const struct selection *selection, uint64_t first,
				     uint64_t last);

static inline bool time_ranges_have(const time_ranges *ranges, uint64_t time)
{
	VECTOR_EACH(range, ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !ranges->count;
}

/* The detail that a profile needs for the selection to be applied to it. */
unsigned selection_detail(const struct selection *selection);
/* Whether it asks for more than times and CPUs, which the reader of a recording sees to. */
bool selection_reshapes(const struct selection *selection);
