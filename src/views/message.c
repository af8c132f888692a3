#include "views/message.h"

#include "report/escape.h"

#include <stdio.h>

void add_message(struct buffer *out, const struct options *options, const char *text)
{
    buffer_printf(out, "%s: ", options->own_name);
    escape_text(out, text);
    buffer_add_char(out, '\n');
}

bool output_open(struct stream *out, const char *path, const struct options *options,
                 struct error *error)
{
    if (stream_open(out, path, options->append, error))
        return true;
    return options->like_strace && fail(error, "Can't fopen '%s': %s", path, strerror(error->code));
}

void show_error(const struct options *options, const struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    add_message(&line, options, error->message);
    fputs(buffer_text(&line), stderr);
}
