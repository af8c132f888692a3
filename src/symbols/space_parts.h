/* What an address space is made of, for the code that caches look-ups in it. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "symbols/address_space.h"
#include "symbols/elf/frame_index.h"
#include "symbols/mappings.h"

/* The first executable mapping of a module: while it stands, the file need not be sought again. */
struct module_origin {
    target_addr start;
    dev_t device;
    ino_t inode;
};

struct address_space {
    pid_t tid;
    const struct saved_process *saved; /* in place of the tid; or NULL */
    target_addr stale_below;           /* 0 if nothing may have changed */
    VEC(struct module) modules;
    VEC(struct module_origin) origins; /* one for each module */
    VEC(struct code_range) executable; /* in modules or not; sorted */
    VEC(struct address_range) tracer_memory;
    VEC(struct mapping) recorded; /* sorted */
    bool is_recorded;
    int64_t errno_offset;      /* 0 until known */
    struct perf_map *perf_map; /* NULL until needed */
    struct runtimes *runtimes; /* likewise */

    /* By pc_key. They own nothing, and are emptied when the modules change. */
    struct map locations, unwind_rules;
    uint64_t version; /* 0 until asked for */

    /* See symbols/restored.h. */
    bool is_restored;
    const char *program;
    struct map extents; /* by address; it owns them */
};

void address_space_reread(struct address_space *space);

/* Call before using a cache. */
static inline void address_space_refresh(struct address_space *space)
{
    if (space->stale_below)
        address_space_reread(space);
}
