/*
 * Telling records from garbage. These checks are stricter than the format, so they are used only
 * next to damage, where it is better to lose a record than to invent one.
 */
#pragma once

#include "formats/perf/record.h"

/* Whether a record could begin here. An unknown type may be a newer perf's. */
static inline bool header_is_sane(const struct perf_record *record)
{
	return record->type - 1 < UINT16_MAX && record->size >= RECORD_HEADER_SIZE;
}

/*
 * For the record before a damaged header, which must follow it in memory: whether every field makes
 * sense, so that the damage began after it. `near_time` is that of a sound record, or 0.
 */
bool record_escaped_damage(const struct perf_header *header, struct perf_record record,
			   uint64_t near_time);

enum sequence_verdict {
	SEQUENCE_IS_SOUND,
	SEQUENCE_IS_GARBAGE,
	SEQUENCE_IS_UNDECIDED, /* plausible as far as the bytes go */
};

/* The most that is looked ahead. */
enum {
	SEQUENCE_MOST_BYTES = 4 * RECORD_LARGEST
};

/* A quick test for each word of a stack. Small numbers and pointers have zeros for a size. */
ALWAYS_INLINE bool may_be_header(const uint8_t *word, bool swapped)
{
	bool has_small_type = load_u32(word, swapped) < RECORD_FIRST_OF_RECORDER * 2;
	bool has_size = load_u16(word + 6, false);

	/* Without a branch between the two, which would be mispredicted. */
	return has_small_type & has_size;
}

/* How far superseded_bytes() looks: two samples, since the first may have lost its header. */
static inline size_t superseding_reach(const struct perf_header *header)
{
	enum {
		OTHER_FIELDS = 2048
	};

	return header->largest_stack_copy
		       ? 2 * ((size_t)MIN(header->largest_stack_copy, RECORD_LARGEST) +
			      OTHER_FIELDS)
		       : 0;
}

/*
 * The kernel leaves the unused part of a stack copy as it was in the ring buffer, so a sound
 * sequence may be one of an earlier lap. Then a later record begins inside it: returns the distance
 * to that, or 0.
 */
size_t superseded_bytes(const struct perf_header *header, struct cursor bytes, uint64_t near_time);

/* Whether enough plausible records follow one another from `bytes` to rule out chance. */
enum sequence_verdict judge_sequence(const struct perf_header *header, struct cursor bytes,
				     bool is_at_end, uint64_t near_time);
