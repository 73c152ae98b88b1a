/* A tracepoint's payload as text, by libtraceevent. Only the helpers of tracepoints.h call this. */
#pragma once

#include "base/output.h"
#include "base/string_pool.h"
#include "formats/script/tracepoints.h"

struct payload_printer;

/* It is never freed: it ends with its process. */
struct payload_printer *payload_printer_create(const struct tracepoint_source *source);
/* For CSV: the header's cells, each after a comma. */
void payload_write_columns(struct payload_printer *printer, struct output *out);
/* Escaped already. */
void payload_write(struct payload_printer *printer, struct output *out, uint32_t event,
		   const void *payload, size_t size);
