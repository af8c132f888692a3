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

static size_t length_before_stand_in(const char *text, target_addr address)
{
    AUTO_FREE char *end_of_array = xasprintf("... /* %#" PRIx64, address);
    const char *stand_ins[] = {end_of_array, strchr(end_of_array, '0'), "=???", ", ???", " /* "};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        const char *found = strstr(text, stand_ins[i]);
        while (found && *stand_ins[i] == '=' && found > text && found[-1] != ' ')
            found--;
        if (found)
            return (size_t)(found - text);
    }
    return strlen(text);
}

void short_reads_insert_lines(struct buffer *out, size_t start, const struct short_read *reads,
                              const char *speaker)
{
    AUTO_FREE char *text = xstrdup(buffer_text(out) + start);
    const char *rest = text;
    out->length = start;
    for (; reads; reads = reads->next) {
        size_t length = length_before_stand_in(rest, reads->address);
        buffer_add_bytes(out, rest, length);
        rest += length;
        add_line(out, reads, speaker);
    }
    buffer_add(out, rest);
}
