/* What lies behind a `struct location`. */
#pragma once

#include "symbols/locate.h"

struct location_record {
    struct location location;
    bool is_return_address;
    /* NULL until location_source is first called. */
    const struct source_frame *source;
    size_t source_count;
};
