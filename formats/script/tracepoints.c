/*
 * A message is its size and then its bytes. A helper's first is the columns. Then it answers each
 * batch of sized payloads with as many strings.
 */
#include "formats/script/tracepoints.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/cursor.h"
#include "base/file.h"
#include "formats/script/payload_text.h"

enum {
	MOST_HELPERS = 8,
	MOST_CPU_SECONDS = 10, /* for one batch, which takes milliseconds */
	MOST_MESSAGE = 1 << 30,
};

struct helper {
	pid_t pid;
	int socket;
	struct output message;
};

struct tracepoints {
	VECTOR(struct helper) helpers;
	char *columns;
	VECTOR(const char *) texts;
};

static bool send_bytes(int socket, const char *bytes, size_t size)
{
	while (size) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		bytes += sent;
		size -= (size_t)sent;
	}
	return true;
}

static bool send_message(int socket, const struct output *message)
{
	return send_bytes(socket, (const char *)&message->size, sizeof(message->size)) &&
	       send_bytes(socket, message->bytes, message->size);
}

static bool receive_message(int socket, struct output *message)
{
	size_t size;

	message->size = 0;
	if (file_read_at(socket, &size, sizeof(size), FILE_CURRENT_OFFSET) != sizeof(size) ||
	    size > MOST_MESSAGE ||
	    file_read_at(socket, output_reserve(message, size), size, FILE_CURRENT_OFFSET) !=
		    (ssize_t)size)
		return false;
	message->size = size;
	return true;
}

static void limit_cpu_time(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MOST_CPU_SECONDS }, NULL);
}

static void give_up(void)
{
	_exit(EXIT_FAILURE);
}

/* A helper dies quietly, and leaves the program's files and handlers alone. */
static void detach(int socket)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	memory_on_exhaustion(give_up);
	dup2(socket, STDIN_FILENO);
	socket = open("/dev/null", O_WRONLY | O_CLOEXEC);
	dup2(socket, STDOUT_FILENO);
	dup2(socket, STDERR_FILENO);
}

static _Noreturn void serve(const struct tracepoint_source *source)
{
	struct output request = { 0 }, reply = { 0 };

	limit_cpu_time();

	struct payload_printer *printer = payload_printer_create(source);

	if (source->columns)
		payload_write_columns(printer, &reply);
	while (send_message(STDIN_FILENO, &reply) && receive_message(STDIN_FILENO, &request)) {
		limit_cpu_time();
		reply.size = 0;
		for (struct cursor batch = cursor_over(request.bytes, request.size, false);
		     cursor_left(&batch) && reply.size <= MOST_MESSAGE;) {
			struct cursor payload = cursor_slice(&batch, cursor_u32(&batch));
			uint32_t event = cursor_u32(&payload);

			payload_write(printer, &reply, event, payload.pos, cursor_left(&payload));
			output_char(&reply, '\0');
		}
	}
	_exit(EXIT_SUCCESS);
}

static struct error *start_helper(struct tracepoints *tracepoints,
				  const struct tracepoint_source *source)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno("cannot make a socket for printing tracepoints");

	AUTO_CLOSE int theirs = ends[1];

	VECTOR_PUSH(&tracepoints->helpers, { fork(), ends[0] });
	if (VECTOR_LAST(&tracepoints->helpers).pid < 0)
		return error_errno("cannot start a process for printing tracepoints");
	if (VECTOR_LAST(&tracepoints->helpers).pid > 0)
		return NULL;
	VECTOR_EACH(helper, &tracepoints->helpers)
		close(helper->socket);
	detach(theirs);
	serve(source);
}

static struct error *helper_failed(void)
{
	return error_new(
		"libtraceevent failed on a tracepoint's format or fields; -F -trace leaves them out");
}

struct error *tracepoints_create(const struct tracepoint_source *source, unsigned jobs,
				 struct tracepoints **result)
{
	struct tracepoints *tracepoints = *result = xcalloc(1, sizeof(*tracepoints));

	do
		TRY(start_helper(tracepoints, source));
	while (tracepoints->helpers.count < MIN(jobs, MOST_HELPERS));
	VECTOR_EACH(helper, &tracepoints->helpers)
		if (!receive_message(helper->socket, &helper->message))
			return helper_failed();
	tracepoints->columns = xstrdup(output_string(&tracepoints->helpers.items->message));
	return NULL;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	VECTOR_EACH(helper, &tracepoints->helpers) {
		close(helper->socket);
		if (helper->pid > 0)
			waitpid(helper->pid, NULL, 0);
		output_free(&helper->message);
	}
	vector_free(&tracepoints->helpers);
	vector_free(&tracepoints->texts);
	free(tracepoints->columns);
	free(tracepoints);
}

const char *tracepoints_columns(const struct tracepoints *tracepoints)
{
	return tracepoints->columns;
}

struct error *tracepoints_render(struct tracepoints *tracepoints,
				 const struct string_pool *payloads)
{
	size_t count = string_pool_count(payloads),
	       share = howmany(count, tracepoints->helpers.count);
	string_id id = 0;

	VECTOR_EACH(helper, &tracepoints->helpers) {
		helper->message.size = 0;
		for (size_t end = MIN(id + share, count); id < end; id++) {
			uint32_t size = (uint32_t)string_pool_length(payloads, id);

			output_bytes(&helper->message, &size, sizeof(size));
			output_bytes(&helper->message, string_pool_text(payloads, id), size);
		}
		if (!send_message(helper->socket, &helper->message))
			return helper_failed();
	}
	tracepoints->texts.count = 0;
	VECTOR_EACH(helper, &tracepoints->helpers) {
		if (!receive_message(helper->socket, &helper->message))
			return helper_failed();
		for (struct cursor texts =
			     cursor_over(helper->message.bytes, helper->message.size, false);
		     cursor_left(&texts);)
			VECTOR_PUSH(&tracepoints->texts, cursor_string(&texts));
	}
	return tracepoints->texts.count == count ? NULL : helper_failed();
}

const char *tracepoints_text(const struct tracepoints *tracepoints, string_id payload)
{
	return tracepoints->texts.items[payload];
}
