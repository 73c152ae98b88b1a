#include "formats/script/payload_text.h"

#include <event-parse.h>

#include "base/escape.h"

enum {
	/* A record is at most this long, and says where its strings are in as many bits. */
	MOST_PAYLOAD = 1 << 16
};

struct payload_printer {
	struct tracepoint_source source;
	VECTOR(struct tep_event *) formats; /* by event; NULL without one */
	struct trace_seq text;
	struct string_pool columns;
	VECTOR(struct tep_format_field *) cells; /* by column, of the payload being written */
	uint8_t payload[2 * MOST_PAYLOAD +
			1]; /* zeros after it, for fields that it is too short for */
};

static char *name_address(void *context, unsigned long long *address, char **module)
{
	const struct tracepoint_source *source = context;
	uint64_t start = *address;
	const char *name = source->name_kernel_address(source->context, *address, &start);

	*module = NULL;
	*address = name ? start : *address;
	return (char *)name;
}

/* Each event has a library handle of its own, since merged recordings may share no kernel. */
static struct tep_event *parse_format(struct payload_printer *printer,
				      const struct profile_event *event)
{
	const char *text = profile_text(printer->source.profile, event->tracepoint_format);
	struct tep_handle *handle = tep_alloc();

	if (!handle)
		memory_exhausted();
	tep_set_file_bigendian(handle, event->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(handle, event->long_size);
	tep_set_function_resolver(handle, name_address, &printer->source);
	tep_parse_printk_formats(handle,
				 profile_text(printer->source.profile, event->printk_formats));
	/* An event whose print format is beyond the library is still shown, field by field. */
	tep_parse_event(handle, text, strlen(text), "");
	return tep_get_event(handle, 0);
}

struct payload_printer *payload_printer_create(const struct tracepoint_source *source)
{
	struct payload_printer *printer = xcalloc(1, sizeof(*printer));

	printer->source = *source;
	trace_seq_init(&printer->text);
	tep_set_loglevel(TEP_LOG_NONE);
	VECTOR_EACH(event, &source->profile->events) {
		struct tep_event *format =
			event->tracepoint_format ? parse_format(printer, event) : NULL;

		VECTOR_PUSH(&printer->formats, format);
		for (struct tep_format_field *field = format ? format->format.fields : NULL; field;
		     field = field->next)
			string_pool_add(&printer->columns, field->name);
	}
	VECTOR_RESERVE(&printer->cells, string_pool_count(&printer->columns));
	printer->cells.count = string_pool_count(&printer->columns);
	return printer;
}

void payload_write_columns(struct payload_printer *printer, struct output *out)
{
	for (string_id i = 1; i < printer->cells.count; i++) {
		const char *name = string_pool_text(&printer->columns, i);
		bool taken = false;

		for (const char *const *other = printer->source.columns; other && *other; other++)
			taken |= !strcasecmp(*other, name);
		output_text(out, taken ? ",trace_" : ",");
		escape_csv(out, name);
	}
}

static const char *take_text(struct payload_printer *printer)
{
	while (printer->text.len && printer->text.buffer[printer->text.len - 1] == '\n')
		printer->text.len--;
	trace_seq_terminate(&printer->text);
	printer->text.len = 0;
	return printer->text.buffer;
}

static void write_cell(struct payload_printer *printer, struct output *out,
		       struct tep_format_field *field, size_t size)
{
	unsigned long long value;

	if (field->offset < 0 || field->size < 0 ||
	    (size_t)field->offset + (size_t)field->size > size)
		return;
	if (field->flags & TEP_FIELD_IS_STRING) {
		/* The library would list the bytes of one that is not ASCII. */
		struct tep_record record = { .data = printer->payload, .size = (int)size };
		int length = 0;
		const char *start =
			tep_get_field_raw(NULL, field->event, field->name, &record, &length, 0);
		AUTO_FREE char *text = xstrndup(start ?: "", length > 0 ? (size_t)length : size);

		escape_csv(out, text);
	} else if (field->flags &
			   (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_POINTER) ||
		   tep_read_number_field(field, printer->payload, &value) != 0) {
		tep_print_field_content(&printer->text, printer->payload, (int)size, field);
		escape_csv(out, take_text(printer));
	} else if (field->flags & TEP_FIELD_IS_SIGNED) {
		unsigned spare = 64 - 8 * (unsigned)field->size;

		output_signed(out, (int64_t)(value << spare) >> spare);
	} else {
		output_unsigned(out, value);
	}
}

static void write_cells(struct payload_printer *printer, struct output *out,
			const struct tep_event *event, size_t size)
{
	memset(printer->cells.items, 0, printer->cells.count * sizeof(*printer->cells.items));
	for (struct tep_format_field *field = event ? event->format.fields : NULL; field;
	     field = field->next)
		printer->cells.items[string_pool_add(&printer->columns, field->name)] = field;
	for (size_t i = 1; i < printer->cells.count; i++) {
		output_char(out, ',');
		if (printer->cells.items[i])
			write_cell(printer, out, printer->cells.items[i], size);
	}
}

void payload_write(struct payload_printer *printer, struct output *out, uint32_t event,
		   const void *payload, size_t size)
{
	size = MIN(size, MOST_PAYLOAD);
	memcpy(printer->payload, payload, size);

	struct tep_record record = { .data = printer->payload, .size = (int)size };
	struct tep_event *format =
		size && event < printer->formats.count ? printer->formats.items[event] : NULL;

	if (printer->source.columns) {
		write_cells(printer, out, format, size);
	} else if (format) {
		tep_print_event(format->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
		escape_plain(out, take_text(printer));
	}
	memset(printer->payload, 0, size);
}
