/* The " name=value" pieces of a dump. */
#pragma once

#include "base/escape.h"
#include "formats/perf/sample.h"

ALWAYS_INLINE void dump_name(struct output *out, const char *name)
{
	output_char(out, ' ');
	output_text(out, name);
	output_char(out, '=');
}

ALWAYS_INLINE void dump_unsigned(struct output *out, const char *name, uint64_t value)
{
	dump_name(out, name);
	output_unsigned(out, value);
}

ALWAYS_INLINE void dump_signed(struct output *out, const char *name, int64_t value)
{
	dump_name(out, name);
	output_signed(out, value);
}

ALWAYS_INLINE void dump_hex(struct output *out, const char *name, uint64_t value)
{
	dump_name(out, name);
	output_text(out, "0x");
	output_hex(out, value);
}

/* The rest of a sample's line, and a line for each entry of its lists. */
void dump_sample(struct output *out, const uint8_t *record, const struct perf_event *event);
void dump_chain(struct output *out, struct words chain, bool swapped);
void dump_reads(struct output *out, struct read_values reads, bool swapped);
