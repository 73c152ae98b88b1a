/* From input files of any kind to one finished profile. Every command starts here. */
#pragma once

#include "analyzer/ingest/request.h"
#include "profile/anonymize.h"

struct loaded {
	struct profile profile;
	bool has_samples;    /* before the selection */
	bool is_empty;	     /* after it */
	size_t left_out;     /* inputs that could not be read; each has become a problem */
	char *nearest_name;  /* or NULL: a function that --symbols may have meant */
	bool has_recordings; /* of one input: whether it is perf.data */
	/* The inputs that were perf.data, in order, with `keep_recordings`. */
	VECTOR(struct recording *) recordings;
	struct original_texts paths; /* with `anonymize` */
};

/* `loaded` must be freed even after an error. */
MUST_USE struct error *load_profile(const struct load_request *request, const char *const *paths,
				    size_t count, struct loaded *loaded);
void loaded_free(struct loaded *loaded);
#define AUTO_LOADED AUTO(loaded_free)

/*
 * The request for each of `count` inputs that are loaded at once. Each may use all the jobs, since
 * the thread pool limits how many work.
 */
struct load_request request_for_each(const struct load_request *request, size_t count);

/* Hands every sample to the sink, and leaves only the events and problems in `loaded`. */
MUST_USE struct error *stream_samples(const struct load_request *request, const char *const *paths,
				      size_t count, const struct sample_sink *sink,
				      struct loaded *loaded);

/* Makes `loaded` stand for an input that could not be read. It frees the error. */
void loaded_leave_out(struct loaded *loaded, unsigned detail, struct error *error);

/* By binary: its code, with `keep_recordings`, or NULL. The caller frees the array. */
struct binary **loaded_binaries(const struct loaded *loaded);
