#include "formats/flame/colours.h"

#include "profile/labels.h"

#include <float.h>
#include <libdeflate.h>
#include <math.h>

const char *const kind_names[KIND_COUNT] = { "program", "library", "JIT",	"kernel",
					     "unknown", "blocked", "preempted", "thread" };

/* Each kind's first and last shade. The hues follow Okabe and Ito's colour-blind-safe palette. */
static const uint32_t kind_shades[KIND_COUNT][2] = {
	[KIND_PROGRAM] = { 0xf08a4b, 0xf9b064 },   [KIND_LIBRARY] = { 0xf0d45c, 0xf7e88c },
	[KIND_JIT] = { 0x35ad8c, 0x68c9a6 },	   [KIND_KERNEL] = { 0x62aeee, 0x93ccf7 },
	[KIND_UNKNOWN] = { 0xc9c6c1, 0xd9d6d1 },   [KIND_BLOCKED] = { 0x9683dd, 0x9683dd },
	[KIND_PREEMPTED] = { 0xeea9cf, 0xeea9cf }, [KIND_GROUP] = { 0xd3dae4, 0xd3dae4 },
};

const struct change_step change_steps[CHANGE_STEPS] = {
	{ 0, 0x3f8fd6, "only in base" },      { DBL_MIN, 0x66a9e3, "≤ −50%" },
	{ 0.5, 0x8fc1ec, "≤ −20%" },	      { 0.8, 0xb3d5f2, "≤ −10%" },
	{ 0.9, 0xcfe3f4, "≤ −2%" },	      { 0.98, 0xd8d8d6, "no clear change" },
	{ 1.02, 0xf9dcc6, "≥ +2%" },	      { 1.1, 0xf9c49d, "≥ +10%" },
	{ 1.25, 0xf7a672, "≥ +25%" },	      { 2, 0xf08650, "≥ +100%" },
	{ DBL_MAX, 0xe5653a, "only in new" },
};

enum code_kind frame_kind(const struct profile *profile, const struct profile_frame *frame)
{
	if (frame->flags & FRAME_MARKER) {
		const char *name = function_label(profile, frame->function);

		if (!strcmp(name, BLOCKED_LABEL) || !strcmp(name, UNINTERRUPTIBLE_LABEL))
			return KIND_BLOCKED;
		if (!strcmp(name, PREEMPTED_LABEL) || !strcmp(name, RUNNABLE_LABEL))
			return KIND_PREEMPTED;
		return KIND_UNKNOWN;
	}
	if (frame->level != LEVEL_USER && frame->level != LEVEL_GUEST_USER)
		return KIND_KERNEL;
	if (frame_is_unnamed(profile, frame))
		return KIND_UNKNOWN;
	if (frame->flags & FRAME_JIT)
		return KIND_JIT;
	return binary_is_library(profile, frame->binary) ? KIND_LIBRARY : KIND_PROGRAM;
}

uint32_t kind_colour(enum code_kind kind, const char *name)
{
	/* Not hash_bytes(), which differs from run to run. */
	uint32_t mix = name ? libdeflate_crc32(0, name, strlen(name)) % 256 : 128;
	uint32_t colour = 0;

	for (unsigned shift = 0; shift < 24; shift += 8) {
		uint32_t first = kind_shades[kind][0] >> shift & 0xff;
		uint32_t last = kind_shades[kind][1] >> shift & 0xff;

		colour |= (first * (255 - mix) + last * mix) / 255 << shift;
	}
	return colour;
}

struct noise_band *bands_by_label(struct function_table *functions, const struct flame_sides *sides)
{
	size_t count = string_pool_count(&functions->labels);
	struct noise_band *bands = xcalloc(count, sizeof(*bands));

	for (size_t i = 0; sides && i < sides->band_count; i++) {
		string_id label = string_pool_add(&functions->labels, sides->bands[i].function);

		if (label < count)
			bands[label] = sides->bands[i];
	}
	return bands;
}

unsigned step_of_ratio(const double costs[2])
{
	double ratio = costs[0] > 0 ? costs[1] / costs[0] : costs[1] > 0 ? INFINITY : 1;
	unsigned step = CHANGE_STEPS - 1;

	while (ratio < change_steps[step].least_ratio)
		step--;
	return step;
}

unsigned flame_cost_step(const struct profile *profile, const struct flame_sides *sides,
			 const struct flame_cost *cost, const struct noise_band *band)
{
	double costs[] = { scaled_side(sides, cost, 0), scaled_side(sides, cost, 1) };
	double variance = 0, ratio = costs[0] > 0 ? costs[1] / costs[0] : INFINITY;
	bool has_counts = !profile->events.items[0].counts_unknown &&
			  !profile->events.items[1].counts_unknown;

	for (int side = 0; side < 2 && has_counts; side++)
		variance += costs[side] * costs[side] / (double)MAX(cost->sides[side].samples, 1);
	if (fabs(costs[1] - costs[0]) <= CHANGE_LEAST_SCORE * sqrt(variance))
		return CHANGE_NONE;
	if (band && band->high > 0 && ratio >= band->low && ratio <= band->high)
		return CHANGE_NONE;
	return step_of_ratio(costs);
}
