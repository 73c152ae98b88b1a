#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

unsigned parallel_available_cpus(void)
{
	cpu_set_t cpus;

	/* It fails only where there are more CPUs than a cpu_set_t holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		return PARALLEL_MOST_JOBS;
	return MIN((unsigned)CPU_COUNT(&cpus), PARALLEL_MOST_JOBS);
}

struct loop {
	void (*work)(void *context, size_t index, unsigned worker);
	void *context;
	size_t count;
	unsigned jobs;
	const struct loop *outer; /* the loop whose work started this one, or NULL */
	atomic_size_t next_index;

	/* These are under the pool's lock. The thread that started the loop is no helper. */
	unsigned helpers_joined, helpers_busy;
	struct loop *next;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t work_offered;   /* for idle threads */
	pthread_cond_t loop_changed;   /* for threads that wait for the end of their own loop */
	struct loop *loops;	       /* the newest first */
	struct background_task *tasks; /* those that have not begun, the oldest first */
	unsigned jobs, cpus, threads, idle_threads, blocked_threads, polling_threads;
	atomic_uint changes; /* counts what a waiting thread may be waiting for */
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER };

#define LOCK_POOL()                                                                                \
	UNUSED AUTO(unlock_guard)                                                                  \
	pthread_mutex_t *guard = &pool.lock;                                                       \
	pthread_mutex_lock(guard)

static _Thread_local const struct loop *current_loop;

void parallel_allow_jobs(unsigned jobs)
{
	LOCK_POOL();
	pool.jobs = MAX(pool.jobs, jobs);
}

unsigned parallel_allowed_jobs(void)
{
	LOCK_POOL();
	return MIN(MAX(pool.jobs, 1), PARALLEL_MOST_JOBS);
}

static void run_loop(struct loop *loop, size_t first, unsigned worker)
{
	const struct loop *interrupted = current_loop;

	current_loop = loop;
	for (size_t index = first; index < loop->count; index = loop->next_index++)
		loop->work(loop->context, index, worker);
	current_loop = interrupted;
}

static bool is_nested_in(const struct loop *loop, const struct loop *outer)
{
	while (loop && loop != outer)
		loop = loop->outer;
	return loop == outer;
}

/* A loop inside `outer`, or any if that is NULL, that has work and room for another thread. */
static struct loop *find_open_loop(const struct loop *outer)
{
	struct loop *loop = pool.loops;

	while (loop && (loop->next_index >= loop->count || loop->helpers_joined + 1 == loop->jobs ||
			!is_nested_in(loop, outer)))
		loop = loop->next;
	return loop;
}

/* The program's first thread counts too. */
static unsigned count_working_threads(void)
{
	return 1 + pool.threads - MIN(pool.idle_threads + pool.blocked_threads, pool.threads);
}

static void *serve(void *unused);

/* Each helper calls the next, so that a short loop does not wake a hundred threads in vain. */
static void call_helper(void)
{
	pthread_t thread;

	if (count_working_threads() >= pool.jobs || (!pool.tasks && !find_open_loop(NULL)))
		return;
	if (pool.idle_threads) {
		pthread_cond_signal(&pool.work_offered);
	} else if (pool.threads + 1 < 2 * pool.jobs &&
		   !pthread_create(&thread, NULL, serve, NULL)) {
		/* A thread that cannot start leaves its share to the others. */
		pthread_detach(thread);
		pool.threads++;
	}
}

static void announce_change(void)
{
	pool.changes++;
	pthread_cond_broadcast(&pool.loop_changed);
}

/*
 * Waits a little without sleeping. Waking a thread takes as long as many loops do, and the next
 * loop mostly follows at once. The lock is held before and after. Returns whether anything changed.
 */
static bool poll_for_change(void)
{
	enum {
		PATIENCE = 100000, /* nanoseconds */
		MOST_POLLING_THREADS = 4
	};
	unsigned seen = pool.changes;

	pool.cpus = pool.cpus ?: parallel_available_cpus();
	if (pool.jobs > pool.cpus || pool.polling_threads == MOST_POLLING_THREADS)
		return false;
	pool.polling_threads++;
	pthread_mutex_unlock(&pool.lock);
	for (uint64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
	     (pool.changes == seen && clock_nanoseconds(CLOCK_MONOTONIC) - start < PATIENCE) ||
	     pthread_mutex_trylock(&pool.lock);)
		sched_yield();
	pool.polling_threads--;
	return pool.changes != seen;
}

