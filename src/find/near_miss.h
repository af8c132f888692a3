/* The few names most like a pattern that matched nothing. Start from {.glob = PATTERN}. */
#pragma once

#include "base/buffer.h"

enum {
    NEAR_MISS_LIMIT = 3
};

struct near_misses {
    const char *glob;
    size_t count;
    struct {
        const char *name; /* interned */
        unsigned distance;
    } best[NEAR_MISS_LIMIT];
};

void near_misses_consider(struct near_misses *misses, const char *name);

/* Appends "; did you mean A, B or C?", or nothing if no name came near. */
void near_misses_suggest(const struct near_misses *misses, struct buffer *text);
