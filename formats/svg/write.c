#include "formats/svg/write.h"

#include "base/escape.h"
#include "base/parallel.h"
#include "base/width.h"
#include "formats/flame/embed.h"
#include "formats/flame/tooltip.h"
#include "formats/svg/picture.h"
#include "query/name_forms.h"

EMBED_TEXT(svg_script, "zoom.js");
EMBED_TEXT(svg_style, "formats/svg/style.css");

enum {
	ROW_HEIGHT = 17, /* pixels */
	LABEL_INSET = 3,
	FEWEST_LETTERS = 3,
	BOXES_IN_PART = 256,
	TAIL_LETTERS = 4 /* as many as a tag has */
};

struct drawing {
	const struct svg_picture *picture;
	struct output text; /* scratch space */
	const char **texts; /* by box: what it shows, or NULL */
	struct arena memory;
	struct string_pool cuts;	/* the labels that have lost letters */
	VECTOR(const char *) cut_names; /* whose each of those is; the first has id 1 */
};

/* Writes what `text` has collected, and empties it. */
static void flush_as_xml(struct output *out, struct output *text)
{
	escape_xml(out, output_string(text));
	text->size = 0;
}

/* The script takes the name to end at the last parenthesis of the first line. */
static void write_tooltip(struct output *out, const struct svg_picture *picture,
			  const struct flame_box *box, struct output *text)
{
	output_text(out, "<title>");
	output_format(text, "%.*s (", FLAME_LONGEST_NAME, box->label->name);
	write_flame_cost(text, picture->profile, picture->options, &box->total, box->label);
	output_char(text, ')');
	flush_as_xml(out, text);
	if (box->self.sides[0].period || box->self.sides[1].period) {
		output_text(out, "\nself: ");
		write_flame_cost(text, picture->profile, picture->options, &box->self, box->label);
		flush_as_xml(out, text);
	}
	if (box->frame && box->frame->binary) {
		output_text(out, box->inlined ? "\ninlined, in " : "\nin ");
		escape_xml(out, binary_label(picture->profile, box->frame->binary));
	}
	output_text(out, "</title>");
}

/* Whether the scratch text, a cut name, stands for no other name in the picture. */
static bool claim_cut(struct drawing *drawing, const struct flame_label *label)
{
	string_id cut = string_pool_add(&drawing->cuts, output_string(&drawing->text));

	if (cut > drawing->cut_names.count)
		VECTOR_PUSH(&drawing->cut_names, label->name);
	return !svg_ladder(drawing->picture, label) ||
	       drawing->cut_names.items[cut - 1] == label->name;
}

/* For where no script runs. It picks as NameFitter in formats/page/script/names.js does. */
static void fit_label(struct drawing *drawing, const struct flame_label *label, size_t room)
{
	const char *ladder = svg_ladder(drawing->picture, label), *form = ladder ?: label->name;
	struct output *text = &drawing->text;

	while (ladder && display_width(form) > room && *next_form(form))
		form = next_form(form);
	if (display_width(form) <= room) {
		output_text(text, form);
		return;
	}
	for (size_t tail = 0; tail <= TAIL_LETTERS && tail + FEWEST_LETTERS <= room;
	     tail += TAIL_LETTERS) {
		output_bytes(text, form, bytes_within_width(form, room - 1 - tail));
		output_text(text, ELLIPSIS);
		output_text(text, form + bytes_within_width(form, display_width(form) - tail));
		if (claim_cut(drawing, label))
			return;
		text->size = 0;
	}
}

static uint32_t colour_of(const struct svg_picture *picture, const struct flame_box *box)
{
	const struct flame_sides *sides = picture->options->sides;

	if (!sides)
		return kind_colour(svg_box_kind(picture, box), box->label->name);
	return change_steps[flame_cost_step(picture->profile, sides, &box->total, box->label->band)]
		.colour;
}

static double share_of_width(const struct svg_picture *picture, const struct flame_box *box)
{
	double whole = picture->boxes.list.items[0].width;

	return whole > 0 ? box->width / whole : 1;
}

/* A box may show a cut name only if no earlier one does, so this goes through them in order. */
static void choose_texts(struct drawing *drawing)
{
	const struct svg_picture *picture = drawing->picture;

	drawing->texts = xcalloc(picture->boxes.list.count, sizeof(*drawing->texts));
	for (size_t i = 0; i < picture->boxes.list.count; i++) {
		const struct flame_box *box = &picture->boxes.list.items[i];
		double room = (share_of_width(picture, box) * SVG_GRAPH_WIDTH - 2 * LABEL_INSET) /
			      SVG_LETTER_WIDTH;

		drawing->text.size = 0;
		if (room >= FEWEST_LETTERS)
			fit_label(drawing, box->label, (size_t)room);
		if (drawing->text.size)
			drawing->texts[i] =
				arena_text(&drawing->memory, output_string(&drawing->text));
	}
}

