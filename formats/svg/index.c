/*
 * A search must count the samples of boxes that were not drawn too. The index has every name with
 * its costs, and if there is room all the stacks. `Index` in formats/page/svg/matches.js reads it.
 */
#include "base/sort.h"
#include "formats/flame/ladders.h"
#include "formats/flame/pack.h"
#include "formats/pprof/protobuf.h"
#include "formats/svg/picture.h"
#include "profile/stack_path.h"

enum {
	MOST_PACKED_BYTES = 1400000,
	/* More would hardly fit once they are packed, and take long to try. */
	MOST_NAMES = 100000,
	MOST_INDEXED_STACKS = 1000000
};

struct ranked_label {
	uint64_t key; /* lower for a larger cost */
	uint64_t label;
};

static size_t side_count(const struct svg_picture *picture)
{
	return picture->options->sides ? 2 : 1;
}

static uint64_t weight_of(const struct svg_picture *picture, struct cost cost)
{
	return cost.values[picture->options->sides ? VALUE_PERIOD : picture->options->weight];
}

static void write_weights(struct json *json, const char *key, const struct svg_picture *picture,
			  const struct flame_cost *cost)
{
	json_begin_array(json, key);
	for (size_t side = 0; side < side_count(picture); side++)
		json_unsigned(json, NULL, weight_of(picture, cost->sides[side]));
	json_end_array(json);
}

void svg_rank_labels(struct svg_picture *picture)
{
	const struct flame_labels *labels = &picture->labels;
	double whole = flame_width(picture->options, &labels->list.items[labels->root].total);

	for (size_t i = 0; i < labels->root + string_pool_count(&labels->groups.labels); i++) {
		double width = flame_width(picture->options, &labels->list.items[i].total);

		if (i != labels->root && width > 0)
			VECTOR_PUSH(&picture->ranking,
				    { (uint64_t)(UINT32_MAX * (1 - MIN(width / whole, 1))), i });
	}
	VECTOR_SORT_BY_KEY(&picture->ranking);
}

/* What percentages are of: as in a report, the event's whole before any filter. */
static struct flame_cost wholes_of(const struct svg_picture *picture)
{
	const struct flame_options *options = picture->options;

	if (options->sides || options->event >= picture->profile->events.count)
		return picture->boxes.list.items[0].total;
	return (struct flame_cost){ { picture->profile->events.items[options->event].whole } };
}

static void pack_names(struct output *packed, const struct svg_picture *picture, size_t count)
{
	AUTO_OUTPUT struct output plain = { 0 };
	struct json json = { &plain };
	struct flame_cost wholes = wholes_of(picture);

	json_begin_row(&json, NULL);
	json_bool(&json, "shortNames", picture->options->short_names);
	json_bool(&json, "hasAllNames", count == picture->ranking.count);
	write_weights(&json, "whole", picture, &wholes);
	write_weights(&json, "all", picture, &picture->boxes.list.items[0].total);
	json_begin_array(&json, "names");
	for (size_t i = 0; i < count; i++) {
		const struct flame_label *label =
			&picture->labels.list.items[picture->ranking.items[i].label];

		json_begin_array(&json, NULL);
		json_string(&json, NULL, label->name);
		write_ladder_as_json(&json, label->name, svg_ladder(picture, label));
		write_weights(&json, NULL, picture, &label->self);
		write_weights(&json, NULL, picture, &label->total);
		json_end_array(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	packed->size = 0;
	write_packed(packed, &plain);
}

void svg_pack_names(struct svg_index *index, const struct svg_picture *picture)
{
	size_t count = MIN(picture->ranking.count, MOST_NAMES);

	pack_names(&index->names, picture, count);
	while (index->names.size > MOST_PACKED_BYTES)
		pack_names(&index->names, picture, count /= 2);
	index->has_all_names = count == picture->ranking.count;
}

/*
 * For each sampled stack: how many of the last one's frames it keeps, how many it adds, their
 * names, its side and its weight. Its first frame is its group. A name is 1 + its rank, or 0.
 */
void svg_pack_stacks(struct svg_index *index, const struct svg_picture *picture)
{
	if (picture->ranking.count > MOST_NAMES ||
	    picture->profile->stacks.count > MOST_INDEXED_STACKS)
		return;

	const struct flame_labels *labels = &picture->labels;
	const struct profile_stack *stacks = picture->profile->stacks.items;
	const struct tree_entry *entries = labels->calls.entries.items;
	AUTO_FREE uint32_t *name_of = xcalloc(labels->list.count, sizeof(*name_of));
	AUTO_VECTOR stack_path path = { 0 };
	AUTO_OUTPUT struct output plain = { 0 };

	for (size_t i = 0; i < picture->ranking.count; i++)
		name_of[picture->ranking.items[i].label] = i + 1;
	for (size_t i = 0; i + 1 < labels->calls.entries.count; i++) {
		uint32_t context = entry_context(&entries[i]);
		bool is_first = !i || context != entry_context(&entries[i - 1]);

		path.count = is_first ? 0 : path.count;

		size_t kept =
			stack_path_move(&path, &picture->profile->stacks, entry_stack(&entries[i]));

		protobuf_varint(&plain, is_first ? 0 : kept + 1);
		protobuf_varint(&plain, path.count - kept + is_first);
		if (is_first)
			protobuf_varint(&plain, name_of[labels->root + context / 2]);
		for (size_t k = kept; k < path.count; k++)
			protobuf_varint(&plain,
					name_of[labels->of_frame[stacks[path.items[k]].frame]]);
		protobuf_varint(&plain, context % 2);
		protobuf_varint(&plain, weight_of(picture, entry_cost(&entries[i])));
	}
	write_packed(&index->stacks, &plain);
}

static void write_block(struct output *out, const char *name, const struct output *packed)
{
	output_format(out, "<metadata data-block=\"%s\">", name);
	output_bytes(out, packed->bytes, packed->size);
	output_text(out, "</metadata>\n");
}

void svg_write_index(struct output *out, const struct svg_index *index)
{
	write_block(out, "names", &index->names);
	if (index->has_all_names && index->stacks.size &&
	    index->names.size + index->stacks.size <= MOST_PACKED_BYTES)
		write_block(out, "stacks", &index->stacks);
}
