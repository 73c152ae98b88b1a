#include "formats/folded/read.h"

#include <ctype.h>

#include "base/lines.h"
#include "base/parallel.h"
#include "formats/folded/tree.h"
#include "profile/labels.h"

enum {
	TEXT_SAMPLE_SIZE = 256,
	FURTHEST_SEARCH = 64 << 10 /* for the end of a line */
};

struct folded_reader {
	struct folded_tree tree;
	bool wants_callers;
	size_t line_number, stack_lines, two_count_lines;
	/* Sorted lines begin like the one before, and that part needs no second look. */
	const char *previous;
	VECTOR(struct path_step {
		uint32_t end; /* of the frame's label in `previous` */
		uint32_t node;
	}) path;
};

static void folded_reader_free(struct folded_reader *reader)
{
	folded_tree_free(&reader->tree);
	vector_free(&reader->path);
}

size_t first_low_byte(const void *bytes, size_t size)
{
	size_t at = 0;

	while (at < size && ((const uint8_t *)bytes)[at] >= '\t')
		at++;
	return at;
}

bool looks_like_text(const void *bytes, size_t size)
{
	size_t sampled = MIN(size, TEXT_SAMPLE_SIZE), controls = 0;
	uint32_t seen = 0;

	/* A name is repeated on many lines, so each of its control bytes counts once. */
	for (const uint8_t *byte = bytes; sampled && byte < (const uint8_t *)bytes + sampled;
	     byte++) {
		if (*byte < ' ' && !isspace(*byte)) {
			controls += !*byte || !(seen >> *byte & 1);
			seen |= 1u << *byte;
		}
	}
	/* A name may hold a stray byte, but a tenth of all compressed bytes are controls. */
	return size && (first_low_byte(bytes, sampled) == sampled || controls <= 2 + sampled / 32);
}

bool folded_recognises(const struct input *input)
{
	return looks_like_text(input->head, input->head_size) ||
	       text_is_wide(input->head, input->head_size);
}

/* Digits, perhaps with a fraction and, as awk prints large sums, an exponent. */
static bool parse_weight(const char *text, const char *end, folded_weight *weight)
{
	const folded_weight too_large = (folded_weight)1 << 96;
	long shift = FOLDED_DECIMALS;
	bool in_fraction = false, has_digits = false;

	for (*weight = 0; text < end && (isdigit(*text) || (*text == '.' && !in_fraction));
	     text++) {
		has_digits |= *text != '.';
		if (*text == '.') {
			in_fraction = true;
		} else if (*weight < too_large) {
			*weight = *weight * 10 + (unsigned)(*text - '0');
			shift -= in_fraction;
		}
	}
	if (end - text > 1 && tolower(*text) == 'e') {
		char *rest;
		long exponent = strtol(text + 1, &rest, 10);

		shift += MAX(MIN(exponent, 999), -999);
		text = rest;
	}
	for (; shift > 0 && *weight && *weight < too_large; shift--)
		*weight *= 10;
	for (; shift < 0 && *weight; shift++)
		*weight = (*weight + (shift == -1 ? 5 : 0)) / 10;
	*weight = MIN(*weight, too_large);
	return has_digits && text == end;
}

static size_t without_final_blanks(const char *line, size_t length)
{
	while (length && isblank(line[length - 1]))
		length--;
	return length;
}

/* Shortens the line by its last word, if that is a weight. */
static bool take_weight(const char *line, size_t *length, folded_weight *weight)
{
	size_t start = *length;

	while (start && !isblank(line[start - 1]) && line[start - 1] != ';')
		start--;
	if (!start || line[start - 1] == ';' || !parse_weight(line + start, line + *length, weight))
		return false;
	*length = without_final_blanks(line, start);
	return true;
}

bool folded_has_a_stack(const char *text, size_t size)
{
	struct lines lines = lines_over(text, size);
	folded_weight weight;
	size_t length;

	for (const char *line; (line = lines_next_span(&lines, &length));) {
		length = without_final_blanks(line, length);
		if (take_weight(line, &length, &weight) && memchr(line, ';', length))
			return true;
	}
	return false;
}

