/* A happening as a line of text, or as a JSON record. */
#pragma once

#include "model/happening.h"
#include "report/stream.h"

/* After any timestamp. */
void happening_write_text(struct stream *stream, const struct happening *happening);
void happening_write_json(struct buffer *out, const struct happening *happening,
                          uint64_t start_time);

/* What -c counts it as: "exec /bin/ls", "signal SIGINT". */
void happening_write_title(struct buffer *out, const struct happening *happening);

/* "SIGINT", or else the number. */
void signal_write_name(struct buffer *out, int signal);