static void write_box(struct output *out, const struct drawing *drawing, size_t index,
		      struct output *scratch)
{
	const struct svg_picture *picture = drawing->picture;
	const struct flame_options *options = picture->options;
	const struct flame_box *box = &picture->boxes.list.items[index];
	double whole = picture->boxes.list.items[0].width;
	double left = whole > 0 ? box->start / whole : 0, width = share_of_width(picture, box);
	int depth = (int)box->depth;
	int top = ROW_HEIGHT *
		  (options->inverted ? depth : (int)picture->boxes.shown_levels - 1 - depth);

	output_format(out, "<g data-at=\"%d %.15g %.15g\">", depth, box->start, box->width);
	write_tooltip(out, picture, box, scratch);
	output_format(out,
		      "<rect x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%u\" fill=\"#%06x\"",
		      100 * left, top, 100 * width, ROW_HEIGHT - 1, colour_of(picture, box));
	output_text(out, box->inlined && !options->sides ? " fill-opacity=\".6\"/>" : "/>");
	if (drawing->texts[index]) {
		output_format(out, "<text x=\"%.4f%%\" dx=\"%d\" y=\"%d\">", 100 * left,
			      LABEL_INSET, top + 12);
		escape_xml(out, drawing->texts[index]);
		output_text(out, "</text>");
	}
	output_text(out, "</g>\n");
}

static void write_some_boxes(void *context, size_t part, UNUSED unsigned worker, struct output *out)
{
	const struct drawing *drawing = context;
	size_t end = MIN((part + 1) * BOXES_IN_PART, drawing->picture->boxes.list.count);
	AUTO_OUTPUT struct output scratch = { 0 };

	for (size_t i = part * BOXES_IN_PART; i < end; i++)
		write_box(out, drawing, i, &scratch);
}

static void write_boxes(struct output *out, const struct svg_picture *picture, unsigned top)
{
	struct drawing drawing = { picture };

	output_format(out, "<svg id=\"boxes\" x=\"%d\" y=\"%u\" width=\"%d\" height=\"%u\"%s>\n",
		      SVG_MARGIN, top, SVG_GRAPH_WIDTH, picture->boxes.shown_levels * ROW_HEIGHT,
		      picture->options->inverted ? " data-inverted=\"\"" : "");
	choose_texts(&drawing);
	parallel_output(out, picture->options->jobs,
			howmany(picture->boxes.list.count, BOXES_IN_PART), write_some_boxes,
			&drawing);
	output_text(out, "</svg>\n");
	free(drawing.texts);
	arena_free(&drawing.memory);
	output_free(&drawing.text);
	string_pool_free(&drawing.cuts);
	vector_free(&drawing.cut_names);
}

/* The parts of a picture, which are made in pairs at once. */
struct parts {
	struct svg_picture picture;
	struct svg_index index;
	struct output *out;
	unsigned top;
};

static void parts_free(struct parts *parts)
{
	vector_free(&parts->picture.boxes.list);
	vector_free(&parts->picture.ranking);
	flame_labels_free(&parts->picture.labels);
	short_names_free(&parts->picture.names);
	output_free(&parts->index.names);
	output_free(&parts->index.stacks);
}

static void lay_out_or_pack_stacks(void *context, size_t packs, UNUSED unsigned worker)
{
	struct parts *parts = context;
	struct svg_picture *picture = &parts->picture;

	if (packs)
		svg_pack_stacks(&parts->index, picture);
	else
		flame_boxes_init(&picture->boxes, picture->profile, picture->options,
				 &picture->labels);
}

static void measure_or_name(void *context, size_t names, UNUSED unsigned worker)
{
	struct parts *parts = context;
	struct svg_picture *picture = &parts->picture;

	if (names) {
		picture->ladders = flame_ladders(&picture->names, &picture->labels.functions,
						 picture->options);
		return;
	}
	flame_labels_sum(&picture->labels, picture->profile, picture->options);
	svg_rank_labels(picture);
	parallel_for(picture->options->jobs, 2, lay_out_or_pack_stacks, parts);
}

static void draw_or_pack_names(void *context, size_t packs, UNUSED unsigned worker)
{
	struct parts *parts = context;

	if (packs)
		svg_pack_names(&parts->index, &parts->picture);
	else
		write_boxes(parts->out, &parts->picture, parts->top);
}

void svg_write(struct output *out, const struct profile *profile,
	       const struct flame_options *options)
{
	AUTO(parts_free) struct parts parts = { { profile, options }, .out = out };
	AUTO_OUTPUT struct output header = { 0 };

	flame_labels_init(&parts.picture.labels, profile, options);
	parallel_for(options->jobs, 2, measure_or_name, &parts);
	parts.top = svg_write_header(&header, &parts.picture);

	unsigned height = parts.top + parts.picture.boxes.shown_levels * ROW_HEIGHT + SVG_MARGIN;

	output_format(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\">\n<title>",
		      SVG_WIDTH, height, SVG_WIDTH, height);
	escape_xml(out, options->title);
	output_format(out,
		      "</title>\n<style>\n%s</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      svg_style);
	parallel_for(options->jobs, 2, draw_or_pack_names, &parts);
	output_bytes(out, header.bytes, header.size);
	svg_write_index(out, &parts.index);
	output_format(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
}
