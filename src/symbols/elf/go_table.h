/*
 * Go's own function table, .gopclntab, as Go 1.18 and later write it. The runtime needs it, so it
 * survives stripping, and it gives names, frame sizes and lines. Strings last until exit.
 */
#pragma once

#include "base/cursor.h"

struct object_file;

struct go_function {
    target_addr start, end;
    const char *name;
    bool is_outermost;   /* nothing calls it */
    bool is_assembly;    /* most such take their arguments on the stack */
    bool switches_stack; /* its frame size does not tell where its caller's frame is */
    uint32_t frame_sizes, files, lines, unit; /* offsets, for the functions below */
    struct cursor programs, data;             /* tables of more offsets */
};

bool go_function_by_index(struct object_file *file, size_t index, struct go_function *function);
bool go_function_at(struct object_file *file, target_addr address, struct go_function *function);

/* How far the stack pointer at `address` lies below where it was at the entry. */
bool go_frame_size(struct object_file *file, const struct go_function *function,
                   target_addr address, int32_t *size);

bool go_source_line(struct object_file *file, target_addr address, const char **path,
                    unsigned *line);

/* The innermost function inlined at `address`, and an address whose source line is that of its
 * call. */
bool go_inlined_at(struct object_file *file, target_addr address, const char **name,
                   target_addr *call);

/* Whether it is Go code that passes its arguments and its goroutine in registers. */
bool go_uses_registers_at(struct object_file *file, target_addr address);
