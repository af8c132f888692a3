/* The data that a syscall read or wrote, for -e read= and -e write=. */
#pragma once

#include "views/live/live.h"

/* Both take an EVENT_CALL_EXIT, and write nothing unless its descriptor was asked for. */
void hex_dump_text(struct stream *out, const struct event *exit, const struct live_format *format);
/* The member "data": an array with the bytes of each buffer. */
void hex_dump_json(struct buffer *out, const struct event *exit, const struct live_format *format);
