#include "analyzer/ingest/collect/gap_finder.h"

#include "base/parallel.h"
#include "base/sort.h"

enum {
	/* Shards read some of the same functions, so more would cost more than they gain. */
	MOST_SHARDS = 8,
	STRIPE_SIZE = 16 << 10 /* of the code that goes to one shard */
};

struct numbered_binary {
	struct binary *binary;
	uint32_t number;
};

struct code_shard {
	pthread_mutex_t lock;
	struct call_graph graph;
	SET(struct record_question) judged; /* those in no function with an unwind entry */
	SET(struct gap_question) gaps;
};

void gap_finder_update(struct gap_finder *finder, const struct binary_table *binaries,
		       unsigned askers)
{
	if (!finder->shards) {
		finder->shard_count = MIN(askers, MOST_SHARDS);
		finder->shards = xcalloc(finder->shard_count, sizeof(*finder->shards));
		for (size_t i = 0; i < finder->shard_count; i++)
			finder->shards[i].graph.linker = &finder->linker;
	}
	for (size_t i = finder->linker.binaries.count; i < binaries->binaries.count; i++) {
		struct numbered_binary numbered = { binaries->binaries.items[i], (uint32_t)i + 1 };

		VECTOR_PUSH(&finder->linker.binaries, numbered.binary);
		VECTOR_PUSH(&finder->is_generated,
			    binary_identity(numbered.binary)->kind == BINARY_JIT);
		SET_ADD_KEYED(&finder->numbers, &numbered, number);
	}
}

void gap_finder_free(struct gap_finder *finder)
{
	for (size_t i = 0; i < finder->shard_count; i++) {
		call_graph_free(&finder->shards[i].graph);
		set_free(&finder->shards[i].judged);
		set_free(&finder->shards[i].gaps);
	}
	free(finder->shards);
	linker_free(&finder->linker);
	vector_free(&finder->is_generated);
	set_free(&finder->numbers);
}

/* A location has a return address less one. */
static struct code_point point_of(const struct gap_finder *finder, struct location location)
{
	return (struct code_point){ finder->linker.binaries.items[location.binary - 1],
				    location.position + !!(location.kind & CHAIN_IS_RETURN) };
}

static void judge(const struct gap_finder *finder, struct code_shard *shard, void *item)
{
	struct record_question *question = item;
	struct location location = question->location;
	struct function_index *index = &shard->graph.index;
	struct code_point point = point_of(finder, location),
			  inside = { point.binary, location.position };
	uint32_t id = function_recently_around(index, inside);
	uint32_t known =
		id == NO_FUNCTION ? SET_FIND_KEYED(&shard->judged, question, record) : SET_ABSENT;

	question->callee = location.position;
	if (known != SET_ABSENT) {
		question->record = shard->judged.items[known].record;
		return;
	}
	if (id == NO_FUNCTION)
		id = function_around(index, inside);
	if (id == NO_FUNCTION) {
		question->record =
			frame_record_by_rule(&shard->graph, point, location.kind & CHAIN_IS_RETURN);
		SET_ADD_KEYED(&shard->judged, question, record);
		return;
	}
	question->callee = index->functions.items[id].start.position;
	if (!function_holds(&index->functions.items[id], point) &&
	    begins_fiber(&shard->graph, point))
		question->record = RECORD_BEGINS_FIBER;
	else
		question->record = function_lacks_record(index, id, inside.position)
					   ? RECORD_IS_OUTER
					   : RECORD_IS_OWN;
}

static struct location location_of_owner(const struct gap_finder *finder, struct gap gap)
{
	uint32_t index = SET_FIND_KEYED(&finder->numbers,
					&(struct numbered_binary){ gap.owner.binary }, number);

	return (struct location){
		gap.owner.position - gap.has_call_site,
		finder->numbers.items[index].number,
		LEVEL_USER | CHAIN_IS_INFERRED |
			(gap.has_call_site ? CHAIN_IS_RETURN : CHAIN_IS_WHOLE_FUNCTION),
	};
}

static void fill(const struct gap_finder *finder, struct code_shard *shard, void *item)
{
	struct gap_question *question = item;
	size_t count = shard->gaps.count;
	struct filling *filling = &SET_ENTRY(&shard->gaps, question, filling)->filling;

	if (shard->gaps.count > count) {
		struct gap gap = { .lacks_frames = true };

		if (!is_generated(finder, question->caller))
			gap = find_gap(&shard->graph, point_of(finder, question->callee),
				       point_of(finder, question->caller));
		if (gap.owner.binary)
			filling->locations[filling->count++] = location_of_owner(finder, gap);
		if (gap.lacks_frames)
			filling->locations[filling->count++] =
				(struct location){ .kind = CHAIN_IS_GAP };
	}
	question->filling = *filling;
}

enum {
	TURN_SHIFT = 56
};

struct asking {
	struct gap_finder *finder;
	void (*answer)(const struct gap_finder *, struct code_shard *, void *);
	unsigned first_shard;
	VECTOR(struct keyed_question {
		uint64_t key; /* its top is the turn of its shard */
		void *question;
	}) order;
};

static void ask_one_shard(void *context, size_t turn, UNUSED unsigned worker)
{
	const struct asking *asking = context;
	struct gap_finder *finder = asking->finder;
	struct code_shard *shard =
		&finder->shards[(asking->first_shard + turn) % finder->shard_count];
	const struct keyed_question *order = asking->order.items;
	size_t i = turn ? count_keys_up_to(order, asking->order.count, sizeof(*order),
					   ((uint64_t)turn << TURN_SHIFT) - 1)
			: 0;

	LOCK_SCOPE(&shard->lock);
	for (; i < asking->order.count && order[i].key >> TURN_SHIFT == turn; i++)
		asking->answer(finder, shard, order[i].question);
}

/*
 * Each question begins with a location. Askers start at different shards, and then go round. In the
 * order of their positions, each unwind table is read from front to back. Idle threads help,
 * since one asker may have all the samples of a small recording.
 */
static void ask_shards(struct gap_finder *finder, unsigned asker, void *questions, size_t count,
		       size_t size,
		       void (*answer)(const struct gap_finder *, struct code_shard *, void *))
{
	const unsigned shards = finder->shard_count, first = asker % shards;
	struct asking asking = { finder, answer, first };

	if (!count)
		return;

	struct keyed_question *order = VECTOR_EXTEND(&asking.order, count);

	for (size_t i = 0; i < count; i++) {
		struct location *location = order[i].question = (char *)questions + i * size;
		uint64_t turn =
			(location->position / STRIPE_SIZE + location->binary + shards - first) %
			shards;

		order[i].key = turn << TURN_SHIFT | (uint64_t)(uint16_t)location->binary << 32 |
			       (uint32_t)location->position;
	}
	sort_by_key(order, count, sizeof(*order));
	parallel_for(shards, shards, ask_one_shard, &asking);
	vector_free(&asking.order);
}

void gap_finder_judge(struct gap_finder *finder, unsigned asker, struct record_question *questions,
		      size_t count)
{
	ask_shards(finder, asker, questions, count, sizeof(*questions), judge);
}

void gap_finder_fill(struct gap_finder *finder, unsigned asker, struct gap_question *questions,
		     size_t count)
{
	ask_shards(finder, asker, questions, count, sizeof(*questions), fill);
}
