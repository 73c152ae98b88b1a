#include "analyzer/health/health.h"

#include <inttypes.h>

static void add_damage(const struct recording *recording, struct profile *profile)
{
	AUTO_FREE char *damage = damage_describe(&recording->facts.damage);
	AUTO_FREE char *text =
		damage ? xasprintf("%s is damaged: %s", recording->name, damage) : NULL;

	if (text)
		profile_add_problem(profile, "damage", text, NULL, 0, true);
}

static void add_bad_samples(const struct recording *recording, struct profile *profile,
			    const char *kind, struct bad_samples bad, const char *fault)
{
	AUTO_FREE char *text = xasprintf(
		"%s: skipped %" PRIu64 " sample%s %s, the first at byte %" PRIu64, recording->name,
		bad.count, bad.count == 1 ? "" : "s", fault, bad.first_offset);

	if (bad.count)
		profile_add_problem(
			profile, kind, text, NULL,
			(double)bad.count / (double)recording->facts.tally.sample_records, true);
}

void assess_health(struct recording *recording, struct profile *profile)
{
	add_damage(recording, profile);
	add_bad_samples(recording, profile, "skipped-chains", recording->bad_chains,
			"with a call chain longer than its record");
	add_bad_samples(recording, profile, "skipped-samples", recording->short_samples,
			"with fields that overrun its record");
}
