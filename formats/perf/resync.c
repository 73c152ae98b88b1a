#include "formats/perf/resync.h"

#include "formats/perf/sample.h"

enum {
	RECORDS_IN_SOUND_SEQUENCE = 3,
	MOST_RECORDS_JUDGED = 64,
	HIGHEST_PID = 1 << 22,
	HIGHEST_CPU = 1 << 16
};

static const uint64_t FURTHEST_TIME = UINT64_C(30) * 24 * 3600 * 1000000000;
static const uint64_t LONGEST_PERIOD = UINT64_C(1) << 48;

static bool task_is_plausible(int32_t pid, int32_t tid, int32_t cpu)
{
	return pid >= -1 && pid <= HIGHEST_PID && tid >= -1 && tid <= HIGHEST_PID && cpu >= -1 &&
	       cpu <= HIGHEST_CPU;
}

static bool time_is_plausible(uint64_t time, uint64_t near_time)
{
	if (time >= TIME_FIRST_FAKE)
		return time != UINT64_MAX;
	if (!near_time)
		return time < UINT64_C(1) << 62;
	return time && (time > near_time ? time - near_time : near_time - time) < FURTHEST_TIME;
}

/* User addresses begin with zeros and kernel addresses with ones, except on POWER. */
static bool address_is_plausible(uint64_t address)
{
	uint8_t top = address >> 56;

	/* Markers are multiples of 32; all ones is what erased flash reads as. */
	return address && (address < CHAIN_LOWEST_MARKER || address % 32 == 0) &&
	       (top == 0 || top == 0xff || top == 0xc0);
}

/* Real samples can have these too, so they count against one only where damage follows. */
static bool may_be_overwritten(const struct perf_header *header, const struct perf_event *event,
			       const struct perf_sample *sample)
{
	for (size_t i = 0; i < sample->chain.count; i++)
		if (!address_is_plausible(word_at(sample->chain, i, event->swapped)))
			return true;
	return (event->at.ip && !address_is_plausible(sample->ip)) ||
	       (event->at.id && !sample->id && header->ids.count) ||
	       (event->at.time && !sample->time);
}

static bool sample_is_plausible(const struct perf_header *header, const struct perf_record *record,
				uint64_t near_time, bool is_end_sound)
{
	const struct perf_event *event = record->event;
	struct perf_sample sample;
	struct perf_sample_extras extras = { 0 };
	enum sample_verdict verdict = perf_parse_sample(record->bytes, event, &sample, &extras);
	bool may_have_more = event->sample_type & ~(uint64_t)SAMPLE_KNOWN_FIELDS;

	if (verdict != SAMPLE_IS_WHOLE && !(verdict == SAMPLE_HAS_MORE && may_have_more))
		return false;
	if (!is_end_sound && may_be_overwritten(header, event, &sample))
		return false;
	return sample.mode <= MODE_GUEST_USER &&
	       task_is_plausible(sample.pid, sample.tid, sample.cpu) &&
	       (!event->at.time || time_is_plausible(sample.time, near_time)) && sample.period &&
	       sample.period < LONGEST_PERIOD && (!extras.stack_room || extras.stack_size);
}

/* The kernel pads a name with less than a word. More is a recorder's doing, or zeroed text. */
static bool name_is_plausible(const struct perf_record *record, const char *name, bool is_end_sound)
{
	const uint8_t *end = (const uint8_t *)name + strlen(name),
		      *trailer = perf_record_body(record).end;

	return *name && end < trailer && (is_end_sound || trailer - end <= 8);
}

static bool body_is_plausible(const struct perf_record *record, bool is_end_sound)
{
	struct perf_mapping mapping;
	struct perf_comm comm;
	struct perf_task task;

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return perf_parse_mapping(record, &mapping) && mapping.length &&
		       task_is_plausible(mapping.pid, mapping.tid, 0) &&
		       name_is_plausible(record, mapping.path, is_end_sound);
	case RECORD_COMM:
		return perf_parse_comm(record, &comm) && task_is_plausible(comm.pid, comm.tid, 0) &&
		       name_is_plausible(record, comm.name, is_end_sound);
	case RECORD_FORK:
	case RECORD_EXIT:
		return perf_parse_task(record, &task) && task.tid &&
		       task_is_plausible(task.pid, task.tid, 0) &&
		       task_is_plausible(task.parent_pid, task.parent_tid, 0);
	default:
		return !perf_record_is_malformed(record) && !perf_record_body(record).overrun;
	}
}

