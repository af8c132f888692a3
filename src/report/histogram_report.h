/* A latency histogram, with a row for each power of two from the first in use to the last. */
#pragma once

#include "base/buffer.h"
#include "report/histogram.h"

void histogram_write_text(struct buffer *out, const struct histogram *histogram);

/* An array of {from_ns, to_ns, count}. */
void histogram_write_json(struct buffer *out, const char *key, const struct histogram *histogram);
