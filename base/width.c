#include "base/width.h"

#include <pthread.h>
#include <wchar.h>

#include "base/escape.h"
#include "base/memory.h"

/* Output is UTF-8 whatever the user's locale is, so widths come from a locale of our own. */
static locale_t own_locale;

static void load_locale(void)
{
	own_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

locale_t utf8_locale(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_locale);
	return own_locale;
}

/* Moves `*text` past one character. */
static size_t next_width(const char **text)
{
	if (LIKELY((uint8_t) * *text < 0x80)) {
		++*text;
		return 1;
	}

	AUTO_OUTPUT struct output shown = { 0 };
	const char *start = *text;
	uint32_t code = utf8_next(text);
	char character[5] = { 0 };
	locale_t previous = uselocale(utf8_locale());
	int width = wcwidth((wchar_t)code);

	uselocale(previous);
	if (width)
		return width < 0 ? 1 : (size_t)width;
	/* Some characters of no width are shown as a question mark. */
	memcpy(character, start, (size_t)(*text - start));
	escape_plain(&shown, character);
	return shown.size == 1;
}

size_t display_width(const char *text)
{
	for (size_t width = 0;; width += next_width(&text)) {
		const char *start = text;

		text = skip_printable_ascii(text);
		width += (size_t)(text - start);
		if (!*text)
			return width;
	}
}

size_t bytes_within_width(const char *text, size_t width)
{
	const char *end = text, *next = text;

	for (size_t used = 0; *next && (used += next_width(&next)) <= width;)
		end = next;
	return (size_t)(end - text);
}

size_t write_fitted(struct output *out, const char *text, size_t width, bool keep_end)
{
	const char *unusual = skip_printable_ascii(text);
	size_t plain = (size_t)(unusual - text),
	       used = plain + (*unusual ? display_width(unusual) : 0);
	size_t dots = MIN(width, 3);

	if (used <= width && !*unusual) {
		output_bytes(out, text, plain);
		return used;
	}
	if (used <= width) {
		escape_plain(out, text);
		return used;
	}
	if (keep_end) {
		while (used + dots > width)
			used -= next_width(&text);
		output_repeat(out, '.', dots);
		escape_plain(out, text);
		return used + dots;
	}

	AUTO_FREE char *start = xstrndup(text, bytes_within_width(text, width - dots));

	escape_plain(out, start);
	output_repeat(out, '.', dots);
	return display_width(start) + dots;
}

void write_wrapped(struct output *out, const char *text, size_t columns)
{
	for (size_t indent = 0; *text;) {
		size_t length = strcspn(text, "\n"),
		       fits = bytes_within_width(text, MAX(columns, 20) - indent);
		const char *space = length > fits ? memrchr(text, ' ', fits + 1) : NULL;

		length = space && space > text ? (size_t)(space - text) : MIN(length, fits);
		output_repeat(out, ' ', indent);
		output_bytes(out, text, length);
		output_char(out, '\n');
		indent = text[length] == '\n' ? 0 : 2;
		text += length + (text[length] == ' ' || text[length] == '\n');
	}
}
