#include "model/hit.h"

#include <traceevent/event-parse.h>

/* In place of a dynamic field is a word with its offset and, in the upper half, its size. */
struct cursor hit_field_bytes(const struct hit *hit, const struct tep_format_field *field)
{
    if (!field)
        return (struct cursor){0};
    uint64_t offset = (uint64_t)field->offset, size = (uint64_t)field->size;
    struct cursor rest = cursor_from(hit->fields, offset);
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0;
        offset = base + cursor_unsigned(&rest, sizeof(uint16_t));
        size = cursor_unsigned(&rest, sizeof(uint16_t));
        rest = cursor_from(hit->fields, offset);
    }
    /* An array of no size runs to the end of the record. */
    return field->size ? cursor_take(&rest, size) : rest;
}

struct cursor hit_bytes(const struct hit *hit, const char *name)
{
    return hit_field_bytes(hit, tep_find_field(hit->event->format, name));
}

int64_t hit_number(const struct hit *hit, const char *name)
{
    const struct tep_format_field *field = tep_find_field(hit->event->format, name);
    struct cursor bytes = hit_field_bytes(hit, field);
    if (!field || !bytes.left || bytes.left > sizeof(int64_t))
        return 0;
    return field->flags & TEP_FIELD_IS_SIGNED ? cursor_signed(&bytes, bytes.left)
                                              : (int64_t)cursor_unsigned(&bytes, bytes.left);
}

const char *hit_string(const struct hit *hit, const char *name)
{
    struct cursor bytes = hit_bytes(hit, name);
    return cursor_string(&bytes);
}
