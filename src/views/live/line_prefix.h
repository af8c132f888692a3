/* What comes before the text of a live line: thread, times, syscall number and address. */
#pragma once

#include "views/live/live.h"

struct line_origin {
    const struct thread *thread;
    uint64_t time;
    bool has_company; /* other threads are traced too */
    bool has_number;
    uint64_t syscall_number;
    target_addr address; /* 0 if unknown */
};

struct line_prefix {
    const struct live_format *format;
    struct timestamp_writer stamps;
    uint64_t previous_time;
};

void line_prefix_init(struct line_prefix *prefix, const struct live_format *format);
void line_prefix_write(struct buffer *out, struct line_prefix *prefix,
                       const struct line_origin *origin);
