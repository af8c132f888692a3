#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/explain/culprits.h"

#include <inttypes.h>

enum {
    PATH_WIDTH = 84,
    NAME_WIDTH = 48,
};

/* The end of a long name says the most. */
static void add_name(struct buffer *out, const char *name)
{
    size_t cut = excess(strlen(name), NAME_WIDTH);
    buffer_add(out, cut ? "..." : "");
    escape_text(out, name + cut);
}

static void add_frame(struct buffer *out, const struct path_frame *frame)
{
    add_name(out, frame->name);
    if (frame->file) {
        buffer_add(out, " (");
        add_name(out, basename(frame->file));
        buffer_printf(out, ":%u)", frame->line);
    } else if (frame->location) {
        buffer_add(out, " (at ");
        add_name(out, frame->object);
        buffer_printf(out, "+%#" PRIx64 ")", frame->location->address);
    }
}

static void add_frames(struct buffer *out, const struct culprit *culprit, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const struct path_frame *frame = culprit->frames[i];
        if (i > first && frame->kind == FRAME_SYSCALL &&
            frame->name == culprit->frames[i - 1]->name)
            continue;
        buffer_add(out, i > first ? " > " : "");
        add_frame(out, frame);
    }
    if (culprit->subject) {
        buffer_add(out, " [");
        add_name(out, culprit->subject);
        buffer_add_char(out, ']');
    }
}

/* Outer frames give way until it fits, and then inner ones, but never the program's innermost. */
void culprit_add_path(struct buffer *out, const struct culprit *culprit)
{
    size_t start = out->length, own = culprit_own_index(culprit);
    for (size_t first = 0, end = culprit->frame_count;;) {
        out->length = start;
        add_frames(out, culprit, first, end);
        if (out->length - start <= PATH_WIDTH || (first == own && end <= own + 2))
            break;
        if (first < own)
            first++;
        else
            end -= 1 + (culprit->frames[end - 2]->kind == FRAME_GROUP);
    }
    buffer_add(out, culprit->frame_count ? "" : "(no stack)");
}

void culprit_add_place(struct buffer *out, const struct culprit *culprit)
{
    if (!culprit->frame_count) {
        buffer_add(out, "code that was not sampled");
        return;
    }
    size_t own = culprit_own_index(culprit);
    const struct path_frame *frame = culprit->frames[own];
    /* In a stripped program, what it calls says more than where. */
    if (strstr(frame->name, "+0x") && own + 1 < culprit->frame_count &&
        !strchr(culprit->frames[own + 1]->name, '+')) {
        add_name(out, culprit->frames[own + 1]->name);
        buffer_add(out, ", called by ");
    }
    add_frame(out, frame);
    if (!frame->file && !frame->location && frame->object && !strchr(frame->name, '+')) {
        buffer_add(out, " (");
        add_name(out, frame->object);
        buffer_add_char(out, ')');
    }
}

void culprit_add_json(struct buffer *out, const struct culprit *culprit)
{
    json_begin_array(out, "frames");
    for (size_t i = 0; i < culprit->frame_count; i++) {
        json_begin_object(out, NULL);
        path_frame_write_json(out, culprit->frames[i]);
        if (culprit->frames[i]->location)
            json_address(out, "address", culprit->frames[i]->location->address);
        json_end_object(out);
    }
    json_end_array(out);
    if (culprit->subject)
        json_string(out, "awaited", culprit->subject);
}
