#include "analyzer/report/graph_writers.h"

#include "base/escape.h"
#include "base/sort.h"
#include "formats/table/text.h"

enum {
	MARGIN = 12,
	BRANCH_WIDTH = sizeof("|--12.34%--") - 1,
	/* These keep the text of a deep stack from growing with the cube of its depth. */
	MOST_BRANCHES_INDENTED = 32,
	LEVELS_IN_ALL_GRAPHS = 200000,
	LEVELS_IN_ANY_GRAPH = 256,
};

bool graph_has_room(const struct graph_walk *walk, uint64_t written)
{
	return !walk->graphs->options.most_nodes || written < walk->graphs->options.most_nodes;
}

void write_figure(struct output *out, const struct graph_walk *walk, uint64_t weight,
		  double percent, struct text_style style, size_t width)
{
	AUTO_OUTPUT struct output text = { 0 };
	struct table_cell cell = { CELL_PERCENT, .decimals = 2, .real = percent };

	if (walk->graphs->options.value != FIGURE_PERCENT)
		cell = (struct table_cell){ CELL_UNSIGNED, .decimals = walk->decimals,
					    .natural = weight };
	write_cell(&text, &cell, 0, true);
	output_repeat(out, ' ', width - MIN(width, text.size));
	write_coloured(out, style, colour_of_cost(percent), output_string(&text));
}

static void write_name(struct output *out, const char *name)
{
	escape_plain(out, name);
	output_char(out, '\n');
}

/* What a node's children need to know of it. */
struct indentation {
	size_t margin, branches;
	bool passes_all_on;
};

static void write_margin(struct output *out, const struct output *margin, const char *then)
{
	output_bytes(out, margin->bytes, margin->size);
	output_text(out, then);
}

/* A node that has all of its parent's weight needs no figure, and goes straight below it. */
static struct indentation write_node(struct output *out, struct output *margin,
				     const struct graph_walk *walk, struct indentation parent,
				     struct text_style style)
{
	const struct graph_node *node = &walk->node;
	size_t branches = parent.branches;

	margin->size = parent.margin;
	if (branches >= MOST_BRANCHES_INDENTED) {
		output_format(out, "%*s(depth %u) ", MARGIN, "", node->depth);
		write_figure(out, walk, node->total, node->percent, style, 0);
		output_char(out, ' ');
	} else if (node->only && !node->depth) {
		write_margin(out, margin, "|\n");
		write_margin(out, margin, "---");
		output_text(margin, "   ");
	} else if (node->only && parent.passes_all_on) {
		write_margin(out, margin, "");
	} else {
		write_margin(out, margin, "|\n");
		write_margin(out, margin, node->last ? " --" : "|--");
		write_figure(out, walk, node->total, node->percent, style, 0);
		output_text(out, "--");
		output_char(margin, node->last ? ' ' : '|');
		output_repeat(margin, ' ', BRANCH_WIDTH - 1);
		branches++;
	}
	write_name(out, node->name);
	return (struct indentation){ margin->size, branches, !node->self };
}

static uint64_t write_tree(struct output *out, struct graph_walk *walk, struct text_style style)
{
	AUTO_VECTOR VECTOR(struct indentation) levels = { 0 };
	AUTO_OUTPUT struct output margin = { 0 };
	uint64_t written = 0;

	walk->deepest =
		MAX(LEVELS_IN_ANY_GRAPH, LEVELS_IN_ALL_GRAPHS / MAX(walk->graphs->graphed_rows, 1));
	output_repeat(&margin, ' ', MARGIN);
	VECTOR_PUSH(&levels, { MARGIN });
	for (; graph_has_room(walk, written) && !output_failed(out) && graph_walk_next(walk);
	     written++) {
		if (walk->node.depth == walk->deepest) {
			output_format(out,
				      "%*s(deeper frames are left out; --format json has them)\n",
				      MARGIN, "");
			continue;
		}
		levels.count = walk->node.depth + 1;
		VECTOR_PUSH(&levels, write_node(out, &margin, walk, VECTOR_LAST(&levels), style));
	}
	return written;
}

