#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/memory.h"

enum {
	READ_SIZE = 64 << 10,
	PIPE_SIZE = 1 << 20,
	LONGEST_COMPLAINT = 300
};

char *child_find(const char *name, bool (*is_usable)(const char *path, void *context),
		 void *context)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "/usr/bin:/bin");

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (access(path, X_OK) == 0 && (!is_usable || is_usable(path, context)))
			return TAKE(path);
	}
	return NULL;
}

bool child_is_installed(const char *name)
{
	AUTO_FREE char *path = child_find(name, NULL, NULL);

	return path;
}

/* The pipes to a child. The last closes when the program starts, or else brings an errno. */
enum {
	PIPE_OUTPUT,
	PIPE_ERRORS,
	PIPE_FAILURE,
	PIPE_COUNT
};

static _Noreturn void become(const struct child_request *request, int ends[PIPE_COUNT][2],
			     pid_t parent)
{
	/* The parent may have died just before the request took effect. */
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent &&
	    dup2(request->input, STDIN_FILENO) >= 0 && !fcntl(STDIN_FILENO, F_SETFD, 0) &&
	    dup2(ends[PIPE_OUTPUT][1], STDOUT_FILENO) >= 0 &&
	    dup2(ends[PIPE_ERRORS][1], STDERR_FILENO) >= 0)
		execvp(request->arguments[0], (char *const *)request->arguments);

	int failure = errno;
	UNUSED ssize_t written = write(ends[PIPE_FAILURE][1], &failure, sizeof(failure));

	_exit(EXIT_FAILURE);
}

/* posix_spawn() cannot tie a child to its parent, and fork() would copy our page tables. */
static __attribute__((noinline)) pid_t spawn(const struct child_request *request,
					     int ends[PIPE_COUNT][2], pid_t parent)
{
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

	// NOLINTBEGIN(clang-analyzer-unix.Vfork): it allocates nothing, and never returns
	if (!child)
		become(request, ends, parent);
	// NOLINTEND(clang-analyzer-unix.Vfork)
	return child;
}

/* Returns an errno. `streams` get the reading ends of its standard output and error. */
static int start(const struct child_request *request, struct pollfd streams[2], pid_t *child)
{
	int ends[PIPE_COUNT][2] = { { -1, -1 }, { -1, -1 }, { -1, -1 } }, failure = 0;

	for (int i = 0; i < PIPE_COUNT; i++)
		if (pipe2(ends[i], O_CLOEXEC) != 0)
			failure = errno;
	streams[0] = (struct pollfd){ ends[PIPE_OUTPUT][0], POLLIN };
	streams[1] = (struct pollfd){ ends[PIPE_ERRORS][0], POLLIN };
	fcntl(ends[PIPE_OUTPUT][0], F_SETPIPE_SZ, PIPE_SIZE);
	if (!failure && (*child = spawn(request, ends, getpid())) < 0)
		failure = errno;
	for (int i = 0; i < PIPE_COUNT; i++)
		close_descriptor(&ends[i][1]);
	if (!failure &&
	    file_read_at(ends[PIPE_FAILURE][0], &failure, sizeof(failure), FILE_CURRENT_OFFSET) > 0)
		waitpid(*child, NULL, 0);
	close_descriptor(&ends[PIPE_FAILURE][0]);
	return failure;
}

static void read_some(struct pollfd *stream, struct output *into)
{
	ssize_t size = read(stream->fd, output_reserve(into, READ_SIZE), READ_SIZE);

	if (size > 0) {
		into->size += (size_t)size;
	} else if (!size || errno != EINTR) {
		close(stream->fd);
		stream->fd = -1;
	}
}

static void hand_on_complaints(const struct child_request *request, struct output *complaint)
{
	size_t whole = text_whole_lines(complaint->bytes, complaint->size);

	if (!complaint->bytes || !request->take_complaint)
		return;

	struct lines lines = lines_over(complaint->bytes, whole);

	for (const char *line; (line = lines_next(&lines, NULL));)
		request->take_complaint(request->context, line);
	complaint->size -= whole;
	memmove(complaint->bytes, complaint->bytes + whole, complaint->size);
}

/* A program may close its output and still run on, so the wait too has the time limit. */
static struct error *follow(const struct child_request *request, pid_t child,
			    struct pollfd streams[2], struct output *collected[2], int *status)
{
	int64_t deadline = clock_milliseconds() + request->most_seconds * INT64_C(1000);

	for (unsigned pause = 20;;) {
		int64_t left = deadline - clock_milliseconds();

		if (left <= 0)
			return error_new("was stopped after %u s", request->most_seconds);
		if (collected[0]->size + collected[1]->size > request->most_bytes)
			return error_new("printed more than %zu bytes", request->most_bytes);
		if (streams[0].fd < 0 && streams[1].fd < 0) {
			if (waitpid(child, status, WNOHANG) != 0)
				return NULL;
			usleep(pause);
			pause = MIN(2 * pause, 50000);
		} else if (poll(streams, 2, (int)MIN(left, INT32_MAX)) > 0) {
			for (int i = 0; i < 2; i++)
				if (streams[i].revents)
					read_some(&streams[i], collected[i]);
			hand_on_complaints(request, collected[1]);
		}
	}
}

static struct error *error_of_status(int status, struct output *complaint)
{
	const char *text = output_string(complaint);
	int length = (int)MIN(strcspn(text, "\n"), LONGEST_COMPLAINT);

	if (WIFSIGNALED(status))
		return error_new("ended with signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status))
		return error_new("ended with status %d%s%.*s", WEXITSTATUS(status),
				 length ? ": " : "", length, text);
	return NULL;
}

struct error *child_run(const struct child_request *request, struct output *printed,
			enum child_fate *fate)
{
	AUTO_OUTPUT struct output complaint = { 0 };
	struct pollfd streams[2];
	struct error *error = NULL;
	pid_t child = 0;
	int failure = start(request, streams, &child), status = 0;

	*fate = failure == ENOENT ? CHILD_ABSENT : CHILD_ENDED;
	if (failure) {
		error = error_new("%s", strerror(failure));
	} else if ((error = follow(request, child, streams,
				   (struct output *[]){ printed, &complaint }, &status))) {
		*fate = CHILD_STOPPED;
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	} else {
		error = error_of_status(status, &complaint);
	}
	close_descriptor(&streams[0].fd);
	close_descriptor(&streams[1].fd);
	return error_prefix(error, "%s", request->arguments[0]);
}
