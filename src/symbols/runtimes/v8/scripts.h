/* A script's name, and its lines. V8 counts only characters, so the lines come from its source. */
#pragma once

#include "symbols/runtimes/v8/heap.h"

struct js_script {
    const char *file; /* interned, or NULL */
    bool has_source;
    int32_t line_offset;
    size_t line_count;
    uint32_t line_ends[];
};

/* NULL if it is no script, or is damaged. Valid until the next call. */
const struct js_script *js_script_at(const struct js_heap *heap, uint64_t tagged);

/* From 1; or 0 if it is unknown. */
unsigned js_script_line(const struct js_script *script, uint32_t position);
