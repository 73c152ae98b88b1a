/*
 * Every untrusted byte is read through a cursor, which also owns the byte order. A read past the
 * end yields zeros and sets `overrun`, which stays set: test it once, before trusting the values.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

struct cursor {
	const uint8_t *pos, *end;
	bool swapped; /* the bytes are not in the host's order */
	bool overrun;
};

/* Turns "swapped" into "big-endian", and back. */
static inline bool against_host_order(bool order)
{
	return order != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	const uint8_t *start = bytes ? bytes : (const void *)"";

	return (struct cursor){ .pos = start, .end = start + size, .swapped = swapped };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->pos);
}

/* False if fewer than `size` bytes are left. */
static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor->overrun = true;
		cursor->pos = cursor->end;
		return false;
	}
	cursor->pos += size;
	return true;
}

/* The next `size` bytes, or NULL if there are fewer. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	return cursor_skip(cursor, size) ? cursor->pos - size : NULL;
}

/* The same for a count from the input, whose product with `item_size` could overflow. */
static inline const uint8_t *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes. If there are fewer, it is empty and both have overrun. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	struct cursor slice = cursor_over(bytes, bytes ? size : 0, cursor->swapped);

	slice.overrun = !bytes;
	return slice;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_bytes(cursor, 1);

	return bytes ? *bytes : 0;
}

/* load_uN reads unaligned bytes that are known to be there; cursor_uN checks first. */
#define CURSOR_READERS_(bits)                                                                      \
	static inline uint##bits##_t load_u##bits(const void *bytes, bool swapped)                 \
	{                                                                                          \
		uint##bits##_t value;                                                              \
		memcpy(&value, bytes, sizeof(value));                                              \
		return UNLIKELY(swapped) ? __builtin_bswap##bits(value) : value;                   \
	}                                                                                          \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                         \
	{                                                                                          \
		if (!cursor_skip(cursor, (bits) / 8))                                              \
			return 0;                                                                  \
		return load_u##bits(cursor->pos - (bits) / 8, cursor->swapped);                    \
	}
CURSOR_READERS_(16)
CURSOR_READERS_(32)
CURSOR_READERS_(64)

/* LEB128, which is also protobuf's varint. Bits past 64 are dropped. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift = MIN(shift + 7, 64)) {
		uint8_t byte = cursor_u8(cursor);

		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
}

/* Signed LEB128, in two's complement. */
static inline uint64_t cursor_signed_varint(struct cursor *cursor)
{
	const uint8_t *start = cursor->pos;
	uint64_t value = cursor_varint(cursor);
	size_t bits = 7 * (size_t)(cursor->pos - start);

	return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* A string and its NUL. Without a NUL before the end: "" and an overrun. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->pos;

	return cursor_skip(cursor, (uint64_t)strnlen(text, cursor_left(cursor)) + 1) ? text : "";
}
