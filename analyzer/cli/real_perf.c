#include "analyzer/cli/real_perf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"

#define CHOICE_VARIABLE "PERFMILL_PERF"

/*
 * A program named perf may lead back here: a script that calls the stand-in, or a second copy of
 * it. This variable is "PID:PATH:PATH:", the last process that handed over and all that was tried.
 */
#define TRIED_VARIABLE "PERFMILL_PERF_TRIED"

enum {
	MOST_NESTED_CALLS = 3
};

static const char *tried_so_far(void)
{
	return strchr(getenv(TRIED_VARIABLE) ?: "", ':') ?: ":";
}

static unsigned times_tried(const char *path)
{
	AUTO_FREE char *entry = xasprintf(":%s:", path);
	unsigned times = 0;

	for (const char *at = tried_so_far(); (at = strstr(at, entry)); at++)
		times++;
	return times;
}

static bool is_script(const char *path)
{
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	char start[2];

	return descriptor >= 0 && file_read_at(descriptor, start, 2, 0) == 2 &&
	       !memcmp(start, "#!", 2);
}

/*
 * A program that perf records inherits the variable, and may call perf in its turn. From here that
 * looks like a script that called back, so a script is allowed `repeats` more tries.
 */
static bool led_back_here(const char *path, unsigned repeats)
{
	if (strtol(getenv(TRIED_VARIABLE) ?: "", NULL, 10) == getpid())
		return times_tried(path);
	return times_tried(path) > repeats && is_script(path);
}

static bool may_be_real(const char *path, void *repeats)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 &&
	       !path_leads_to("/proc/self/exe", &status) &&
	       !led_back_here(path, *(unsigned *)repeats);
}

/* Takes over `path`, and returns it if it may be the real perf. */
static char *if_usable(char *path, unsigned repeats)
{
	if (may_be_real(path, &repeats))
		return path;
	free(path);
	return NULL;
}

static char *find_on_path(const char *name, unsigned repeats)
{
	return child_find(name, may_be_real, &repeats);
}

/* Where the wrapper scripts of Ubuntu and of Debian 11 look, in case a link has replaced them. */
static char *find_for_running_kernel(void)
{
	struct utsname system = { 0 };

	uname(&system);

	const char *minor = strchrnul(system.release, '.');
	int length = (int)(minor - system.release) +
		     (*minor ? 1 + (int)strspn(minor + 1, "0123456789") : 0);
	AUTO_FREE char *versioned = xasprintf("perf_%.*s", length, system.release);

	return if_usable(xasprintf("/usr/lib/linux-tools/%s/perf", system.release), 0)
		       ?: find_on_path(versioned, 0);
}

/* The caller frees it. */
static char *find_real_perf(void)
{
	const char *chosen = environment_value(CHOICE_VARIABLE);

	if (chosen)
		return strchr(chosen, '/') ? if_usable(xstrdup(chosen), MOST_NESTED_CALLS)
					   : find_on_path(chosen, MOST_NESTED_CALLS);
	return find_on_path("perf", 0) ?: find_for_running_kernel() ?: find_on_path("perf", MOST_NESTED_CALLS);
}

bool has_real_perf(void)
{
	AUTO_FREE char *path = find_real_perf();

	return path;
}

struct error *exec_real_perf(char **argv)
{
	AUTO_FREE char *path = find_real_perf();

	if (!path && environment_value(CHOICE_VARIABLE))
		return error_new(
			"PERFMILL_PERF names %s, which is no program or is this stand-in itself",
			environment_value(CHOICE_VARIABLE));
	if (!path)
		return error_new(
			"there is no real perf on the PATH; install it (linux-perf on Debian, "
			"linux-tools-generic on Ubuntu), or set PERFMILL_PERF to its path");

	AUTO_FREE char *tried = xasprintf("%d%s%s:", getpid(), tried_so_far(), path);
	char *own_name = argv[0];

	setenv(TRIED_VARIABLE, tried, true);
	/* With a folder in its name, perf finds itself again without the PATH. */
	argv[0] = path;
	execv(path, argv);
	argv[0] = own_name;
	return error_errno("%s cannot be run", path);
}
