#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/* The demangler keeps its tree on the stack, at about 70 bytes for each byte of the name.
	 */
	LONGEST_MANGLED = 8192,
	/* Back-references let a short name stand for one of any length. */
	LONGEST_DEMANGLED = 65536,
	/* Also on the stack: up to 64 bytes for each pair of a template and a reference. */
	MOST_SAVED_SCOPES = 32768
};

struct sink {
	struct output *out;
	size_t limit;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	/* The demanglers have no other way to be stopped. */
	if (sink->out->size + length > sink->limit)
		longjmp(sink->too_long, 1);
	output_bytes(sink->out, text, length);
}

static bool fits_the_stack(const char *name)
{
	size_t length = 0, templates = 0, references = 0;

	for (; name[length] && length <= LONGEST_MANGLED; length++) {
		templates += name[length] == 'I';
		references += name[length] == 'R' || name[length] == 'O';
	}
	return length <= LONGEST_MANGLED && templates * references <= MOST_SAVED_SCOPES;
}

static bool run_demanglers(struct sink *sink, const char *name)
{
	size_t start = sink->out->size;

	if (setjmp(sink->too_long))
		return false;
	/* Rust's older scheme is also valid C++, so it goes first. */
	if (rust_demangle_callback(name, 0, append, sink))
		return true;
	sink->out->size = start;
	/* The library's own limit refuses names over 1,024 bytes, which templates often pass. */
	return cplus_demangle_v3_callback(
		name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, append,
		sink);
}

bool demangle(struct output *out, const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || !fits_the_stack(name))
		return false;

	size_t start = out->size;
	struct sink sink = { .out = out, .limit = start + LONGEST_DEMANGLED };

	if (run_demanglers(&sink, name) && out->size > start)
		return true;
	out->size = start;
	return false;
}