static bool is_plausible(const struct perf_header *header, struct perf_record record,
			 uint64_t near_time, bool is_end_sound)
{
	if (!perf_record_name(record.type))
		return false;
	if (record.type == RECORD_FINISHED_ROUND || record.type == RECORD_FINISHED_INIT)
		return record.size == RECORD_HEADER_SIZE && !record.misc;
	if (record.type >= RECORD_FIRST_OF_RECORDER)
		return record.type == RECORD_BUILD_ID || !record.misc;
	record.event = perf_record_event(header, &record);
	if (!record.event || record.size % 4)
		return false;
	if (record.type == RECORD_SAMPLE)
		return sample_is_plausible(header, &record, near_time, is_end_sound);

	struct perf_trailer trailer = perf_record_trailer(&record);

	return task_is_plausible(trailer.pid, trailer.tid, trailer.cpu) &&
	       (!trailer.time || time_is_plausible(trailer.time, near_time)) &&
	       body_is_plausible(&record, is_end_sound);
}

/* Disks lose whole sectors, and a last field that is zero, such as a CPU's number, looks sound. */
static bool ends_in_zeroed_sector(const struct perf_record *record)
{
	enum {
		SECTOR_SIZE = 512
	};
	size_t inside = (record->offset + record->size) % SECTOR_SIZE;

	if (!inside || inside >= record->size)
		return false;
	for (size_t i = record->size - inside; i < record->size + RECORD_HEADER_SIZE; i++)
		if (record->bytes[i])
			return false;
	return true;
}

bool record_escaped_damage(const struct perf_header *header, struct perf_record record,
			   uint64_t near_time)
{
	/* Damage inside compressed bytes can inflate to records that look sound. */
	return !record_is_compressed(record.type) && !ends_in_zeroed_sector(&record) &&
	       is_plausible(header, record, near_time, false);
}

/* Of the others too little can be checked for them to count as proof. */
static bool is_proof(uint32_t type)
{
	return type == RECORD_SAMPLE || type == RECORD_MMAP || type == RECORD_MMAP2 ||
	       type == RECORD_COMM || type == RECORD_FORK || type == RECORD_EXIT ||
	       type == RECORD_FINISHED_ROUND || type == RECORD_SWITCH ||
	       type == RECORD_SWITCH_CPU_WIDE;
}

enum sequence_verdict judge_sequence(const struct perf_header *header, struct cursor bytes,
				     bool is_at_end, uint64_t near_time)
{
	const uint8_t *start = bytes.pos;
	unsigned proofs = 0;

	for (unsigned judged = 0; proofs < RECORDS_IN_SOUND_SEQUENCE; judged++) {
		if (judged == MOST_RECORDS_JUDGED ||
		    bytes.pos - start > SEQUENCE_MOST_BYTES - RECORD_LARGEST)
			return SEQUENCE_IS_GARBAGE;
		if (cursor_left(&bytes) < RECORD_HEADER_SIZE)
			break;

		struct perf_record record = perf_record_at(bytes.pos, bytes.swapped);

		if (!header_is_sane(&record) || !perf_record_name(record.type) ||
		    (!judged && !is_proof(record.type) && !record_is_compressed(record.type)))
			return SEQUENCE_IS_GARBAGE;
		if (!cursor_bytes(&bytes, record.size))
			break;
		if (!is_plausible(header, record, near_time, true))
			return SEQUENCE_IS_GARBAGE;
		proofs += is_proof(record.type) || record_is_compressed(record.type);
	}
	if (proofs >= RECORDS_IN_SOUND_SEQUENCE)
		return SEQUENCE_IS_SOUND;
	return !is_at_end ? SEQUENCE_IS_UNDECIDED
	       : proofs	  ? SEQUENCE_IS_SOUND
			  : SEQUENCE_IS_GARBAGE;
}

/* 0 unless a whole and plausible record with a time begins at `bytes`. */
__attribute__((noinline)) static uint64_t plausible_time(const struct perf_header *header,
							 struct cursor bytes, uint64_t near_time)
{
	struct perf_record record = perf_record_at(bytes.pos, bytes.swapped);

	if (!is_proof(record.type) || record.type == RECORD_FINISHED_ROUND ||
	    !header_is_sane(&record) || record.size > cursor_left(&bytes) ||
	    !is_plausible(header, record, near_time, true))
		return 0;
	record.event = perf_record_event(header, &record);
	if (record.type != RECORD_SAMPLE)
		return perf_record_trailer(&record).time;
	return record.event->at.time ? load_u64(bytes.pos + record.event->at.time, bytes.swapped)
				     : 0;
}

size_t superseded_bytes(const struct perf_header *header, struct cursor bytes, uint64_t near_time)
{
	const size_t reach =
		MIN(superseding_reach(header), cursor_left(&bytes) / RECORD_HEADER_SIZE * 8);
	size_t next = 0; /* of the sequence's own records, for as long as it goes on */
	uint64_t time = 0;

	for (size_t at = 0; at < reach; at += 8) {
		struct cursor rest = { bytes.pos + at, bytes.end, .swapped = bytes.swapped };

		if (LIKELY(at != next && !may_be_header(rest.pos, rest.swapped)))
			continue;

		uint64_t found = plausible_time(header, rest, near_time);

		if (at == next) {
			next += perf_record_at(rest.pos, rest.swapped).size;
			time = found ?: time;
		} else if (time && found > time) {
			return at;
		}
	}
	return 0;
}
