#include "symbols/disassembly/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

#include "base/file.h"

enum {
	READ_SIZE = 64 << 10,
	PIPE_SIZE = 1 << 20,
	LONGEST_COMPLAINT = 300
};

static int64_t now_in_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

/* Returns an errno. `streams` get the reading ends of its standard output and error. */
static int start(const struct child_request *request, struct pollfd streams[2], pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int ends[2][2] = { { -1, -1 }, { -1, -1 } }, failure = 0;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, request->input, STDIN_FILENO);
	for (int i = 0; i < 2; i++) {
		if (pipe2(ends[i], O_CLOEXEC) != 0)
			failure = errno;
		posix_spawn_file_actions_adddup2(&actions, ends[i][1], STDOUT_FILENO + i);
		streams[i] = (struct pollfd){ ends[i][0], POLLIN };
	}
	fcntl(ends[0][0], F_SETPIPE_SZ, PIPE_SIZE);
	if (!failure)
		failure = posix_spawnp(child, request->arguments[0], &actions, NULL,
				       (char *const *)request->arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	close_descriptor(&ends[0][1]);
	close_descriptor(&ends[1][1]);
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

/* A program may close its output and still run on, so the wait too has the time limit. */
static struct error *follow(const struct child_request *request, pid_t child,
			    struct pollfd streams[2], struct output *collected[2], int *status)
{
	int64_t deadline = now_in_milliseconds() + request->most_seconds * INT64_C(1000);

	for (unsigned pause = 20;;) {
		int64_t left = deadline - now_in_milliseconds();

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