/* The pool's lock is held before and after. Returns false if there was nothing to do. */
static bool help(const struct loop *outer)
{
	struct loop *loop = find_open_loop(outer);

	if (!loop)
		return false;

	unsigned worker = ++loop->helpers_joined;
	size_t first = loop->next_index++;

	loop->helpers_busy++;
	call_helper();
	pthread_mutex_unlock(&pool.lock);
	run_loop(loop, first, worker);
	pthread_mutex_lock(&pool.lock);
	if (!--loop->helpers_busy)
		announce_change();
	return true;
}

/* The same for the oldest task. */
static bool run_task(void)
{
	struct background_task *task = pool.tasks;

	if (!task)
		return false;
	pool.tasks = task->next;
	task->is_running = true;
	call_helper();
	pthread_mutex_unlock(&pool.lock);
	task->work(task->context);
	pthread_mutex_lock(&pool.lock);
	task->is_running = false;
	announce_change();
	return true;
}

/* The link that leads to `task`, or the last. */
static struct background_task **link_to(const struct background_task *task)
{
	struct background_task **link = &pool.tasks;

	while (*link && *link != task)
		link = &(*link)->next;
	return link;
}

void parallel_start_task(struct background_task *task)
{
	LOCK_POOL();
	*link_to(task) = task;
	pool.changes++;
	call_helper();
}

void parallel_end_task(struct background_task *task)
{
	LOCK_POOL();
	struct background_task **link = link_to(task);

	if (*link)
		*link = task->next;
	while (task->is_running)
		pthread_cond_wait(&pool.loop_changed, &pool.lock);
}

static void *serve(UNUSED void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		if (count_working_threads() <= pool.jobs &&
		    (run_task() || help(NULL) || poll_for_change()))
			continue;
		pool.idle_threads++;
		pthread_cond_wait(&pool.work_offered, &pool.lock);
		pool.idle_threads--;
	}
	return NULL;
}

static void count_blocked(int change)
{
	LOCK_POOL();
	pool.blocked_threads += (unsigned)change;
	call_helper();
}

void parallel_lock(pthread_mutex_t *mutex)
{
	enum {
		PATIENCE = 500000, /* nanoseconds; few locks are held for so long */
		SECOND = 1000000000
	};
	struct timespec until;

	if (LIKELY(!pthread_mutex_trylock(mutex)))
		return;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + PATIENCE) / SECOND;
	until.tv_nsec = (until.tv_nsec + PATIENCE) % SECOND;
	if (!pthread_mutex_timedlock(mutex, &until))
		return;
	count_blocked(1);
	pthread_mutex_lock(mutex);
	count_blocked(-1);
}

void parallel_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	count_blocked(1);
	pthread_cond_wait(condition, mutex);
	count_blocked(-1);
}

static void open_loop(struct loop *loop)
{
	LOCK_POOL();
	pool.jobs = MAX(pool.jobs, loop->jobs);
	loop->next = pool.loops;
	pool.loops = loop;
	call_helper();
	announce_change();
}

/* While it waits it helps only with its own loop's inner loops: other work might wait for it. */
static void close_loop(struct loop *loop)
{
	struct loop **link = &pool.loops;

	LOCK_POOL();
	while (loop->helpers_busy)
		if (!help(loop) && !poll_for_change())
			pthread_cond_wait(&pool.loop_changed, &pool.lock);
	while (*link != loop)
		link = &(*link)->next;
	*link = loop->next;
}

void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context)
{
	struct loop loop = { work, context, count, MIN(jobs, PARALLEL_MOST_JOBS), current_loop, 1 };
	bool is_shared = jobs > 1 && count > 1;

	if (is_shared)
		open_loop(&loop);
	run_loop(&loop, 0, 0);
	if (is_shared)
		close_loop(&loop);
}

struct ranges {
	size_t count, range_size;
	void (*work)(void *context, size_t first, size_t end);
	void *context;
};

static void work_on_range(void *context, size_t index, UNUSED unsigned worker)
{
	const struct ranges *ranges = context;
	size_t first = index * ranges->range_size;

	ranges->work(ranges->context, first, MIN(first + ranges->range_size, ranges->count));
}

void parallel_ranges(size_t count, size_t range_size,
		     void (*work)(void *context, size_t first, size_t end), void *context)
{
	parallel_for(parallel_allowed_jobs(), howmany(count, range_size), work_on_range,
		     &(struct ranges){ count, range_size, work, context });
}
