/* All that is known of one process's HotSpot, for the files of this folder. */
#pragma once

#include "symbols/runtimes/generated_code.h"
#include "symbols/runtimes/hotspot/code_cache.h"
#include "symbols/runtimes/hotspot/methods.h"

/* How objects point to each other and to their classes. The VM's options decide it. */
struct object_format {
    bool is_read;
    bool has_narrow_references, has_narrow_classes, has_class_in_mark, has_coloured_references;
    uint64_t base, shift, class_base, class_shift;
};

struct java_thread {
    struct address_range stack;
    target_addr record; /* the VM's JavaThread */
};

struct vm {
    struct runtime runtime;
    enum layout_status status;
    uint64_t attempts; /* to read the layout */
    struct vm_layout layout;
    struct code_cache code;
    struct method_cache methods;
    struct map sites; /* see scopes.h */
    struct object_format objects;
    struct map field_offsets;        /* see objects.c */
    VEC(struct java_thread) threads; /* by their stacks */
    uint64_t thread_list;            /* a key of the VM's list, as it was when those were read */
};
