#include "decode/hit_values.h"

#include "decode/packed_values.h"
#include "host/kernel_symbols.h"
#include "host/tracefs.h"

#include <traceevent/event-parse.h>

static struct value *string_value(struct arena *arena, const void *bytes, size_t size)
{
    struct value *value = value_create(arena, VALUE_STRING, size);
    value->text = size ? bytes : "";
    return value;
}

static struct value *number_value(struct arena *arena, const struct tep_format_field *field,
                                  struct cursor *bytes, size_t size)
{
    if (field->flags & TEP_FIELD_IS_POINTER)
        return value_create(arena, VALUE_ADDRESS, cursor_unsigned(bytes, size));
    if (field->flags & TEP_FIELD_IS_SIGNED)
        return value_create(arena, VALUE_SIGNED, (uint64_t)cursor_signed(bytes, size));
    return value_create(arena, VALUE_UNSIGNED, cursor_unsigned(bytes, size));
}

/* The library takes any array of bytes for a string, an IP address included. */
static bool is_text(const struct tep_format_field *field)
{
    return field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
           !strstr(field->type, "unsigned") && !(field->flags & TEP_FIELD_IS_POINTER);
}

static struct value *field_value(struct arena *arena, const struct hit *hit,
                                 const struct tep_format_field *field)
{
    struct cursor bytes = hit_field_bytes(hit, field);
    bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
    size_t size = is_array ? field->elementsize : bytes.left;
    if (is_text(field))
        return string_value(arena, bytes.at,
                            bytes.left ? strnlen((const char *)bytes.at, bytes.left) : 0);
    if (!size || size > sizeof(uint64_t) || bytes.left % size) {
        is_array = true;
        size = 1;
    }
    if (!is_array)
        return number_value(arena, field, &bytes, size);
    struct value *array = value_create(arena, VALUE_ARRAY, 0);
    while (bytes.left)
        value_add(array, NULL, number_value(arena, field, &bytes, size));
    return array;
}

struct value *hit_values(struct arena *arena, const struct hit *hit)
{
    if (hit->packed_values.left)
        return unpack_value(arena, hit->packed_values);
    const struct kernel_event *event = hit->event;
    struct value *values = value_create(arena, VALUE_STRUCT, 0);
    if (event->format) {
        for (const struct tep_format_field *field = event->format->format.fields; field;
             field = field->next)
            value_add(values, field->name, field_value(arena, hit, field));
        return values;
    }
    if (event->occurs == OCCURS_STEADILY)
        value_add(values, "count", value_create(arena, VALUE_UNSIGNED, hit->amount));
    if (event->occurs == OCCURS_AT_ADDRESS)
        value_add(values, "address", value_create(arena, VALUE_ADDRESS, hit->address));
    value_add(values, "pc", value_create(arena, VALUE_ADDRESS, hit->pc));
    return values;
}

static char *resolve_function(void *context UNUSED, unsigned long long *address,
                              char **module UNUSED)
{
    kernel_symbols_read();
    target_addr start;
    const char *name = kernel_function_around(*address, &start);
    if (name)
        *address = start;
    return (char *)name;
}

/* Some fields are the addresses of functions, or of strings that tracefs lists. */
static void prepare_to_print(struct tep_handle *parser)
{
    struct error error;
    AUTO_FREE char *path = xasprintf("%s/printk_formats", tracefs_locate(&error));
    CLEANUP(buffer_deinit) struct buffer strings = {0};
    if (buffer_add_file(&strings, path))
        tep_parse_printk_formats(parser, buffer_text(&strings));
    tep_set_function_resolver(parser, resolve_function, NULL);
}

bool hit_print(struct buffer *out, const struct hit *hit)
{
    static struct trace_seq text;
    struct tep_event *format = hit->event->format;
    if (hit->text) {
        buffer_add(out, hit->text);
        return true;
    }
    if (!format || format->flags & TEP_EVENT_FL_FAILED)
        return false;
    if (!text.buffer) {
        prepare_to_print(format->tep);
        trace_seq_init(&text);
    }
    trace_seq_reset(&text);
    struct tep_record record = {
        .data = (void *)hit->fields.at, .size = (int)hit->fields.left, .cpu = hit->processor};
    tep_print_event(format->tep, &text, &record, "%s", TEP_PRINT_INFO);
    buffer_add_bytes(out, text.buffer, text.len);
    return true;
}
