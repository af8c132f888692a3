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

/*
 * The functions to show for a location, innermost first. Go inlines most small ones, and its own
 * tracebacks have them. As in strace, other native code gets one, with its innermost line.
 */
static const struct source_frame *sources_of(const struct location *location, bool with_source,
                                             size_t *count)
{
    static const struct source_frame nowhere;
    const struct source_frame *sources =
        with_source || location->language ? location_source(location, count) : &nowhere;
    if (location->language != LANGUAGE_GO)
        *count = 1;
    return sources;
}

/* " > /srv/app.py:12(Server.handle) [python]" */
static void add_source_line(struct buffer *line, const struct source_frame *source,
                            const char *remark)
{
    buffer_add(line, " > ");
    escape_text(line, source->file ? source->file : "[unknown]");
    if (source->file && source->line)
        buffer_printf(line, ":%u", source->line);
    buffer_add_char(line, '(');
    escape_text(line, source->label);
    buffer_printf(line, ") [%s]\n", remark);
}

static char *make_line(const struct location *location, bool with_source)
{
    struct buffer line = {0};
    size_t count;
    const struct source_frame *source = sources_of(location, with_source, &count);
    if (location_is_source_only(location)) {
        add_source_line(&line, source, language_name(location->language));
        return (char *)buffer_text(&line);
    }
    for (; count > 1; count--)
        add_source_line(&line, source++, "inlined");
    buffer_add(&line, " > ");
    escape_text(&line, location->object ? location->object : "[unknown]");
    buffer_add_char(&line, '(');
    if (location->function) {
        escape_text(&line, location->function);
        buffer_printf(&line, "+0x%" PRIx64, location->offset);
    }
    buffer_printf(&line, ") [0x%" PRIx64 "]", location->address);
    if (with_source && source->file) {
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

static void write_json_frames(struct buffer *out, const struct frame *frame, bool with_source)
{
    const struct location *location = frame->location;
    size_t count;
    for (const struct source_frame *source = sources_of(location, with_source, &count); count--;
         source++) {
        json_begin_object(out, NULL);
        json_address(out, "pc", frame->pc);
        if (location->language)
            json_string(out, "language", language_name(location->language));
        json_string(out, "function", count ? source->function : location->function);
        json_string(out, "object", location->object);
        if (source->file) {
            json_string(out, "file", source->file);
            json_unsigned(out, "line", source->line);
        }
        if (location->language && source->is_inlined)
            json_bool(out, "inlined", true);
        json_end_object(out);
    }
}

void call_stack_write_json(struct buffer *out, const char *key, const struct stack *stack,
                           bool with_source)
{
    json_begin_array(out, key);
    vec_for_each (frame, &stack->frames)
        write_json_frames(out, frame, with_source);
    json_end_array(out);
    if (stack->end != UNWIND_COMPLETE)
        json_string(out, "cut_short", unwind_end_reason(stack->end));
}
