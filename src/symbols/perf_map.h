/* Names for generated code, from the /tmp/perf-PID.map that JIT compilers write on request. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct perf_map_entry {
    target_addr start, end;
    const char *name; /* interned */
};

struct perf_map *perf_map_create(pid_t tid);
void perf_map_destroy(struct perf_map *map);

/* The latest entry that holds `address`, or NULL. Valid until the next call. */
const struct perf_map_entry *perf_map_find(struct perf_map *map, pid_t tid, target_addr address);
