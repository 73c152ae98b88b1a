/* What threads share: the cache of slow things, spare buffers, sorting and background tasks. */
#include <unistd.h>

#include "base/parallel.h"
#include "base/shared_cache.h"
#include "base/sort.h"
#include "base/spares.h"
#include "tests/unit/unit.h"

enum {
	JOBS = 4,
	KEYS = 5,
	ROUNDS = 2000,
	PIECES = 8,
	MORE_THAN_HALF_THE_ROOM = 40 << 20
};

struct recipe {
	const char *key;
	size_t bytes;
	bool fails;
	atomic_uint made, freed;
};

struct thing {
	struct recipe *recipe;
	atomic_uint pieces;
};

static void make_piece(void *thing, UNUSED size_t first, UNUSED size_t end)
{
	((struct thing *)thing)->pieces++;
}

/* It runs a loop under the cache's lock, as the reader of the kernel's symbols does. */
static struct error *make_thing(void *value, const void *source, size_t *bytes)
{
	struct thing *thing = value;

	thing->recipe = (struct recipe *)source;
	thing->recipe->made++;
	*bytes = thing->recipe->bytes;
	parallel_ranges(PIECES, 1, make_piece, thing);
	return thing->recipe->fails ? error_new("failed") : NULL;
}

static void free_thing(void *value)
{
	struct thing *thing = value;

	if (thing->recipe)
		thing->recipe->freed++;
}

/* Returns NULL if making it failed. */
static const struct thing *get(struct shared_cache *cache, struct recipe *recipe)
{
	static const struct cached_kind kind = { sizeof(struct thing), make_thing, free_thing };
	const void *thing = NULL;

	error_free(shared_cache_get(cache, recipe->key, &kind, recipe, &thing));
	return thing;
}

TEST(one_input_keeps_a_thing_only_while_it_is_used)
{
	struct recipe recipe = { "a", 1 };
	AUTO(shared_cache_free) struct shared_cache cache = { .inputs = 1 };
	const struct thing *first = get(&cache, &recipe), *second = get(&cache, &recipe);

	assert_ptr_equal(first, second);
	shared_cache_release(first);
	assert_int_equal(recipe.freed, 0);
	shared_cache_release(second);
	assert_int_equal(recipe.made, 1);
	assert_int_equal(recipe.freed, 1);
}

TEST(several_inputs_keep_idle_things_while_there_is_room)
{
	struct recipe kept = { "a", MORE_THAN_HALF_THE_ROOM };
	struct recipe dropped = { "b", MORE_THAN_HALF_THE_ROOM };
	AUTO(shared_cache_free) struct shared_cache cache = { .inputs = 2 };

	for (int i = 0; i < 3; i++) {
		shared_cache_release(get(&cache, &kept));
		shared_cache_release(get(&cache, &dropped));
	}
	assert_int_equal(kept.made, 1);
	assert_int_equal(dropped.made, 3);
	assert_int_equal(dropped.freed, 3);
}

struct contest {
	struct shared_cache cache;
	struct recipe recipes[KEYS];
	struct spares spares;
	atomic_uint faults, buffers;
};

static void use_thing(void *context, size_t round, UNUSED size_t end)
{
	struct contest *contest = context;
	struct recipe *recipe = &contest->recipes[random_next(&(uint64_t){ round }) % KEYS];
	const struct thing *thing = get(&contest->cache, recipe);

	contest->faults +=
		thing ? recipe->fails || thing->recipe != recipe || thing->pieces != PIECES
		      : !recipe->fails;
	shared_cache_release(thing);
}

TEST(threads_get_whole_things_and_each_is_freed_once)
{
	for (unsigned inputs = 1; inputs <= 2; inputs++) {
		struct contest contest = { { .inputs = inputs },
					   { { "a", 1 },
					     { "b", MORE_THAN_HALF_THE_ROOM },
					     { "c", MORE_THAN_HALF_THE_ROOM },
					     { "d", 0 },
					     { "e", 1, .fails = true } } };

		parallel_ranges(ROUNDS, 1, use_thing, &contest);
		shared_cache_free(&contest.cache);
		assert_int_equal(contest.faults, 0);
		for (size_t i = 0; i < KEYS; i++)
			assert_int_equal(contest.recipes[i].made, contest.recipes[i].freed);
	}
}

static void *put_spare(void *spares)
{
	spares_put(spares, xstrdup("other"));
	return NULL;
}

