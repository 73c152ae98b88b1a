/* Samples without a function's name, and why. */
#include "analyzer/ingest/health/assessment.h"
#include "analyzer/ingest/health/health.h"
#include "base/parallel.h"
#include "query/costs.h"

/* Whoever has a file under the recorded path does not expect it to be turned down. */
#define MISLEADING_REFUSAL 0.05

/* Binaries that go by one name and lack names for one reason, such as many processes' JIT code. */
struct nameless {
	string_id text, remedy;
	uint64_t cost;
	bool refused;
};

struct name_check {
	const struct assessment *assessment;
	struct string_pool texts;
	SET(struct nameless) groups;
	uint64_t unnamed;
};

static void name_check_free(struct name_check *check)
{
	string_pool_free(&check->texts);
	set_free(&check->groups);
}

static void cover_binaries(struct name_costs *costs, const struct profile *profile)
{
	while (costs->binaries.count < profile->binaries.count)
		VECTOR_PUSH(&costs->binaries, { 0 });
}

ALWAYS_INLINE void add_cost(struct name_costs *costs, const struct profile *profile, stack_id stack,
			    uint64_t cost)
{
	const struct profile_frame *leaf = profile_leaf(profile, self_stack(profile, stack));

	if (!leaf->binary && !(leaf->flags & FRAME_MARKER)) {
		costs->unmapped[leaf->level == LEVEL_GUEST_USER ? LEVEL_GUEST_KERNEL
								: leaf->level] += cost;
	} else {
		costs->binaries.items[leaf->binary].all += cost;
		costs->binaries.items[leaf->binary].unnamed += leaf->symbol ? 0 : cost;
	}
}

void health_add_window(struct recording *recording, const struct profile *selected)
{
	struct name_costs *costs = &recording->name_costs;

	if (!recording->is_streamed)
		return;
	cover_binaries(costs, selected);
	costs->streamed_samples += selected->samples.count;
	VECTOR_EACH(sample, &selected->samples) {
		uint32_t later = MIN(sample + LOOK_AHEAD, &VECTOR_LAST(&selected->samples))->row;

		__builtin_prefetch(&selected->stacks.items[selected->rows.items[later].stack]);
		add_cost(costs, selected, selected->rows.items[sample->row].stack, 1);
	}
}

struct row_adder {
	const struct assessment *assessment;
	pthread_mutex_t lock;
};

static void add_rows(void *context, size_t first, size_t end)
{
	struct row_adder *adder = context;
	const struct assessment *assessment = adder->assessment;
	const struct profile *profile = assessment->profile;
	const struct profile_row *rows = assessment->selected->rows.items;
	struct name_costs own = { 0 }, *all = &assessment->recording->name_costs;

	cover_binaries(&own, profile);
	for (size_t i = first; i < end; i++) {
		__builtin_prefetch(
			&profile->stacks.items[rows[MIN(i + LOOK_AHEAD, end - 1)].stack]);
		add_cost(&own, profile, rows[i].stack,
			 shown_cost(assessment, rows[i].event, rows[i].cost.samples,
				    rows[i].cost.period));
	}

	LOCK_SCOPE(&adder->lock);
	for (size_t i = 0; i < own.binaries.count; i++) {
		all->binaries.items[i].all += own.binaries.items[i].all;
		all->binaries.items[i].unnamed += own.binaries.items[i].unnamed;
	}
	for (size_t i = 0; i < LEVEL_COUNT; i++)
		all->unmapped[i] += own.unmapped[i];
	vector_free(&own.binaries);
}

static void add_nameless(struct name_check *check, const struct recorded_binary *binary,
			 const struct binary_status *status, uint64_t cost)
{
	bool is_jit = binary_identity(binary->binary)->kind == BINARY_JIT;
	AUTO_FREE char *text = xasprintf("functions in %s are unknown: %s",
					 is_jit ? "JIT code" : binary_name(binary->binary),
					 status->problem ?: "no symbol covers their addresses");
	struct nameless key = { string_pool_add(&check->texts, text),
				string_pool_add(&check->texts, status->remedy) };
	struct nameless *group = SET_ENTRY(&check->groups, &key, remedy);

	group->cost += cost;
	group->refused |= status->refused;
	check->unnamed += cost;
}

