/* What kind of file system a file is on, and which disk is behind that. */
#pragma once

#include "host/devices.h"

#include <sys/stat.h>

struct mount {
    /* NULL for one in memory. One whose disks cannot be told is a disk itself, with no counters. */
    const struct device *disk;
    /* Looking a name up could block, even on the target; or, in /proc, depends on who looks. */
    bool is_opaque;
};

/* Start from {devices}. */
struct mounts {
    struct devices *devices;
    struct map known;
};

void mounts_deinit(struct mounts *mounts);

/* `file` has STATX_MNT_ID if the kernel does. `tid` is a thread that sees the mount. */
struct mount mounts_find(struct mounts *mounts, pid_t tid, const struct statx *file);