/* The chains that have weight of their own, heaviest first, as links to their parents. */
struct chains {
	VECTOR(struct link {
		const char *name;
		size_t parent; /* an index plus one, or 0 */
	}) links;
	VECTOR(struct chain_end {
		uint64_t inverted_weight;
		size_t link;
	}) ends;
};

static void chains_free(struct chains *chains)
{
	vector_free(&chains->links);
	vector_free(&chains->ends);
}

static void find_chains(struct chains *chains, struct graph_walk *walk)
{
	AUTO_VECTOR VECTOR(size_t) path = { 0 };

	VECTOR_PUSH(&path, 0);
	for (const struct graph_node *node; (node = graph_walk_next(walk));) {
		path.count = node->depth + 1;
		VECTOR_PUSH(&chains->links, { node->name, VECTOR_LAST(&path) });
		VECTOR_PUSH(&path, chains->links.count);
		if (node->self >= walk->least)
			VECTOR_PUSH(&chains->ends, { ~node->self, chains->links.count });
	}
	VECTOR_SORT_BY_KEY(&chains->ends);
}

static void write_folded_name(struct output *out, const char *name, char ending)
{
	AUTO_FREE char *copy = strchr(name, ';') ? xstrdup(name) : NULL;

	for (char *at = copy; at && (at = strchr(at, ';'));)
		*at = ':';
	escape_plain(out, copy ?: name);
	output_char(out, ending);
}

static void write_chain(struct output *out, const struct chains *chains, struct chain_end end,
			const struct graph_walk *walk, struct text_style style)
{
	bool folded = walk->graphs->options.style == GRAPH_FOLDED;
	uint64_t weight = ~end.inverted_weight;
	AUTO_VECTOR VECTOR(const char *) names = { 0 };

	for (size_t link = end.link; link; link = chains->links.items[link - 1].parent)
		VECTOR_PUSH(&names, chains->links.items[link - 1].name);
	output_repeat(out, ' ', folded ? 0 : MARGIN);
	write_figure(out, walk, weight, percent_of(weight, walk->whole), style, 0);
	output_char(out, folded ? ' ' : '\n');
	for (size_t i = names.count; i-- > 0;) {
		if (folded) {
			write_folded_name(out, names.items[i], i ? ';' : '\n');
		} else {
			output_repeat(out, ' ', MARGIN + 4);
			write_name(out, names.items[i]);
		}
	}
}

static uint64_t write_chains(struct output *out, struct graph_walk *walk, struct text_style style)
{
	AUTO(chains_free) struct chains chains = { 0 };
	uint64_t written = 0;

	find_chains(&chains, walk);
	for (; written < chains.ends.count && graph_has_room(walk, written) && !output_failed(out);
	     written++) {
		if (written && walk->graphs->options.style == GRAPH_FLAT)
			output_char(out, '\n');
		write_chain(out, &chains, chains.ends.items[written], walk, style);
	}
	return written;
}

void graph_write_text(struct output *out, struct graph_walk *walk, struct text_style style)
{
	enum graph_style shape = walk->graphs->options.style;
	bool is_tree = shape == GRAPH_ABSOLUTE || shape == GRAPH_FRACTAL;

	if (is_tree ? write_tree(out, walk, style) : write_chains(out, walk, style))
		output_char(out, '\n');
}

void graph_write_json(struct json *json, const char *key, struct graph_walk *walk)
{
	bool counts = walk->graphs->tree.weight == VALUE_SAMPLES;
	const struct graph_node *node;

	json_begin_array(json, key);
	for (uint64_t written = 0; graph_has_room(walk, written) && !output_failed(json->out) &&
				   (node = graph_walk_next(walk));
	     written++) {
		json_begin_row(json, NULL);
		json_unsigned(json, "depth", node->depth);
		json_string(json, "name", node->name);
		json_decimal(json, counts ? "samples" : "period", node->self, walk->decimals);
		json_decimal(json, counts ? "total_samples" : "total_period", node->total,
			     walk->decimals);
		json_real(json, "total_percent", node->percent);
		json_end_object(json);
	}
	json_end_array(json);
}
