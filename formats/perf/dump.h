/* Records as text, field by field, for those who debug a recorder or a reader. */
#pragma once

#include "base/output.h"
#include "formats/perf/record.h"

void dump_event(struct output *out, const struct perf_event *event);
/* `file` is NULL unless the record is from a directory's data.N. */
void dump_record(struct output *out, const struct perf_record *record, const char *file);
