#include "views/live/short_reads.h"

#include "base/alloc.h"

#include <errno.h>
#include <inttypes.h>

static void add_line(struct buffer *out, const struct short_read *read, const char *speaker)
{
    buffer_printf(out, "%s: %s: short read (%zu < %zu) @%#" PRIx64, speaker,
                  read->is_string ? "umovestr" : "umoven", read->got, read->wanted, read->address);
    if (read->is_string)
        buffer_printf(out, ": %s", strerror(EFAULT));
    buffer_add_char(out, '\n');
}

void short_reads_add_lines(struct buffer *out, const struct short_read *reads, const char *speaker)
{
    for (; reads; reads = reads->next)
        add_line(out, reads, speaker);
}

/* Where the text shows that memory as unreadable, or else its end. */
static const char *find_stand_in(const char *text, const struct short_read *read)
{
    AUTO_FREE char *array_end = xasprintf("... /* %#" PRIx64, read->address);
    const char *address = strchr(array_end, '0');
    const char *found;
    if (read->follows && (found = strstr(text, " /* ")))
        return found;
    if ((found = strstr(text, array_end)))
        return found;
    if ((found = strstr(text, address)))
        return found + (read->follows ? strlen(address) : 0);
    if ((found = strstr(text, "=???")))
        return found + 1;
    return strstr(text, ", ???") ?: strchr(text, '\0');
}

void short_reads_insert_lines(struct buffer *out, size_t start, const struct short_read *reads,
                              const char *speaker)
{
    AUTO_FREE char *text = xstrdup(buffer_text(out) + start);
    const char *rest = text;
    out->length = start;
    for (; reads; reads = reads->next) {
        size_t length = (size_t)(find_stand_in(rest, reads) - rest);
        buffer_add_bytes(out, rest, length);
        rest += length;
        add_line(out, reads, speaker);
    }
    buffer_add(out, rest);
}
