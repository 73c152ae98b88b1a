#include "formats/perf/dump_fields.h"

#define NEXT_LINE "\n   "

static const char *marker_name(uint64_t marker)
{
	switch (marker) {
	case CHAIN_HYPERVISOR:
		return "PERF_CONTEXT_HV";
	case CHAIN_KERNEL:
		return "PERF_CONTEXT_KERNEL";
	case CHAIN_USER:
		return "PERF_CONTEXT_USER";
	case CHAIN_USER_DEFERRED:
		return "PERF_CONTEXT_USER_DEFERRED";
	case CHAIN_GUEST:
		return "PERF_CONTEXT_GUEST";
	case CHAIN_GUEST_KERNEL:
		return "PERF_CONTEXT_GUEST_KERNEL";
	case CHAIN_GUEST_USER:
		return "PERF_CONTEXT_GUEST_USER";
	default:
		return NULL;
	}
}

void dump_chain(struct output *out, struct words chain, bool swapped)
{
	output_text(out, NEXT_LINE);
	dump_unsigned(out, "chain", chain.count);
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t entry = word_at(chain, i, swapped);
		const char *marker = entry >= CHAIN_LOWEST_MARKER ? marker_name(entry) : NULL;

		output_text(out, NEXT_LINE "   ");
		if (marker)
			output_text(out, marker);
		else
			output_hex(out, entry);
		if (entry == CHAIN_USER_DEFERRED && i + 1 < chain.count)
			dump_hex(out, "cookie", word_at(chain, ++i, swapped));
	}
}

void dump_reads(struct output *out, struct read_values reads, bool swapped)
{
	if (reads.count && reads.time_enabled) {
		output_text(out, NEXT_LINE);
		dump_unsigned(out, "time_enabled", reads.time_enabled);
		dump_unsigned(out, "time_running", reads.time_running);
	}
	for (size_t i = 0; i < reads.count; i++) {
		const uint8_t *read = reads.bytes + i * reads.stride;

		output_text(out, NEXT_LINE);
		dump_unsigned(out, "read", load_u64(read, swapped));
		if (reads.id_at)
			dump_unsigned(out, "id", load_u64(read + reads.id_at, swapped));
	}
}

static void dump_raw(struct output *out, const struct perf_sample *sample)
{
	enum {
		BYTES_IN_LINE = 32
	};
	static const char digits[] = "0123456789abcdef";

	output_text(out, NEXT_LINE);
	dump_unsigned(out, "raw", sample->raw_size);
	for (size_t first = 0; first < sample->raw_size; first += BYTES_IN_LINE) {
		output_text(out, NEXT_LINE "  ");

		size_t count = MIN(sample->raw_size - first, BYTES_IN_LINE);
		char *to = output_reserve(out, 3 * count);

		out->size += 3 * count;
		for (const uint8_t *byte = sample->raw + first; count--; byte++) {
			*to++ = ' ';
			*to++ = digits[*byte >> 4];
			*to++ = digits[*byte & 15];
		}
	}
}

static void dump_branches(struct output *out, const struct perf_sample *sample, bool swapped)
{
	output_text(out, NEXT_LINE);
	dump_unsigned(out, "branches", sample->branch_count);
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct words branch = { sample->branches + i * BRANCH_ENTRY_SIZE };

		output_text(out, NEXT_LINE "  ");
		dump_hex(out, "from", word_at(branch, 0, swapped));
		dump_hex(out, "to", word_at(branch, 1, swapped));
		dump_hex(out, "flags", word_at(branch, 2, swapped));
	}
}

/* Each register goes by its bit in the mask, which is perf's number for it. */
static void dump_registers(struct output *out, const char *name, struct perf_registers registers,
			   uint64_t mask, bool swapped)
{
	output_text(out, NEXT_LINE);
	dump_name(out, name);
	output_text(out, registers.abi == REGISTERS_NONE     ? "none"
			 : registers.abi == REGISTERS_32_BIT ? "32-bit"
							     : "64-bit");
	for (size_t i = 0; i < registers.values.count; i++, mask &= mask - 1) {
		output_char(out, ' ');
		output_unsigned(out, (unsigned)__builtin_ctzll(mask));
		output_text(out, "=0x");
		output_hex(out, word_at(registers.values, i, swapped));
	}
}

static void dump_scalars(struct output *out, const struct perf_event *event,
			 const struct perf_sample *sample, const struct perf_sample_extras *extras)
{
	const struct {
		uint64_t field;
		const char *name;
		uint64_t value;
		bool is_hex;
	} scalars[] = {
		{ SAMPLE_TIME, "time", sample->time },
		{ SAMPLE_IP, "ip", sample->ip, true },
		{ SAMPLE_ADDR, "addr", sample->address, true },
		{ SAMPLE_ID | SAMPLE_IDENTIFIER, "id", sample->id },
		{ SAMPLE_CPU, "cpu", (uint32_t)sample->cpu },
		{ SAMPLE_PERIOD, "period", sample->period },
		{ SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "weight", extras->weight },
		{ SAMPLE_DATA_SRC, "data_src", extras->data_source, true },
		{ SAMPLE_TRANSACTION, "transaction", extras->transaction, true },
		{ SAMPLE_PHYS_ADDR, "phys_addr", extras->physical_address, true },
		{ SAMPLE_CGROUP, "cgroup", extras->cgroup },
		{ SAMPLE_DATA_PAGE_SIZE, "data_page_size", extras->data_page_size },
		{ SAMPLE_CODE_PAGE_SIZE, "code_page_size", extras->code_page_size },
		{ SAMPLE_AUX, "aux_size", extras->aux_size },
		{ SAMPLE_STACK_USER, "stack_size", extras->stack_room },
		{ SAMPLE_STACK_USER, "stack_used", extras->stack_size },
	};

	if (event->at.tid) {
		dump_signed(out, "pid", sample->pid);
		dump_signed(out, "tid", sample->tid);
	}
	for (size_t i = 0; i < COUNT_OF(scalars); i++) {
		if (!(event->sample_type & scalars[i].field))
			continue;
		if (scalars[i].is_hex)
			dump_hex(out, scalars[i].name, scalars[i].value);
		else
			dump_unsigned(out, scalars[i].name, scalars[i].value);
	}
}

void dump_sample(struct output *out, const uint8_t *record, const struct perf_event *event)
{
	struct perf_sample sample;
	struct perf_sample_extras extras = { 0 };
	enum sample_verdict verdict = perf_parse_sample(record, event, &sample, &extras);
	uint64_t fields = event->sample_type;

	dump_unsigned(out, "event", event->index);
	if (!sample_is_usable(verdict)) {
		output_text(out, verdict == SAMPLE_BAD_CHAIN
					 ? " malformed: its chain is longer than the record"
					 : " malformed: its fields overrun the record");
		return;
	}
	dump_scalars(out, event, &sample, &extras);
	dump_reads(out, sample.reads, event->swapped);
	if (fields & SAMPLE_CALLCHAIN)
		dump_chain(out, sample.chain, event->swapped);
	if (fields & SAMPLE_RAW)
		dump_raw(out, &sample);
	if (fields & SAMPLE_BRANCH_STACK)
		dump_branches(out, &sample, event->swapped);
	if (fields & SAMPLE_REGS_USER)
		dump_registers(out, "user_regs", extras.user_registers, event->user_register_mask,
			       event->swapped);
	if (fields & SAMPLE_REGS_INTR)
		dump_registers(out, "intr_regs", extras.interrupt_registers,
			       event->interrupt_register_mask, event->swapped);
}
