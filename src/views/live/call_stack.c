#include "views/live/call_stack.h"

#include "report/escape.h"
#include "report/json.h"

#include <inttypes.h>

void call_stack_capture(struct stack *stack, const struct event *event, unsigned limit)
{
    stack_capture_at(stack, event, limit);
    if (!event_has_stack(event))
        stack->end = UNWIND_COMPLETE;
}

void call_stack_writer_deinit(struct call_stack_writer *writer)
{
    vec_for_each (line, &writer->lines)
        free(*line);
    vec_deinit(&writer->lines);
}

static const struct source_frame *source_of(const struct location *location)
{
    size_t count;
    const struct source_frame *source = location_source(location, &count);
    return source->file ? source : NULL;
}

/* " > /srv/app.py:12(Server.handle) [python]" */
static char *make_source_line(const struct location *location)
{
    struct buffer line = {0};
    const struct source_frame *source = source_of(location);
    buffer_add(&line, " > ");
    escape_text(&line, source ? source->file : "[unknown]");
    if (source && source->line)
        buffer_printf(&line, ":%u", source->line);
    buffer_add_char(&line, '(');
    escape_text(&line, location->label);
    buffer_printf(&line, ") [%s]\n", language_name(location->language));
    return (char *)buffer_text(&line);
}

static char *make_line(const struct location *location, bool with_source)
{
    if (location_is_source_only(location))
        return make_source_line(location);
    struct buffer line = {0};
    buffer_add(&line, " > ");
    escape_text(&line, location->object ? location->object : "[unknown]");
    buffer_add_char(&line, '(');
    if (location->function) {
        escape_text(&line, location->function);
        buffer_printf(&line, "+0x%" PRIx64, location->offset);
    }
    buffer_printf(&line, ") [0x%" PRIx64 "]", location->address);
    const struct source_frame *source = with_source ? source_of(location) : NULL;
    if (source) {
        buffer_add_char(&line, ' ');
        escape_text(&line, source->file);
        buffer_printf(&line, ":%u", source->line);
    }
    buffer_add_char(&line, '\n');
    return (char *)buffer_text(&line);
}

void call_stack_write_text(struct buffer *out, struct call_stack_writer *writer,
                           const struct stack *stack)
{
    vec_for_each (frame, &stack->frames) {
        char **line = vec_slot(&writer->lines, frame->location->id);
        if (!*line)
            *line = make_line(frame->location, writer->with_source);
        buffer_add(out, *line);
    }
    if (stack->end == UNWIND_TOO_DEEP)
        buffer_add(out, " > too many stack frames\n");
    else if (stack->end != UNWIND_COMPLETE)
        buffer_printf(out, " > (%s)\n", unwind_end_reason(stack->end));
}

void call_stack_write_json(struct buffer *out, const char *key, const struct stack *stack,
                           bool with_source)
{
    json_begin_array(out, key);
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct location *location = stack->frames.items[i].location;
        const struct source_frame *source =
            with_source || location->language ? source_of(location) : NULL;
        json_begin_object(out, NULL);
        json_address(out, "pc", stack->frames.items[i].pc);
        if (location->language)
            json_string(out, "language", language_name(location->language));
        json_string(out, "function", location->function);
        json_string(out, "object", location->object);
        if (source) {
            json_string(out, "file", source->file);
            json_unsigned(out, "line", source->line);
        }
        json_end_object(out);
    }
    json_end_array(out);
    if (stack->end != UNWIND_COMPLETE)
        json_string(out, "cut_short", unwind_end_reason(stack->end));
}
