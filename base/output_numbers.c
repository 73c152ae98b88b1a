/* Numbers as text. printf costs several times as much, and the emitters write millions. */
#include <endian.h>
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

/* Spreads the nibbles over the bytes of a word, and turns them all into characters at once. */
static uint64_t eight_hex_digits(uint64_t half)
{
	const uint64_t each_byte = 0x0101010101010101;

	half = (half | half << 16) & 0x0000ffff0000ffff;
	half = (half | half << 8) & 0x00ff00ff00ff00ff;
	half = (half | half << 4) & 15 * each_byte;

	uint64_t is_letter = (half + 6 * each_byte) >> 4 & each_byte;

	return htobe64(half + '0' * each_byte + ('a' - '9' - 1) * is_letter);
}

void output_hex(struct output *out, uint64_t value)
{
	unsigned length = (67 - (unsigned)__builtin_clzll(value | 1)) / 4;
	uint64_t first = value << (64 - 4 * length);
	const uint64_t digits[] = { eight_hex_digits(first >> 32),
				    eight_hex_digits((uint32_t)first) };

	memcpy(output_reserve(out, sizeof(digits)), digits, sizeof(digits));
	out->size += length;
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
