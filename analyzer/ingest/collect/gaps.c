#include "analyzer/ingest/collect/gaps.h"

#include "analyzer/ingest/collect/gap_finder.h"
#include "base/parallel.h"

/* One distinct gap, and the locations that fill it. */
struct gap_pair {
	uint64_t callee; /* a position */
	uint32_t binary;
	location_id caller;
	struct bridge bridge; /* without its caller */
};

/* The link from a stack or a row to its callers, where it skips some. */
struct broken_link {
	raw_stack_id *callers;
	uint32_t pair;
};

enum {
	NOT_JUDGED = UINT8_MAX
};

/* What has been learnt of one aggregator's locations. */
struct mending {
	struct gap_finder *finder;
	struct aggregator *aggregator;
	unsigned number;
	VECTOR(uint8_t) records;  /* by location: an enum frame_record, or NOT_JUDGED */
	VECTOR(uint64_t) callees; /* by location, where the record is an outer function's */
	SET(struct gap_pair) pairs;
	uint32_t generated_plus_one; /* the pair for all callers in generated code */
};

struct gap_filler {
	struct gap_finder finder;
	struct mending mendings[PARALLEL_MOST_JOBS];
};

typedef VECTOR(struct record_question) record_questions;
typedef VECTOR(struct broken_link) broken_links;

void gap_filler_destroy(struct gap_filler *filler)
{
	if (!filler)
		return;
	for (size_t i = 0; i < COUNT_OF(filler->mendings); i++) {
		vector_free(&filler->mendings[i].records);
		vector_free(&filler->mendings[i].callees);
		set_free(&filler->mendings[i].pairs);
	}
	gap_finder_free(&filler->finder);
	free(filler);
}

static struct location location_of(const struct mending *mending, location_id id)
{
	return mending->aggregator->locator.locations.items[id];
}

/* A chain that goes on to no code is broken, and shows no false caller. */
static bool is_in_code(const struct mending *mending, raw_stack_id stack)
{
	return stack &&
	       location_of(mending, mending->aggregator->stacks.items[stack].location).binary;
}

static void add_question(struct mending *mending, record_questions *questions, location_id id)
{
	mending->records.items[id] = RECORD_IS_OWN;
	VECTOR_PUSH(questions, { location_of(mending, id), .id = id });
}

static void judge_locations(struct mending *mending)
{
	const struct aggregator *aggregator = mending->aggregator;
	const struct raw_stack *stacks = aggregator->stacks.items;
	size_t known = mending->records.count, count = aggregator->locator.locations.count;
	AUTO_VECTOR record_questions questions = { 0 };

	VECTOR_EXTEND(&mending->records, count - known);
	VECTOR_EXTEND(&mending->callees, count - known);

	uint8_t *records = mending->records.items;

	for (location_id id = (location_id)known; id < count; id++)
		records[id] = may_skip_caller(mending->finder, location_of(mending, id))
				      ? NOT_JUDGED
				      : RECORD_IS_OWN;
	for (size_t i = 1, end = aggregator->stacks.count; i < end; i++)
		if (UNLIKELY(records[stacks[i].location] == NOT_JUDGED))
			add_question(mending, &questions, stacks[i].location);
	for (size_t i = 0; i < aggregator->rows.count; i++)
		if (records[aggregator->leaves.items[i]] == NOT_JUDGED &&
		    is_in_code(mending, aggregator->rows.items[i].callers))
			add_question(mending, &questions, aggregator->leaves.items[i]);
	gap_finder_judge(mending->finder, mending->number, questions.items, questions.count);
	VECTOR_EACH(question, &questions) {
		records[question->id] = (uint8_t)question->record;
		mending->callees.items[question->id] = question->callee;
	}
}

static bool skips_caller(unsigned record)
{
	return record == RECORD_IS_OUTER || record == RECORD_ENDS_HANDLER;
}

static void add_link(struct mending *mending, broken_links *links, raw_stack_id *callers,
		     location_id callee)
{
	if (!is_in_code(mending, *callers))
		return;

	struct gap_pair pair = { mending->callees.items[callee],
				 location_of(mending, callee).binary,
				 mending->aggregator->stacks.items[*callers].location };
	/* Generated code is not read, so all its gaps are alike. */
	bool is_alike = is_generated(mending->finder, location_of(mending, pair.caller));
	uint32_t id = is_alike && mending->generated_plus_one
			      ? mending->generated_plus_one - 1
			      : SET_ADD_KEYED(&mending->pairs, &pair, bridge);

	if (is_alike)
		mending->generated_plus_one = id + 1;
	VECTOR_PUSH(links, { callers, id });
}