TEST(a_thread_gets_its_own_spare_first_and_then_any)
{
	struct spares spares = { 0 };
	pthread_t other;

	spares_put(&spares, xstrdup("own"));
	assert_int_equal(pthread_create(&other, NULL, put_spare, &spares), 0);
	pthread_join(other, NULL);

	AUTO_FREE char *first = spares_take(&spares);
	AUTO_FREE char *second = spares_take(&spares);

	assert_string_equal(first, "own");
	assert_string_equal(second, "other");
	assert_null(spares_take(&spares));
	spares_free(&spares, free);
}

static void use_spare(void *context, UNUSED size_t round, UNUSED size_t end)
{
	struct contest *contest = context;
	atomic_uint *users = spares_take(&contest->spares);

	if (!users) {
		users = xcalloc(1, sizeof(*users));
		contest->buffers++;
	}
	contest->faults += ++*users != 1;
	--*users;
	spares_put(&contest->spares, users);
}

TEST(spares_have_one_user_and_are_never_lost)
{
	struct contest contest = { 0 };

	parallel_ranges(ROUNDS, 1, use_spare, &contest);
	assert_int_equal(contest.faults, 0);
	assert_in_range(contest.buffers, 1, JOBS);
	for (void *left; (left = spares_take(&contest.spares)); free(left))
		contest.buffers--;
	assert_int_equal(contest.buffers, 0);
	spares_free(&contest.spares, free);
}

struct item {
	uint32_t key, order, padding;
};

static int compare_keys(const void *left, const void *right, void *mask)
{
	const struct item *a = left, *b = right;

	return COMPARE(a->key & *(uint32_t *)mask, b->key & *(uint32_t *)mask);
}

static void check_sort(size_t count, uint32_t mask)
{
	AUTO_VECTOR VECTOR(struct item) items = { 0 };
	AUTO_FREE uint32_t *keys = xcalloc(count, sizeof(*keys));
	uint64_t seed = count;

	for (uint32_t i = 0; i < count; i++) {
		keys[i] = (uint32_t)random_next(&seed);
		VECTOR_PUSH(&items, { keys[i], i });
	}
	VECTOR_SORT_ON_THREADS(&items, compare_keys, &mask);

	AUTO_FREE bool *is_seen = xcalloc(count, sizeof(*is_seen));

	VECTOR_EACH(item, &items) {
		assert_int_equal(item->key, keys[item->order]);
		assert_false(is_seen[item->order]);
		is_seen[item->order] = true;
		assert_true(item == items.items ||
			    (compare_keys(item - 1, item, &mask)
				     ?: COMPARE(item[-1].order, item->order)) < 0);
	}
}

TEST(sorting_on_threads_orders_every_item_once)
{
	const size_t counts[] = { 0, 1, 2047, 2048, 2049, 4097, 30001 };
	const uint32_t masks[] = { 0, 3, UINT32_MAX };

	for (size_t c = 0; c < COUNT_OF(counts); c++)
		for (size_t m = 0; m < COUNT_OF(masks); m++)
			check_sort(counts[c], masks[m]);
}

struct slow_work {
	atomic_uint begun, finished;
};

static void work_slowly(void *context)
{
	struct slow_work *work = context;

	work->begun++;
	usleep(200);
	work->finished++;
}

TEST(an_ended_task_is_either_finished_or_never_begun)
{
	struct slow_work work[50] = { 0 };
	struct background_task tasks[COUNT_OF(work)];
	unsigned begun[COUNT_OF(work)];

	for (size_t i = 0; i < COUNT_OF(work); i++) {
		tasks[i] = (struct background_task){ work_slowly, &work[i] };
		parallel_start_task(&tasks[i]);
	}
	while (!work[0].begun)
		usleep(10);
	for (size_t i = COUNT_OF(work); i--;) {
		parallel_end_task(&tasks[i]);
		begun[i] = work[i].begun;
		assert_in_range(begun[i], 0, 1);
		assert_int_equal(work[i].finished, begun[i]);
	}
	usleep(2000);
	for (size_t i = 0; i < COUNT_OF(work); i++)
		assert_int_equal(work[i].begun, begun[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_input_keeps_a_thing_only_while_it_is_used),
		cmocka_unit_test(several_inputs_keep_idle_things_while_there_is_room),
		cmocka_unit_test(threads_get_whole_things_and_each_is_freed_once),
		cmocka_unit_test(a_thread_gets_its_own_spare_first_and_then_any),
		cmocka_unit_test(spares_have_one_user_and_are_never_lost),
		cmocka_unit_test(sorting_on_threads_orders_every_item_once),
		cmocka_unit_test(an_ended_task_is_either_finished_or_never_begun),
	};

	parallel_allow_jobs(JOBS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