static size_t common_prefix(const char *a, const char *b, size_t most)
{
	size_t same = 0;

	for (size_t step = 512; step; step /= 8)
		while (most - same >= step && !memcmp(a + same, b + same, step))
			same += step;
	return same;
}

/* Cuts the path back to the frames that `line` shares with it. Returns where the rest starts. */
static size_t reuse_path(struct folded_reader *reader, const char *line, size_t length)
{
	if (!reader->path.count)
		return 0;

	size_t same =
		common_prefix(line, reader->previous, MIN(length, VECTOR_LAST(&reader->path).end));

	while (reader->path.count && VECTOR_LAST(&reader->path).end >= same)
		reader->path.count--;
	return reader->path.count ? VECTOR_LAST(&reader->path).end + 1 : 0;
}

/* Where the last frame starts that is not inlined, or `start`. */
static size_t sampled_place(const char *line, size_t start, size_t end)
{
	for (const char *separator; (separator = memrchr(line + start, ';', end - start));) {
		size_t label = (size_t)(separator - line) + 1;

		if (folded_mark(line + label, end - label) != 'i')
			return label;
		end = label - 1;
	}
	return start;
}

static struct error *add_stack(struct folded_reader *reader, const char *line, size_t length,
			       folded_weight weight)
{
	struct folded_tree *tree = &reader->tree;
	/* A wait is placed by its callers. */
	bool wants_callers = reader->wants_callers ||
			     is_marker_label((const char *)(memrchr(line, ';', length) ?: ";") + 1);
	size_t start = wants_callers ? reuse_path(reader, line, length) : 0;
	uint32_t node = start ? VECTOR_LAST(&reader->path).node : 0;

	while (start <= length) {
		const char *label = line + start;
		const char *end = memchr(label, ';', length - start) ?: line + length;
		size_t size = (size_t)(end - label), known = string_pool_count(&tree->labels);
		struct folded_node call = { node,
					    string_pool_add_bytes(&tree->labels, label, size) };

		if (call.label == known && memchr(label, '\0', size))
			return error_new("holds a NUL byte, so this is not text");
		if (call.label == known && memchr(label, '\r', size))
			return error_new(
				"holds a carriage return, but the lines before it end in LF");
		node = folded_tree_add_node(tree, call);
		VECTOR_PUSH(&reader->path, { (uint32_t)(start + size), node });
		start += size + 1;
		if (!wants_callers && !call.caller && start < length)
			start = sampled_place(line, start, length);
	}
	reader->previous = line;
	if (!wants_callers)
		reader->path.count = 0;
	folded_tree_add_line(tree, node, weight);
	return NULL;
}

static struct error *read_line(struct folded_reader *reader, char *line, size_t length)
{
	folded_weight weight, second;

	length = without_final_blanks(line, length);
	if (!length)
		return NULL;

	bool weighed = take_weight(line, &length, &weight);

	/* A thread's name may begin so too. */
	if (line[0] == '#' && !(weighed && memchr(line, ';', length)))
		return NULL;
	if (!weighed)
		return error_new(
			"does not end in a space and a weight of 0 or more%s",
			reader->stack_lines
				? ""
				: ", so this is neither folded stacks, nor the text of perf script, nor perf.data, nor pprof");

	size_t rest = length;

	reader->stack_lines++;
	reader->two_count_lines += take_weight(line, &rest, &second);
	line[length] = '\0';
	return weight ? add_stack(reader, line, length, weight) : NULL;
}

static struct error *read_lines(struct folded_reader *reader, struct lines lines)
{
	size_t length;

	reader->path.count = 0;
	for (char *line; (line = lines_next(&lines, &length));) {
		/* Joined files may each bring a byte-order mark. */
		size_t mark = (size_t)(text_skip_mark(line, length) - line);
		struct error *error = read_line(reader, line + mark, length - mark);

		reader->line_number++;
		if (error)
			return error_prefix(error, "line %zu", reader->line_number);
	}
	return NULL;
}

