#include "formats/flame/labels.h"

#include "formats/flame/colours.h"
#include "formats/table/amounts.h"

/* More than `most` labels that are each under one part in `division` are drawn as one. */
struct crowd {
	bool of_threads;
	double division;
	size_t most;
};

static const struct crowd crowds[] = { { true, 400, 100 }, { false, 12000, 10000 } };

static void add_label(struct flame_labels *labels, const char *name, const struct noise_band *band)
{
	size_t size = 0;

	for (size_t i = 0; name[i] && i < FLAME_LONGEST_NAME; i++)
		size += strchr("<>&\"'", name[i]) || name[i] < ' ' || name[i] > '~'
				? strlen("&quot;")
				: 1;

	struct flame_label label = { name, size, labels->list.count, .band = band };

	VECTOR_PUSH(&labels->list, label);
}

static void list_labels(struct flame_labels *labels, const struct profile *profile)
{
	const struct function_table *functions = &labels->functions;
	const struct flame_groups *groups = &labels->groups;

	for (size_t i = 0; i < functions->list.count; i++) {
		string_id label = functions->list.items[i].label;

		add_label(labels, function_table_label(functions, i), &labels->bands[label]);
	}
	labels->root = labels->list.count;
	for (size_t group = 0; group < string_pool_count(&groups->labels); group++)
		add_label(labels, flame_group_name(groups, group), labels->bands);
	labels->of_frame = flame_frame_labels(profile, functions, groups);
}

static void sum_costs(struct flame_labels *labels, const struct profile *profile,
		      const struct flame_options *options)
{
	struct flame_label *list = labels->list.items;

	labels->calls.profile = profile;
	VECTOR_EACH(row, &profile->rows) {
		string_id group = labels->groups.of_thread[row->thread];
		uint32_t side = options->sides ? row->event : 0;

		if (!options->sides && row->event != options->event)
			continue;
		call_tree_add(&labels->calls, flame_context(group, side), row->stack, row->cost);
		cost_add(&list[labels->root].total.sides[side], row->cost);
		if (group)
			cost_add(&list[labels->root + group].total.sides[side], row->cost);
	}
	call_tree_seal(&labels->calls);

	AUTO_VECTOR group_costs costs =
		call_tree_sum(&labels->calls,
			      (struct frame_groups){ labels->of_frame, labels->list.count }, true);

	VECTOR_EACH(cost, &costs) {
		cost_add(&list[cost->group].total.sides[cost->context % 2], cost->cost.total);
		cost_add(&list[cost->group].self.sides[cost->context % 2], cost->cost.self);
	}
}

static void merge_crowd(struct flame_labels *labels, const struct flame_options *options,
			const bool *is_thread, size_t count, struct crowd crowd)
{
	double least =
		flame_width(options, &labels->list.items[labels->root].total) / crowd.division;
	AUTO_VECTOR VECTOR(uint32_t) narrow = { 0 };
	AUTO_OUTPUT struct output name = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		double width = flame_width(options, &labels->list.items[i].total);

		if (is_thread[i] == crowd.of_threads && width > 0 && width < least)
			VECTOR_PUSH(&narrow, i);
	}
	if (narrow.count <= crowd.most)
		return;
	VECTOR_EACH(label, &narrow)
		labels->list.items[*label].drawn_as = labels->list.count;
	output_char(&name, '[');
	write_counted(&name, narrow.count, crowd.of_threads ? "other" : "rare function");
	output_char(&name, ']');
	add_label(labels, arena_string(&labels->texts, name.bytes, name.size), labels->bands);
	VECTOR_LAST(&labels->list).total = labels->list.items[labels->root].total;
}

static void merge_crowds(struct flame_labels *labels, const struct profile *profile,
			 const struct flame_options *options)
{
	size_t count = labels->list.count;
	AUTO_FREE bool *is_thread = xcalloc(count, sizeof(*is_thread));

	for (size_t i = labels->root; i < count; i++)
		is_thread[i] = true;
	for (frame_id i = 0; i < profile->frames.count; i++)
		is_thread[labels->of_frame[i]] |= !!(profile->frames.items[i].flags & FRAME_THREAD);
	for (size_t i = 0; i < COUNT_OF(crowds); i++)
		merge_crowd(labels, options, is_thread, count, crowds[i]);
}

void flame_labels_init(struct flame_labels *labels, const struct profile *profile,
		       const struct flame_options *options)
{
	*labels = (struct flame_labels){ 0 };
	function_table_init(&labels->functions, profile);
	labels->bands = bands_by_label(&labels->functions, options->sides);
}

void flame_labels_sum(struct flame_labels *labels, const struct profile *profile,
		      const struct flame_options *options)
{
	flame_groups_init(&labels->groups, profile,
			  options->inverted ? GROUP_BY_NONE : options->grouping);
	list_labels(labels, profile);
	sum_costs(labels, profile, options);
	merge_crowds(labels, profile, options);
}

void flame_labels_free(struct flame_labels *labels)
{
	vector_free(&labels->list);
	free(labels->of_frame);
	call_tree_free(&labels->calls);
	function_table_free(&labels->functions);
	flame_groups_free(&labels->groups);
	free(labels->bands);
	arena_free(&labels->texts);
}
