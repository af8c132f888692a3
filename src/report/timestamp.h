/* Times and durations as text. Precision is a count of decimals: 0, 3, 6 or 9. */
#pragma once

#include "base/buffer.h"

enum time_style {
    TIME_NONE,
    TIME_OF_DAY, /* 14:03:59.123456 */
    TIME_UNIX,   /* 1700000000.123456 */
};

/* Start from {style, precision}. It remembers the latest second, as localtime is slow. */
struct timestamp_writer {
    enum time_style style;
    unsigned precision;
    uint64_t second;
    char text[24];
    size_t length;
};

/* `time` is from clock_now. */
void timestamp_add(struct buffer *out, struct timestamp_writer *writer, uint64_t time);

/* 1.000250, with the whole seconds right-aligned in `width` columns. */
void seconds_add(struct buffer *out, uint64_t duration, unsigned precision, unsigned width);

/* For people: "37 ns", "1.25 ms", "12.0 s". */
struct duration_text {
    char text[24];
};
struct duration_text duration_text(uint64_t duration);
/* The same for any amount. Each of `units`, which end with NULL, is `step` times the last. */
struct duration_text scaled_text(uint64_t amount, unsigned step, const char *const *units);