static struct error *read_chunks(struct folded_reader *reader, struct text_reader *text)
{
	do {
		TRY(text_reader_next(text, reader->line_number));
		TRY(read_lines(reader,
			       text_reader_lines(text, text->text.items, text->chunk_size)));
	} while (!text->is_at_end);
	return NULL;
}

/* Some whole lines of a large file. */
struct part {
	struct folded_reader reader;
	struct text_reader text;
	bool has_failed;
};

static void read_part(void *parts, size_t index, UNUSED unsigned worker)
{
	struct part *part = (struct part *)parts + index;
	struct part own = *part; /* the next part shares its cache lines */

	folded_tree_init(&own.reader.tree);

	struct error *error = read_chunks(&own.reader, &own.text);

	own.has_failed = error;
	error_free(error);
	text_reader_free(&own.text);
	*part = own;
}

/* The start of a line after `offset`, or 0. */
static uint64_t next_line_at(const struct input *input, uint64_t offset)
{
	AUTO_FREE char *text = xmalloc(FURTHEST_SEARCH);
	ssize_t got = file_read_at(input->descriptor, text, FURTHEST_SEARCH, (int64_t)offset);
	const char *end = memchr(text, '\n', (size_t)MAX(got, 0));

	return end ? offset + (size_t)(end - text) + 1 : 0;
}

static void add_part(struct folded_reader *reader, struct folded_reader *part)
{
	struct folded_tree earlier = reader->tree;

	if (reader->line_number) {
		folded_tree_merge(&reader->tree, &part->tree);
	} else {
		reader->tree = part->tree;
		part->tree = earlier;
	}
	reader->line_number += part->line_number;
	reader->stack_lines += part->stack_lines;
	reader->two_count_lines += part->two_count_lines;
}

/* Stops before any part with a fault, which one reader then finds again with its line number. */
static void read_in_parts(struct folded_reader *reader, struct text_reader *text, unsigned jobs)
{
	AUTO_VECTOR VECTOR(struct part) parts = { 0 };
	size_t count = text_part_count(text, jobs);
	uint64_t start = 0, size = (uint64_t)text->input->status.st_size;

	for (size_t i = 1; count > 1 && i <= count; i++) {
		uint64_t end = i == count ? size : next_line_at(text->input, size / count * i);

		if (!end)
			continue;
		VECTOR_PUSH(&parts,
			    { { .wants_callers = reader->wants_callers }, { text->input } });
		text_reader_move(&VECTOR_LAST(&parts).text, start, end);
		start = end;
	}
	parallel_for(jobs, parts.count, read_part, parts.items);

	bool is_sound = true;

	VECTOR_EACH(part, &parts) {
		if ((is_sound &= !part->has_failed)) {
			add_part(reader, &part->reader);
			text_reader_move(text, part->text.end, UINT64_MAX);
		}
		folded_reader_free(&part->reader);
	}
}

static struct error *make_profile(struct folded_reader *reader, struct profile *profile)
{
	if (reader->stack_lines && reader->two_count_lines == reader->stack_lines)
		return error_new("every line ends in two counts, as a comparison of folded stacks "
				 "does; give the two profiles that it was made from");
	hash_index_free(&reader->tree.nodes.index);
	return folded_tree_to_profile(&reader->tree, profile);
}

struct error *folded_read(struct text_reader *text, unsigned detail, unsigned jobs,
			  struct profile *profile)
{
	AUTO(folded_reader_free)
	struct folded_reader reader = { .wants_callers = detail & DETAIL_STACKS };

	profile_init(profile, detail & (DETAIL_STACKS | DETAIL_INLINES));
	TRY(text_refuse_wide(text->input->head, text->input->head_size));
	folded_tree_init(&reader.tree);
	read_in_parts(&reader, text, jobs);
	TRY(read_chunks(&reader, text));
	return make_profile(&reader, profile);
}
