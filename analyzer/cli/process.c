#include "analyzer/cli/process.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "base/replacement.h"

/* Safe in a signal handler, and allocates nothing. */
static _Noreturn void die(const char *message)
{
	UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));

	replacement_remove_unfinished(); // NOLINT(bugprone-signal-handler): it only unlinks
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
	replacement_remove_unfinished(); // NOLINT(bugprone-signal-handler): it only unlinks
	signal(number, SIG_DFL);
	raise(number);
}

void prepare_process(void)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGTERM };
	struct rlimit files;

	memory_on_exhaustion(die_of_memory);
	signal(SIGBUS, die_of_shrunk_file);
	signal(SIGPIPE, die_quietly);
	/* So that a file-size limit is a failed write, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (signal(endings[i], die_quietly) == SIG_IGN)
			signal(endings[i], SIG_IGN);

	/* A directory recording has a file for each CPU. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* Each arena reserves 64 MiB of addresses, which counts against `ulimit -v`. */
	mallopt(M_ARENA_MAX, 8);
}