/*
 * For a return address that no call pushed, so that the byte before it is in some other function.
 * The old location stays as it is, since later windows will meet it again.
 */
static location_id without_call(struct locator *locator, location_id id)
{
	struct location location = locator->locations.items[id];

	location = (struct location){ location.position + 1, location.binary,
				      LEVEL_USER | CHAIN_IS_INFERRED };
	return SET_ADD(&locator->locations, &location);
}

/* It also makes each fiber's first frame a root. */
static void find_broken_links(struct mending *mending, broken_links *links)
{
	struct aggregator *aggregator = mending->aggregator;
	const uint8_t *records = mending->records.items;
	struct raw_stack *stacks = aggregator->stacks.items;

	for (size_t i = 1, count = aggregator->stacks.count; i < count; i++) {
		location_id location = stacks[i].location;

		if (LIKELY(records[location] == RECORD_IS_OWN))
			continue;
		if (records[location] != RECORD_IS_OUTER)
			stacks[i].location = without_call(&aggregator->locator, location);
		if (skips_caller(records[location]))
			add_link(mending, links, &stacks[i].caller, location);
		else
			stacks[i].caller = 0;
	}
	for (size_t i = 0, count = aggregator->rows.count; i < count; i++) {
		__builtin_prefetch(
			&stacks[aggregator->rows.items[MIN(i + LOOK_AHEAD, count - 1)].callers]);
		if (skips_caller(records[aggregator->leaves.items[i]]))
			add_link(mending, links, &aggregator->rows.items[i].callers,
				 aggregator->leaves.items[i]);
	}
}

static void fill_pairs(struct mending *mending, size_t first)
{
	size_t count = mending->pairs.count - first;
	AUTO_FREE struct gap_question *questions = xcalloc(count, sizeof(*questions));

	for (size_t i = 0; i < count; i++) {
		const struct gap_pair *pair = &mending->pairs.items[first + i];

		questions[i].callee = (struct location){ pair->callee, pair->binary };
		questions[i].caller = location_of(mending, pair->caller);
	}
	gap_finder_fill(mending->finder, mending->number, questions, count);
	for (size_t i = 0; i < count; i++) {
		struct bridge *bridge = &mending->pairs.items[first + i].bridge;

		for (; bridge->count < questions[i].filling.count; bridge->count++)
			bridge->locations[bridge->count] =
				SET_ADD(&mending->aggregator->locator.locations,
					&questions[i].filling.locations[bridge->count]);
	}
}

static void build_bridges(struct mending *mending, const broken_links *links)
{
	struct aggregator *aggregator = mending->aggregator;

	hash_index_reserve(&aggregator->bridges.index, links->count);
	for (size_t first = 0; first < links->count; first += SET_GROUP) {
		const struct broken_link *group = &links->items[first];
		size_t count = MIN(links->count - first, SET_GROUP);
		struct bridge bridges[SET_GROUP];
		uint32_t ids[SET_GROUP];

		for (size_t i = 0; i < count; i++) {
			bridges[i] = mending->pairs.items[group[i].pair].bridge;
			bridges[i].caller = *group[i].callers;
		}
		SET_ADD_GROUP(&aggregator->bridges, bridges, count, ids);
		for (size_t i = 0; i < count; i++)
			if (bridges[i].count)
				*group[i].callers = IS_BRIDGE | ids[i];
	}
	hash_index_free(&aggregator->bridges.index);
}

static void mend_aggregator(void *context, size_t index, UNUSED unsigned worker)
{
	struct mending *mending = &((struct gap_filler *)context)->mendings[index];
	struct aggregator *aggregator = mending->aggregator;
	AUTO_VECTOR broken_links links = { 0 };
	size_t known_pairs = mending->pairs.count;

	if (!aggregator || aggregator->stacks.count == 1)
		return;
	aggregator_list_leaves(aggregator);
	judge_locations(mending);
	find_broken_links(mending, &links);
	fill_pairs(mending, known_pairs);
	build_bridges(mending, &links);
}

void fill_gaps(struct gap_filler **kept, struct aggregator **aggregators, size_t count,
	       const struct binary_table *binaries)
{
	struct gap_filler *filler = *kept = *kept ?: xcalloc(1, sizeof(**kept));

	gap_finder_update(&filler->finder, binaries, (unsigned)count);
	for (unsigned i = 0; i < count; i++) {
		filler->mendings[i].finder = &filler->finder;
		filler->mendings[i].aggregator = aggregators[i];
		filler->mendings[i].number = i;
	}
	parallel_for((unsigned)count, count, mend_aggregator, filler);
}
