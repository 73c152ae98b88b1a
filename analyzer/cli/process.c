#include "analyzer/cli/process.h"

#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "base/parallel.h"
#include "base/replacement.h"

static void (*last_act)(void);

void call_before_dying(void (*function)(void))
{
	last_act = function;
}

static void clean_up(void)
{
	if (last_act)
		last_act();
	replacement_remove_unfinished(); // NOLINT(bugprone-signal-handler): it only unlinks
}

/* Safe in a signal handler, and allocates nothing. */
static _Noreturn void die(const char *message)
{
	clean_up();

	UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));

	_exit(STATUS_UNUSABLE);
}

static void die_of_memory(void)
{
	die("perfmill: out of memory; select less (--time, --no-inline) or use fewer --jobs\n");
}

/* Recordings are read, but binaries are mapped. */
static void die_of_shrunk_file(UNUSED int number)
{
	die("perfmill: a binary or debug file shrank, or its disk failed, while it was being read\n");
}

static void die_quietly(int number)
{
	clean_up();
	signal(number, SIG_DFL);
	raise(number);
}

void clean_up_on_fatal_signals(void)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
					SIGTSTP, SIGTTIN, SIGTTOU };
	sigset_t fatal;

	sigfillset(&fatal);
	for (size_t i = 0; i < COUNT_OF(harmless); i++)
		sigdelset(&fatal, harmless[i]);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		/* A signal that is ignored, as under nohup, or already handled stays so. */
		if (sigismember(&fatal, number) == 1 && !sigaction(number, NULL, &action) &&
		    action.sa_handler == SIG_DFL)
			signal(number, die_quietly);
	}
}

/*
 * A run is short and touches each page once, so page faults were a tenth to a fifth of its time.
 * The heap starts as one block on huge pages, which it keeps, and which a few threads share.
 */
static void prepare_heap(void)
{
	enum {
		OWN_MAPPING_FROM = 4 << 20, /* bytes; such a block grows without being copied */
		FIRST_HEAP = 64 << 20,
		LATER_STEPS = 1 << 20,
		MOST_ARENAS = 8
	};
	char *start = sbrk(0);

	/* Each further arena reserves 64 MiB of addresses, which counts against `ulimit -v`. */
	mallopt(M_ARENA_MAX, (int)MIN(howmany(parallel_available_cpus(), 4), MOST_ARENAS));
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
	mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP);
	mallopt(M_TOP_PAD, FIRST_HEAP);

	void *volatile grown = malloc(OWN_MAPPING_FROM / 2);

	mallopt(M_TOP_PAD, LATER_STEPS);
	free(grown);
	start -= (uintptr_t)start % (size_t)getpagesize();
	madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
}

/* What the process was started with. */
static struct {
	sighandler_t on_bus_error, on_broken_pipe, on_file_size;
	struct rlimit files;
} inherited;

void restore_process(void)
{
	signal(SIGBUS, inherited.on_bus_error);
	signal(SIGPIPE, inherited.on_broken_pipe);
	signal(SIGXFSZ, inherited.on_file_size);
	if (inherited.files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &inherited.files);
}

void prepare_process(void)
{
	memory_on_exhaustion(die_of_memory);
	inherited.on_bus_error = signal(SIGBUS, die_of_shrunk_file);
	inherited.on_broken_pipe = signal(SIGPIPE, die_quietly);
	/* So that a file-size limit is a failed write, like a full disk. */
	inherited.on_file_size = signal(SIGXFSZ, SIG_IGN);

	/* A directory recording has a file for each CPU. */
	if (getrlimit(RLIMIT_NOFILE, &inherited.files) == 0)
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ inherited.files.rlim_max, inherited.files.rlim_max });
	prepare_heap();
}
