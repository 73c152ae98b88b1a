/* What a command wants of its inputs. Every stage of ingestion reads it, and none changes it. */
#pragma once

#include "analyzer/ingest/input_labels.h"
#include "query/selection.h"
#include "query/spans.h"
#include "symbols/binary.h"

/* Which time stacks are weighted by. */
enum timing {
	TIMING_AS_RECORDED,
	TIMING_OFF_CPU,
	TIMING_WALL,
	TIMING_SPANS
};

struct pass_kind;

/* What an input that cannot be read does to the loading of the others. */
enum on_bad_input {
	BAD_INPUT_FAILS,
	BAD_INPUT_FAILS_IF_ALL_DO,
	BAD_INPUT_IS_LEFT_OUT
};

struct perf_record;

struct load_request {
	unsigned detail; /* enum profile_detail; see `profile.detail` for what could be had */
	enum timing timing;
	/* The attributes to collect from recordings, as keys are typed: "cgroup", "prev_comm". */
	name_list attributes;
	bool all_attributes;	  /* every one that is offered, but for "time" and "trace" */
	bool keeps_attributes;	  /* they are wanted for more than the selection */
	bool keeps_labels;	  /* all labels, and not only those among `attributes` */
	bool refuses_named_pipes; /* one that nobody writes to would hold up all other inputs */
	enum on_bad_input on_bad_input;
	const struct input_labels *labels; /* may be NULL */
	const char *given_path; /* of the input being collected, for its labels; loading sets it */
	uint64_t time_quantum;	/* nanoseconds in a slice of the attribute "time" */
	unsigned jobs;
	bool checks_invariants;
	bool stitch;
	bool needs_no_roots;	    /* so stacks that are cut short are not reported as a problem */
	bool keeps_recorded_chains; /* else the callers that frame pointers skip are put back */
	/* May be NULL. Given what the events record (enum recorded), returns detail to skip. */
	unsigned (*needless_detail)(unsigned recorded);
	/* May be NULL. Sums the selected rows into fewer, before the profile is put in order. */
	void (*condense)(struct profile *profile);
	struct span_request spans; /* for TIMING_SPANS */
	/* May be NULL. A command's own pass, which takes the place of that for `timing`. */
	const struct pass_kind *pass;
	void *pass_context;
	bool follows_wakers; /* a waiting stack goes on into that of the thread that woke it */
	/* The sink uses no recording, and takes a pass's samples as they end, not in time order. */
	bool takes_any_order;
	bool keep_recordings;
	bool anonymize;	    /* for a file that may be shared; see profile/anonymize.h */
	const char *commit; /* a label for the origin, or NULL */
	const struct selection *selection;
	const struct symbol_options *symbols;
	/* Called now and then from any thread, one at a time. `total` is 0 for a pipe. */
	void (*progress)(const char *name, uint64_t done, uint64_t total);
	/* May be NULL. Is shown the records that are not samples. */
	void (*take_record)(void *context, const struct perf_record *record);
	void *record_context;
};

static inline bool request_names_attribute(const struct load_request *request, const char *name)
{
	return request->attributes.count && name_list_has(&request->attributes, name);
}

/*
 * Takes every sample in time order, a window at a time, while a recording is still being read. The
 * profile is not finished: events, frames and threads keep their ids from window to window, but
 * rows, stacks and attributes are the window's own. Either function returns false to stop early.
 */
struct sample_sink {
	bool (*take)(void *context, const struct profile *profile);
	/* The rest of that work, while more is read: it may use the profile, but no recording. */
	bool (*finish)(void *context);
	void *context;
};

/* Work for while a sink finishes. It must leave the profile alone. */
struct meanwhile {
	void (*work)(void *context);
	void *context;
};
