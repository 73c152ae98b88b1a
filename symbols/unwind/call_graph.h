/*
 * Where calls lead, through tail calls, the PLT and the GOT, and so into other binaries. A graph
 * belongs to one thread. Nothing but graphs with the same linker may read the files meanwhile.
 */
#pragma once

#include <pthread.h>

#include "symbols/unwind/functions.h"

/* What the dynamic linker would do. All zeros is empty. Add every binary that calls may lead to. */
struct linker {
	VECTOR(struct binary *) binaries;
	SET(struct linked_binary) linked;
	pthread_mutex_t lock;
};

void linker_free(struct linker *linker);

/* Set the linker, and zero the rest. */
struct call_graph {
	struct linker *linker;
	struct function_index index;
	SET(struct known_call) calls;
	VECTOR(uint32_t) reached; /* ids of functions */
	struct rule_store rules;
};

void call_graph_free(struct call_graph *graph);

/* The functions in which one call may end up: its target first, then whatever that tail-calls. */
struct callees {
	struct index_range ids; /* in `reached` */
	bool is_partial;	/* there may be others */
};

/*
 * For an edge in `from`. An imported name is first looked for in `likely`, which is known to have
 * run, so that preloaded libraries are seen.
 */
struct callees call_graph_callees(struct call_graph *graph, struct binary *from,
				  struct call_edge edge, struct binary *likely);
/* Whether the dynamic linker decides where the edge leads. */
bool call_graph_is_import(struct call_graph *graph, struct binary *from, struct call_edge edge);
