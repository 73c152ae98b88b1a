#include "analyzer/info/origin.h"

#include <time.h>

#include "base/escape.h"
#include "formats/table/amounts.h"

struct date {
	char text[sizeof("2000-01-01T00:00:00Z")];
};

static struct date start_of(const struct profile_origin *origin)
{
	time_t seconds = (time_t)(origin->wall_time / 1000000000);
	struct date date = { 0 };
	struct tm parts;

	if (origin->wall_time && gmtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return date;
}

void origin_write_title(struct output *out, const char *prefix, const char *title)
{
	output_format(out, "%s%-14s", prefix, title);
}

static void write_fact(struct output *out, const char *prefix, const char *title, const char *text)
{
	if (!*text)
		return;
	origin_write_title(out, prefix, title);
	escape_plain(out, text);
	output_char(out, '\n');
}

void origin_write_text(struct output *out, const struct profile *profile, const char *prefix)
{
	const struct profile_origin *origin = &profile->origin;
	AUTO_OUTPUT struct output cpus = { 0 };
	AUTO_OUTPUT struct output duration = { 0 };

	if (origin->cpu_count)
		output_format(&cpus, origin->cpu_name ? "%u x " : "%u", origin->cpu_count);
	output_text(&cpus, profile_text(profile, origin->cpu_name));
	if (origin->duration)
		write_amount(&duration, origin->duration, UNIT_NANOSECONDS, 0);
	write_fact(out, prefix, "Host", profile_text(profile, origin->host));
	write_fact(out, prefix, "Kernel", profile_text(profile, origin->kernel));
	write_fact(out, prefix, "Architecture", profile_text(profile, origin->architecture));
	write_fact(out, prefix, "CPUs", output_string(&cpus));
	write_fact(out, prefix, "Recorder", profile_text(profile, origin->recorder));
	write_fact(out, prefix, "Command line", profile_text(profile, origin->command_line));
	write_fact(out, prefix, "Started", start_of(origin).text);
	write_fact(out, prefix, "Duration", output_string(&duration));
}

static void write_known(struct json *json, const char *key, const char *text)
{
	json_string(json, key, *text ? text : NULL);
}

static void write_known_number(struct json *json, const char *key, uint64_t value,
			       unsigned decimals)
{
	if (value)
		json_decimal(json, key, value, decimals);
	else
		json_null(json, key);
}

void origin_write_json(struct json *json, const struct profile *profile)
{
	const struct profile_origin *origin = &profile->origin;

	write_known(json, "host", profile_text(profile, origin->host));
	write_known(json, "kernel", profile_text(profile, origin->kernel));
	write_known(json, "architecture", profile_text(profile, origin->architecture));
	write_known(json, "cpu_name", profile_text(profile, origin->cpu_name));
	write_known_number(json, "cpu_count", origin->cpu_count, 0);
	write_known(json, "recorder", profile_text(profile, origin->recorder));
	write_known(json, "command_line", profile_text(profile, origin->command_line));
	write_known(json, "started", start_of(origin).text);
	write_known_number(json, "duration_seconds", origin->duration, 9);
	write_known_number(json, "first_sample_seconds", origin->first_time, 9);
	write_known_number(json, "last_sample_seconds", origin->last_time, 9);
}
