/*
 * Where V8 keeps things: from the v8dbg_ constants that Node exports for debuggers, and, for what
 * those leave out, from a row for each version. Offsets are from an object's untagged address.
 */
#pragma once

#include "symbols/runtimes/runtime.h"

/* What is alike in every version that has a row. */
enum {
    ARRAY_LENGTH = 8,
    ARRAY_ITEMS = 16,
    MAP_TYPE = 12,
    STRING_LENGTH = 12,
    STRING_CONTENT = 16,
    SCRIPT_SOURCE = 8,
    SCRIPT_NAME = 16,
    SCRIPT_LINE_OFFSET = 24,
    SCRIPT_ID = 64,
    FUNCTION_DATA = 8,
    FEEDBACK_FUNCTION = 24,
    STREAM_CODE = 8,
    CODE_START = 40,
    WRAPPED_FUNCTION = 8,
};

struct heap_layout {
    unsigned major, minor;
    uint32_t code_data, code_positions, code_flags, code_size;
    uint32_t function_script, bytecode_positions;
    uint32_t scope_variables, function_scope_type;
    bool scope_has_fixed_start; /* its flags are a plain number, and its start is not optional */

    /* The rest is exported. */
    struct {
        uint32_t map, script, function, scope, bytecode, code, stream, feedback;
    } type;
    uint32_t closure_function, function_name, function_flags, bytecode_start, stream_header;
    uint32_t baseline_kind, wasm_frame, literals_index, inlinings_index;
    uint32_t bytecode_register, offset_register;
};

/* False if the process cannot be read; or if V8 is of another version, and the user has been told.
 */
bool heap_layout_read(struct heap_layout *layout, const struct module *module,
                      const struct memory *memory);
