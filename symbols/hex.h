/* The fields of symbol lists. strtoull() would take most of the time that such a list costs. */
#pragma once

#include "base/macros.h"

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline const char *skip_blanks(const char *text, const char *end)
{
	while (text < end && is_blank(*text))
		text++;
	return text;
}

/* A hexadecimal number, with or without 0x, then blanks. Returns what follows, or NULL. */
static inline const char *read_hex_field(const char *text, const char *end, uint64_t *result)
{
	/* Each digit's value plus one. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	uint64_t value = 0;

	if (end - text > 2 && text[0] == '0' && (text[1] | 0x20) == 'x')
		text += 2;

	const char *first = text, *limit = text + MIN(end - text, 16);

	for (unsigned digit; text < limit && (digit = digits[(uint8_t)*text]); text++)
		value = value << 4 | (digit - 1);
	if (text == first || text == end || !is_blank(*text))
		return NULL;
	*result = value;
	return skip_blanks(text, end);
}
