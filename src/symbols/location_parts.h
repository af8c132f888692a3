/* What lies behind a `struct location`. */
#pragma once

#include "symbols/locate.h"

struct location_record {
    struct location location;
    bool is_return_address;
    /* NULL until location_source is first called. */
    const struct source_frame *source;
    size_t source_count;
    bool knows_import;
    const char *called_import;
};

/* With the next id, and no name. */
struct location_record *location_create(struct object_file *file, target_addr address,
                                        bool is_return_address);
