#pragma once

#include "base/macros.h"

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/*
 * Reads a hexadecimal number, with or without 0x, and the blanks that must follow it. Returns the
 * rest of the line, or NULL. strtoull() would take most of the time that a symbol list costs.
 */
static inline char *read_hex_field(char *text, uint64_t *result)
{
	/* Each digit's value plus one. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	uint64_t value = 0;
	size_t count = 0;

	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		text += 2;
	for (unsigned digit; (digit = digits[(uint8_t)text[count]]); count++)
		value = value << 4 | (digit - 1);
	if (!count || count > 16 || !is_blank(text[count]))
		return NULL;
	while (is_blank(text[count]))
		count++;
	*result = value;
	return text + count;
}
