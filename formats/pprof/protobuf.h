/* The protobuf wire format, as far as pprof uses it. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5
};

struct protobuf_field {
	uint64_t number;
	enum wire_type type;
	uint64_t value;	     /* 0 unless it is a varint */
	struct cursor bytes; /* a varint's too, so that packed and single numbers read alike */
};

/* False at the end of the message, and on damage, which sets its `overrun`. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
	if (!cursor_left(message))
		return false;

	uint64_t key = cursor_varint(message);
	const uint8_t *start = message->pos;

	*field = (struct protobuf_field){ .number = key >> 3, .type = key & 7 };
	if (field->type == WIRE_VARINT) {
		field->value = cursor_varint(message);
		field->bytes = cursor_over(start, (size_t)(message->pos - start), false);
	} else if (field->type == WIRE_BYTES) {
		field->bytes = cursor_slice(message, cursor_varint(message));
	} else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32) {
		field->bytes = cursor_slice(message, field->type == WIRE_FIXED64 ? 8 : 4);
	} else {
		message->overrun = true;
	}
	message->overrun |= !field->number;
	return !message->overrun;
}

enum {
	VARINT_MOST = 10
};

/* Returns the end. */
static inline char *varint_store(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

static inline void protobuf_varint(struct output *out, uint64_t value)
{
	char *end = varint_store(output_reserve(out, VARINT_MOST), value);

	out->size = (size_t)(end - out->bytes);
}

/* Zero is the default, and so is left out. */
static inline void protobuf_number(struct output *out, unsigned field, uint64_t value)
{
	if (value) {
		protobuf_varint(out, field << 3 | WIRE_VARINT);
		protobuf_varint(out, value);
	}
}

static inline void protobuf_bytes(struct output *out, unsigned field, const void *bytes,
				  size_t size)
{
	protobuf_varint(out, field << 3 | WIRE_BYTES);
	protobuf_varint(out, size);
	output_bytes(out, bytes, size);
}

/* Writes what `message` has collected in memory, and empties it. */
static inline void protobuf_message(struct output *out, unsigned field, struct output *message)
{
	protobuf_bytes(out, field, message->bytes, message->size);
	message->size = 0;
}
