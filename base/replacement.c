#include "base/replacement.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"

struct replacement {
	int descriptor;
	char *path;
	char *temporary; /* NULL when writing in place */
};

/* No command has more outputs open at once. */
static _Atomic(const char *) unfinished[4];

static void swap_unfinished(const char *from, const char *to)
{
	for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
		const char *expected = from;

		if (atomic_compare_exchange_strong(&unfinished[i], &expected, to))
			return;
	}
}

void replacement_remove_unfinished(void)
{
	for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
		const char *path = unfinished[i];

		if (path)
			unlink(path);
	}
}

static void replacement_free(struct replacement *file)
{
	if (file->descriptor >= 0)
		close(file->descriptor);
	swap_unfinished(file->temporary, NULL);
	free(file->temporary);
	free(file->path);
	free(file);
}

/* Not mkstemp, whose mode 0600 would ignore the user's umask. */
static void create_temporary(struct replacement *file, mode_t mode)
{
	const char *slash = strrchr(file->path, '/');
	int folder_length = slash ? (int)(slash - file->path) + 1 : 0;

	file->temporary = xasprintf("%.*s.perfmill-%016" PRIx64, folder_length, file->path,
				    hash_bytes(file->path, strlen(file->path)));
	file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (file->descriptor >= 0)
		swap_unfinished(NULL, file->temporary);
}

struct error *replacement_begin(const char *path, struct replacement **result)
{
	struct replacement *file = xcalloc(1, sizeof(*file));
	struct stat old;
	bool exists = stat(path, &old) == 0;

	if (exists && !S_ISREG(old.st_mode)) {
		file->path = xstrdup(path);
		file->descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	} else {
		file->path = realpath(path, NULL) ?: xstrdup(path);
		create_temporary(file, exists ? old.st_mode & 0777 : 0666);
		if (exists && file->descriptor >= 0)
			fchmod(file->descriptor, old.st_mode & 0777);
	}
	if (file->descriptor < 0) {
		struct error *error = error_errno("%s: cannot write", path);

		replacement_free(file);
		return error;
	}
	*result = file;
	return NULL;
}

int replacement_descriptor(const struct replacement *file)
{
	return file->descriptor;
}

struct error *replacement_commit(struct replacement *file)
{
	bool closed = close(file->descriptor) == 0;

	file->descriptor = -1;
	if (closed && (!file->temporary || rename(file->temporary, file->path) == 0)) {
		replacement_free(file);
		return NULL;
	}

	struct error *error = error_errno("%s: cannot write", file->path);

	replacement_abandon(file);
	return error;
}

void replacement_abandon(struct replacement *file)
{
	if (file->temporary)
		unlink(file->temporary);
	replacement_free(file);
}
