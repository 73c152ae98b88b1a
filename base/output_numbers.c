/* Numbers as text. printf costs several times as much, and the emitters write millions. */
#include <stdio.h>

#include "base/memory.h"
#include "base/output.h"

enum {
	MOST_DIGITS = 20
};

/* Writes backwards from `end`, and returns the first digit. */
ALWAYS_INLINE char *digits_before(char *end, uint64_t value, unsigned base)
{
	do {
		*--end = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	return end;
}

void output_padded(struct output *out, uint64_t value, unsigned base, unsigned width, char pad)
{
	/* Twice the room, so that the copy below can have a constant size. */
	char buffer[2 * MOST_DIGITS] = { 0 };
	char *end = buffer + MOST_DIGITS;
	char *first = base == 16 ? digits_before(end, value, 16) : digits_before(end, value, 10);
	size_t length = (size_t)(end - first);

	if (width > length)
		output_repeat(out, pad, width - length);
	memcpy(output_reserve(out, MOST_DIGITS), first, MOST_DIGITS);
	out->size += length;
}

void output_unsigned(struct output *out, uint64_t value)
{
	output_padded(out, value, 10, 0, ' ');
}

void output_signed(struct output *out, int64_t value)
{
	if (value < 0)
		output_char(out, '-');
	output_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void output_hex(struct output *out, uint64_t value)
{
	output_padded(out, value, 16, 0, ' ');
}

void output_decimal(struct output *out, uint64_t value, unsigned decimals)
{
	uint64_t unit = 1;

	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	for (unsigned i = 0; i < decimals; i++)
		unit *= 10;
	output_unsigned(out, value / unit);
	if (decimals) {
		output_char(out, '.');
		output_padded(out, value % unit, 10, decimals, '0');
	}
}

void output_format(struct output *out, const char *format, ...)
{
	for (size_t room = 256;;) {
		va_list arguments;

		va_start(arguments, format);
		int length = vsnprintf(output_reserve(out, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			memory_exhausted();
		if ((size_t)length < room) {
			out->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}
