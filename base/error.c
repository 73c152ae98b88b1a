#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

static struct error *error_from(const char *format, va_list arguments, const char *cause)
	__attribute__((format(printf, 1, 0)));

static struct error *error_from(const char *format, va_list arguments, const char *cause)
{
	struct error *error = xmalloc(sizeof(*error));
	AUTO_FREE char *text = xvasprintf(format, arguments);

	error->message = cause ? xasprintf("%s: %s", text, cause) : TAKE(text);
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *error = error_from(format, arguments, NULL);
	va_end(arguments);
	return error;
}

struct error *error_errno(const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list arguments;

	va_start(arguments, format);
	struct error *error = error_from(format, arguments, cause);
	va_end(arguments);
	return error;
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	struct error *prefixed = error_from(format, arguments, error->message);
	va_end(arguments);
	error_free(error);
	return prefixed;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
