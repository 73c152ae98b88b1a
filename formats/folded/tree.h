/*
 * Folded stacks as they are spelled. How many decimals the weights need is known only after the
 * last line; then the tree becomes a profile.
 */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum {
	FOLDED_DECIMALS = 9
};

/* In units of 10^-FOLDED_DECIMALS. */
typedef unsigned __int128 folded_weight;

struct folded_node {
	uint32_t caller; /* node 0 stands for none */
	string_id label;
};

struct folded_line {
	uint64_t node;
	folded_weight weight;
} __attribute__((packed, aligned(8)));

struct folded_tree {
	struct string_pool labels;
	SET(struct folded_node) nodes;
	SET(struct folded_line) lines;
};

void folded_tree_init(struct folded_tree *tree);
void folded_tree_free(struct folded_tree *tree);

static inline uint32_t folded_tree_add_node(struct folded_tree *tree, struct folded_node node)
{
	return SET_ADD_NODE(&tree->nodes, &node, hash_key(&node, sizeof(node)));
}

static inline void folded_tree_add_line(struct folded_tree *tree, uint32_t node,
					folded_weight weight)
{
	SET_ENTRY(&tree->lines, &(struct folded_line){ node }, weight)->weight += weight;
}

/* Adds all the lines of another. */
void folded_tree_merge(struct folded_tree *tree, const struct folded_tree *other);

/* The X of a label that ends in "_[X]", or 0. */
static inline char folded_mark(const char *label, size_t length)
{
	bool marked =
		length > 4 && !memcmp(label + length - 4, "_[", 2) && label[length - 1] == ']';

	return marked ? label[length - 2] : 0;
}

MUST_USE struct error *folded_tree_to_profile(const struct folded_tree *tree,
					      struct profile *profile);
