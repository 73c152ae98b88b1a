#include "query/tracks.h"

/* By thread: what its track is of. */
static struct profile_thread *shown_threads(const struct profile *profile, enum grouping grouping)
{
	struct profile_thread *shown = xcalloc(profile->threads.count, sizeof(*shown));
	AUTO_FREE string_id *processes =
		grouping == GROUP_BY_PID ? task_names(profile, grouping) : NULL;

	for (size_t i = 0; i < profile->threads.count; i++) {
		struct profile_thread thread = profile->threads.items[i];
		string_id group = thread.group ?: grouping == GROUP_BY_COMM ? thread.comm : 0;

		if (group)
			shown[i] = (struct profile_thread){ group, 0, (int32_t)group, group };
		else if (processes)
			shown[i] = (struct profile_thread){ processes[i], thread.pid, thread.pid };
		else if (grouping == GROUP_BY_TID)
			shown[i] = thread;
	}
	return shown;
}

/* Returns each row's track. */
static uint32_t *add_tracks(struct tracks *tracks, const struct profile *profile,
			    const struct profile_thread *shown)
{
	uint32_t *track_of = xcalloc(profile->rows.count, sizeof(*track_of));
	AUTO_SET SET(struct track_key { uint32_t event, pid, tid, comm; }) keys = { 0 };

	for (size_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *row = &profile->rows.items[i];

		if (i && row->thread == row[-1].thread && row->event == row[-1].event) {
			track_of[i] = track_of[i - 1];
			continue;
		}

		struct profile_thread thread = shown[row->thread];
		struct track_key key = { row->event, thread.pid, thread.tid,
					 profile->detail & DETAIL_THREADS ? 0 : thread.comm };

		track_of[i] = SET_ADD(&keys, &key);
		if (track_of[i] == tracks->list.count)
			VECTOR_PUSH(&tracks->list, { row->event, thread });
	}
	return track_of;
}

static struct profile_sample sample_at(const struct profile *profile, size_t index)
{
	if (profile->detail & DETAIL_TIMES)
		return profile->samples.items[index];
	return (struct profile_sample){ 0, profile->rows.items[index].cost.period,
					(uint32_t)index };
}

void tracks_init(struct tracks *tracks, const struct profile *profile, enum grouping grouping)
{
	size_t count =
		profile->detail & DETAIL_TIMES ? profile->samples.count : profile->rows.count;

	*tracks = (struct tracks){ .samples = xcalloc(count, sizeof(*tracks->samples)) };

	AUTO_FREE struct profile_thread *shown = shown_threads(profile, grouping);
	AUTO_FREE uint32_t *track_of = add_tracks(tracks, profile, shown);
	size_t placed = 0;

	for (size_t i = 0; i < count; i++)
		tracks->list.items[track_of[sample_at(profile, i).row]].count++;
	VECTOR_EACH(track, &tracks->list) {
		track->first = placed;
		placed += track->count;
		track->count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (i + LOOK_AHEAD < count)
			__builtin_prefetch(
				&profile->rows.items[sample_at(profile, i + LOOK_AHEAD).row]);

		struct profile_sample sample = sample_at(profile, i);
		const struct profile_row *row = &profile->rows.items[sample.row];
		struct track *track = &tracks->list.items[track_of[sample.row]];

		tracks->samples[track->first + track->count++] =
			(struct track_sample){ sample.time, sample.period, row->stack };
		track->period = saturating_add(track->period, sample.period);
		track->thread = shown[row->thread];
	}
}

void tracks_free(struct tracks *tracks)
{
	vector_free(&tracks->list);
	free(tracks->samples);
}
