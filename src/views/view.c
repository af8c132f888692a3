#include "views/view.h"

void period_write_heading(const struct session *session, const struct period *period)
{
    const struct options *options = session->options;
    struct buffer *out = &session->out->text;
    struct timestamp_writer stamps = {.style = options->live.time_style,
                                      .precision = options->live.time_precision};
    if (!options->interval)
        return;
    buffer_add_char(out, '\n');
    if (stamps.style != TIME_NONE) {
        timestamp_add(out, &stamps, period->end);
        buffer_add_char(out, '\n');
    }
}
