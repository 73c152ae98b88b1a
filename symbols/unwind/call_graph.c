#include "symbols/unwind/call_graph.h"

#include "base/parallel.h"
#include "symbols/unwind/linkage.h"

enum {
	MOST_CALLEES = 64,
	MOST_LIBRARIES = 256 /* that one file needs */
};

struct linked_binary {
	struct binary *binary;
	struct linkage linkage; /* without a file if the binary has none */
	bool has_libraries;
	VECTOR(struct binary *) libraries; /* those that it needs */
};

struct known_call {
	struct binary *from, *likely;
	uint64_t target, target_kind;
	struct callees callees;
};

void linker_free(struct linker *linker)
{
	VECTOR_EACH(linked, &linker->linked) {
		linkage_free(&linked->linkage);
		vector_free(&linked->libraries);
	}
	vector_free(&linker->binaries);
	set_free(&linker->linked);
}

void call_graph_free(struct call_graph *graph)
{
	function_index_free(&graph->index);
	set_free(&graph->calls);
	vector_free(&graph->reached);
	rule_store_free(&graph->rules);
}

/* The pointer is good until the next call. */
static struct linked_binary *linked_of(struct call_graph *graph, struct binary *binary)
{
	uint32_t id =
		SET_FIND_KEYED(&graph->linker->linked, &(struct linked_binary){ binary }, linkage);

	if (id != SET_ABSENT)
		return &graph->linker->linked.items[id];

	struct unwind_table *table = function_index_table(&graph->index, binary);

	return SET_ENTRY(
		&graph->linker->linked,
		(&(struct linked_binary){ binary, { table ? unwind_table_file(table) : NULL } }),
		linkage);
}

/* NULL unless exactly one of the binaries is that library. Its file may be "libc-2.31.so". */
static struct binary *find_library(struct call_graph *graph, const char *name)
{
	size_t stem = strcspn(name, ".-"), count = 0;
	struct binary *found = NULL;

	VECTOR_EACH(binary, &graph->linker->binaries) {
		const char *own = binary_name(*binary);

		if (strncmp(own, name, stem) != 0 || strcspn(own, ".-") != stem ||
		    !function_index_table(&graph->index, *binary))
			continue;

		struct linkage *linkage = &linked_of(graph, *binary)->linkage;

		linkage_read_names(linkage);
		if (!strcmp(linkage->own_name ?: own, name)) {
			found = *binary;
			count++;
		}
	}
	return count == 1 ? found : NULL;
}

static struct linked_binary *with_libraries(struct call_graph *graph, struct binary *binary)
{
	struct linked_binary *linked = linked_of(graph, binary);

	if (linked->has_libraries)
		return linked;
	linked->has_libraries = true;
	linkage_read_names(&linked->linkage);
	for (size_t i = 0; i < MIN(linked->linkage.needed.count, MOST_LIBRARIES); i++) {
		struct binary *library = find_library(graph, linked->linkage.needed.items[i]);

		linked = linked_of(graph, binary);
		if (library)
			VECTOR_PUSH(&linked->libraries, library);
	}
	return linked;
}

struct target {
	struct code_point point;
	bool is_resolver;
};

static struct target target_in(struct binary *binary, struct binding binding)
{
	return (struct target){ { binding.position ? binary : NULL, binding.position },
				binding.is_resolver };
}

static struct target export_of(struct call_graph *graph, struct binary *binary, const char *name)
{
	struct linkage *linkage = &linked_of(graph, binary)->linkage;

	return target_in(binary, linkage->file ? linkage_find_export(linkage, name)
					       : (struct binding){ 0 });
}

/* The slot that an edge goes through, by itself or by a stub; else 0. */
static uint64_t slot_of(struct call_graph *graph, struct binary *from, struct call_edge edge)
{
	struct located_code code;
	struct instruction instruction;

	if (edge.target_kind != TARGET_DIRECT)
		return edge.target_kind == TARGET_IN_SLOT ? edge.target : 0;

	struct unwind_table *table =
		function_index_code(&graph->index, (struct code_point){ from, edge.target }, &code);

	/* An endbr64 and a number for lazy binding may come before the jump. */
	for (int i = 0;
	     table && code.is_in_plt && i < 3 &&
	     decode_instruction(unwind_table_architecture(table), code.view, &instruction);
	     i++, code.view.at += instruction.size)
		if (instruction.flow != FLOW_NEXT)
			return instruction.target_kind == TARGET_IN_SLOT
				       ? code.address + instruction.target
				       : 0;
	return 0;
}

bool call_graph_is_import(struct call_graph *graph, struct binary *from, struct call_edge edge)
{
	struct located_code code;

	return edge.target_kind == TARGET_IN_SLOT ||
	       (function_index_code(&graph->index, (struct code_point){ from, edge.target },
				    &code) &&
		code.is_in_plt);
}

static struct target target_of(struct call_graph *graph, struct binary *from, struct call_edge edge,
			       struct binary *likely)
{
	uint64_t slot = slot_of(graph, from, edge);

	if (!slot)
		return (struct target){ { edge.target_kind == TARGET_DIRECT ? from : NULL,
					  edge.target } };

	LOCK_SCOPE(&graph->linker->lock);
	struct binding binding = linkage_of_slot(&linked_of(graph, from)->linkage, slot);

	if (!binding.name)
		return target_in(from, binding);

	struct target target = export_of(graph, likely, binding.name);

	if (!target.point.binary)
		target = export_of(graph, from, binding.name);
	for (size_t i = 0; !target.point.binary && i < with_libraries(graph, from)->libraries.count;
	     i++)
		target = export_of(graph, linked_of(graph, from)->libraries.items[i], binding.name);
	return target;
}

static void add_callee(struct call_graph *graph, struct target target, struct callees *callees)
{
	uint32_t id = function_called_at(&graph->index, target.point);

	for (size_t i = 0; i < callees->ids.count; i++)
		if (graph->reached.items[callees->ids.first + i] == id)
			return;
	if (id == NO_FUNCTION || callees->ids.count == MOST_CALLEES) {
		callees->is_partial = true;
		return;
	}
	function_tail_calls(&graph->index, id, target.is_resolver);
	VECTOR_PUSH(&graph->reached, id);
	callees->ids.count++;
}

struct callees call_graph_callees(struct call_graph *graph, struct binary *from,
				  struct call_edge edge, struct binary *likely)
{
	size_t count = graph->calls.count;
	struct known_call sought = {
		from, likely, edge.target, edge.target_kind, { { (uint32_t)graph->reached.count } }
	};
	struct callees *callees = &SET_ENTRY(&graph->calls, &sought, callees)->callees;

	if (graph->calls.count == count)
		return *callees;
	add_callee(graph, target_of(graph, from, edge, likely), callees);
	for (size_t next = 0; next < callees->ids.count && !callees->is_partial; next++) {
		struct code_function function =
			graph->index.functions
				.items[graph->reached.items[callees->ids.first + next]];

		for (size_t i = 0; i < function.tail_calls.count; i++)
			add_callee(
				graph,
				target_of(graph, function.start.binary,
					  graph->index.edges.items[function.tail_calls.first + i],
					  likely),
				callees);
	}
	return *callees;
}
