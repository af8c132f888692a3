/* Disks and network interfaces, with what the kernel counts for each, whoever caused it. */
#pragma once

#include "base/types.h"

enum device_kind {
    DEVICE_DISK,
    DEVICE_INTERFACE,
};

struct device_counters {
    uint64_t read_bytes, write_bytes; /* for an interface, received and sent */
    uint64_t busy_time;               /* of a disk */
};

/* It lasts as long as the `struct devices` that it came from. */
struct device {
    enum device_kind kind;
    const char *name;   /* interned */
    uint64_t namespace; /* the inode of an interface's network namespace; 0 for xtrace's own */
    uint64_t speed;     /* of a link, in bytes a second each way; 0 if unknown */
    bool has_counters;  /* a network file system, for one, has none */
    struct device_counters at_start, latest; /* of the period */
};