static void check_binary(struct name_check *check, const struct recorded_binary *binary,
			 const struct binary_cost *cost)
{
	double share = share_of(check->assessment, cost->all);
	bool lacks_names = cost->unnamed > 0;

	if (!binary || (!lacks_names && share < NOTABLE_SHARE))
		return;

	struct binary_status status = binary_status(binary->binary);
	bool is_jit = binary_identity(binary->binary)->kind == BINARY_JIT;
	struct finding finding = { "partial-symbols", status.remedy, share,
				   share >= MISLEADING_SHARE, true };

	if (status.damage)
		add_finding(check->assessment,
			    (struct finding){
				    "damaged-symbols",
				    "let the program exit by itself, then copy the whole file",
				    share, share >= NOTABLE_SHARE, true },
			    "%s", status.damage);
	/* What a file with symbols lacks is not why some of its samples have no name. */
	if (status.has_symbols && status.problem && !is_jit) {
		add_finding(check->assessment, finding, "in %s, %s", binary_name(binary->binary),
			    status.problem);
		status.problem = status.remedy = NULL;
	}
	if (lacks_names)
		add_nameless(check, binary, &status, cost->unnamed);
}

/* Returns the cost that the user will be warned of. */
static uint64_t report_groups(const struct name_check *check)
{
	uint64_t warned = 0;

	VECTOR_EACH(group, &check->groups) {
		double share = share_of(check->assessment, group->cost);
		struct finding finding = {
			"unknown-names",
			string_pool_text(&check->texts, group->remedy),
			share,
			share >= (group->refused ? MISLEADING_REFUSAL : MISLEADING_SHARE),
			true,
		};

		if (share >= NOTABLE_SHARE)
			add_finding(check->assessment, finding, "%s",
				    string_pool_text(&check->texts, group->text));
		warned += finding.misleading ? group->cost : 0;
	}
	return warned;
}

static void report_unmapped(const struct assessment *assessment)
{
	static const struct {
		const char *where, *remedy;
	} causes[LEVEL_COUNT] = {
		[LEVEL_USER] = { "at addresses that no recorded mapping holds",
				 "sudo perf record -m 16M  # to read every process's mappings, and to lose none" },
		[LEVEL_KERNEL] = { "at kernel addresses that no recorded mapping holds",
				   "--kallsyms FILE  # a copy from the same boot; or record as root" },
		[LEVEL_HYPERVISOR] = { "in the hypervisor",
				       "--level user,kernel  # leaves it out" },
		[LEVEL_GUEST_KERNEL] = { "in guests", "perf record  # inside the guest" },
	};

	for (unsigned level = 0; level < LEVEL_COUNT; level++) {
		double share =
			share_of(assessment, assessment->recording->name_costs.unmapped[level]);
		struct finding finding = { "unmapped-code", causes[level].remedy, share,
					   share >= MISLEADING_SHARE, true };

		if (share >= NOTABLE_SHARE)
			add_finding(assessment, finding, "functions are unknown %s",
				    causes[level].where);
	}
}

static void check_binaries(struct name_check *check)
{
	const struct recording *recording = check->assessment->recording;
	size_t count = recording->name_costs.binaries.count;
	/* Several files can have one path. The one with most unnamed samples stands for them. */
	AUTO_FREE const struct recorded_binary **worst = xcalloc(count, sizeof(*worst));

	VECTOR_EACH(binary, &recording->binaries)
		if (!worst[binary->id] ||
		    binary->unnamed_samples > worst[binary->id]->unnamed_samples)
			worst[binary->id] = binary;
	for (size_t i = 1; i < count; i++)
		check_binary(check, worst[i], &recording->name_costs.binaries.items[i]);
}

void assess_names(const struct assessment *whole)
{
	struct name_costs *costs = &whole->recording->name_costs;
	struct assessment shown = *whole, *assessment = &shown;
	AUTO(name_check_free) struct name_check check = { assessment };

	cover_binaries(costs, whole->profile);
	if (whole->recording->is_streamed) {
		shown.whole_cost = costs->streamed_samples;
		shown.is_filtered = costs->streamed_samples < whole->samples;
	} else {
		parallel_ranges(whole->selected->rows.count, ROWS_ASSESSED_AT_ONCE, add_rows,
				&(struct row_adder){ whole, PTHREAD_MUTEX_INITIALIZER });
	}
	check_binaries(&check);
	report_unmapped(assessment);

	/* Many small gaps mislead as much as a large one. */
	uint64_t warned = report_groups(&check);
	struct finding in_all = { "many-unknown-names",
				  "perfmill info  # lists them, with remedies",
				  share_of(assessment, check.unnamed), true, true };

	if (share_of(assessment, check.unnamed - warned) >= MISLEADING_SHARE)
		add_finding(assessment, in_all, "functions in several binaries are unknown");
}
