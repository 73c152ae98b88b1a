#include "base/escape.h"

uint32_t utf8_next(const char **text)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)*text;

	++*text;
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return UTF8_REPLACEMENT;

	unsigned length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	for (unsigned i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return UTF8_REPLACEMENT;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return UTF8_REPLACEMENT;
	*text += length - 1;
	return code;
}

/* Characters that move the cursor, end a line or reorder the text around them. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Copies `text`, but lets `replace` write each control character and each one of `special`. */
ALWAYS_INLINE void escape(struct output *out, const char *text, bool (*is_special)(char),
			  void (*replace)(struct output *, uint32_t))
{
	for (;;) {
		const char *start = text;

		while ((uint8_t)*text >= 0x20 && (uint8_t)*text < 0x7f && !is_special(*text))
			text++;
		output_bytes(out, start, (size_t)(text - start));
		if (!*text)
			return;
		start = text;

		uint32_t code = utf8_next(&text);

		if (code == UTF8_REPLACEMENT)
			output_text(out, "\xef\xbf\xbd");
		else if (replace && (code < 0x80 || is_control(code) || (code | 1) == 0xffff))
			replace(out, code);
		else
			output_bytes(out, start, (size_t)(text - start));
	}
}

static bool never(UNUSED char c)
{
	return false;
}

void escape_utf8(struct output *out, const char *text)
{
	escape(out, text, never, NULL);
}

static void replace_plain(struct output *out, UNUSED uint32_t code)
{
	output_char(out, '?');
}

void escape_plain(struct output *out, const char *text)
{
	escape(out, text, never, replace_plain);
}

static bool special_in_json(char c)
{
	return c == '"' || c == '\\' || c == '<';
}

static void replace_json(struct output *out, uint32_t code)
{
	if (code == '"' || code == '\\') {
		output_char(out, '\\');
		output_char(out, (char)code);
	} else {
		output_text(out, "\\u");
		output_padded(out, code, 16, 4, '0');
	}
}

void escape_json(struct output *out, const char *text)
{
	output_char(out, '"');
	escape(out, text, special_in_json, replace_json);
	output_char(out, '"');
}

static bool special_in_xml(char c)
{
	return c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
}

static void replace_xml(struct output *out, uint32_t code)
{
	output_text(out, code == '<'	? "&lt;"
			 : code == '>'	? "&gt;"
			 : code == '&'	? "&amp;"
			 : code == '"'	? "&quot;"
			 : code == '\'' ? "&#39;"
					: "?");
}

void escape_xml(struct output *out, const char *text)
{
	escape(out, text, special_in_xml, replace_xml);
}

static bool special_in_csv(char c)
{
	return c == '"';
}

/* CSV goes to terminals too, so it keeps no control characters either. */
static void replace_csv(struct output *out, uint32_t code)
{
	output_text(out, code == '"' ? "\"\"" : "?");
}

bool csv_looks_like_formula(const char *text)
{
	char first = text[strspn(text, " ")];

	return first && strchr("=+-@\t\r", first);
}

void escape_csv(struct output *out, const char *text)
{
	bool quoted = strpbrk(text, ",\"");

	if (quoted)
		output_char(out, '"');
	if (csv_looks_like_formula(text))
		output_char(out, '\'');
	escape(out, text, special_in_csv, replace_csv);
	if (quoted)
		output_char(out, '"');
}

static bool special_in_shell(char c)
{
	return c == '\'';
}

static void replace_shell(struct output *out, uint32_t code)
{
	output_text(out, code == '\'' ? "'\\''" : "?");
}

void escape_shell(struct output *out, const char *text)
{
	static const char harmless[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
	bool quoted = !*text || text[strspn(text, harmless)];

	if (quoted)
		output_char(out, '\'');
	escape(out, text, special_in_shell, replace_shell);
	if (quoted)
		output_char(out, '\'');
}
